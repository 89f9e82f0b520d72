"""What is to be linked: one subject for each group of mentions, and the name that it is looked up by."""

import functools
from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.linking.directory import find_name
from ner_core.linking.forms import NOT_CYRILLIC, Runs, stems_of
from ner_core.linking.knowledge_base import (
    ACRONYM,
    ADJECTIVE,
    LOC,
    MAX_GUESSES,
    NATIONAL_TEAM,
    PART,
    PER,
    SOUND,
    STATED,
    SURNAME,
    Tables,
)
from ner_core.linking.sounds import NO_SOUND, sound_key
from ner_core.memory import prefetch
from ner_core.names.parts import LEGAL_FORMS
from ner_core.text.hashing import MISSING, build_table, find, mix
from ner_core.text.name_keys import EMPTY_NAME, IGNORED_IN_NAMES, extend_key
from ner_core.text.spelling import HAS_DIGIT

_MAX_STATED = 12  # of a name's candidates, the likeliest first
_MAX_RANKED = _MAX_STATED + MAX_GUESSES
_MIN_PRIOR = 0.02
_WELL_KNOWN, _FEW_GUESSES = 10, 3  # a name with so many links, or a surname, keeps only so many guesses
_GUESSES_FOR = SOUND | np.array([SURNAME | PART, PART | ACRONYM, PART, ADJECTIVE, 0])  # by type

SUBJECT = np.dtype(
    [
        ("name", "<i8"),  # a row of `names`, or MISSING
        ("mention", "<i4"),  # the one whose form found it
        ("row", "<i4"),  # its candidates are the ranker's rows `row:row + rows`
        ("rows", "<i4"),
        ("shortlist", "<i4"),  # a bit for each of the name's candidates that has a row
        ("mentions", "<i4"),
        ("in_brackets", "<i4"),  # how many of its mentions stand so
        ("before_number", "<i4"),
        ("after_locative", "<i4"),
        ("score", "<f4"),  # the tagger's, of its surest mention
        ("listed", "?"),  # an alias table vouches for its best candidate
        ("shortened", "?"),  # only a shorter form of the name is known
    ],
    align=True,
)

_BRACKET, _LOCATIVE, _EDGE = range(3)
_WORDS = {
    _BRACKET: "(",
    _LOCATIVE: "in at near from в во из",
    _EDGE: f"the 's {LEGAL_FORMS} group holdings компания группа республика фк хк",
}
_UNKNOWN, _GUESSED, _KNOWN = range(3)


class Names(NamedTuple):
    """The mentions' names as they are looked up, with their tokenizer's tables. `own` is a row of `names`."""

    runs: Runs
    stems: np.ndarray
    chars: np.ndarray
    offsets: np.ndarray
    forms: np.ndarray
    own: np.ndarray


class Passage(NamedTuple):
    """The documents' tokens, and of each mention its `doc`, `type` (as in TYPES), `score` and `head`."""

    runs: Runs
    stems: np.ndarray
    doc_tokens: np.ndarray
    doc: np.ndarray
    type: np.ndarray
    score: np.ndarray
    head: np.ndarray


def find_subjects(tables: Tables, names: Names, passage: Passage) -> tuple[np.ndarray, int]:
    """A SUBJECT at each head's index, and how many candidates they have in all."""
    subjects = np.zeros(len(passage.head), SUBJECT)
    return subjects, _find_subjects(tables, names, passage, _listed_words(), subjects)


@functools.cache
def _listed_words() -> np.ndarray:
    stems = [stems_of(words) for words in _WORDS.values()]
    return build_table(np.concatenate(stems), np.repeat(list(_WORDS), [len(each) for each in stems]))


@hot_kernel
def _find_subjects(
    tables: Tables, names: Names, passage: Passage, listed: np.ndarray, subjects: np.ndarray
) -> int:
    for name in names.own:
        prefetch(tables.candidates, tables.names[max(name, 0)].first)
    for mention in range(len(subjects)):
        head = passage.head[mention]
        subject = subjects[head]
        if subject.mentions == 0:
            subject.name, subject.mention = names.own[head], head
        # A surname or an acronym means what its full name does, even if only the short one is known.
        other = names.own[mention]
        if (
            other != subject.name
            and names.forms[mention].words > 1
            and names.forms[mention].first_word == names.forms[head].first_word
            and _standing(tables, other) > _standing(tables, subject.name)
        ):
            subject.name, subject.mention, subject.shortened = other, mention, True
        _note_setting(passage, listed, subjects, mention)
    rows = 0
    for head in range(len(subjects)):
        subject = subjects[head]
        if subject.mentions and _standing(tables, subject.name) != _KNOWN:
            _try_other_forms(tables, names, listed, subjects, head, passage.type[head])
        subject.row = rows
        if subject.mentions and subject.name != MISSING:
            _shortlist(tables, subjects, head, passage.type[head])
            rows += subject.rows
    return rows


@inline
def shortlisted(tables: Tables, name: int, bit: int) -> np.int64:
    """The candidate that a bit of `shortlist` stands for. A long run loses its middle: guesses come last."""
    first, stop = np.int64(tables.names[name].first), np.int64(tables.names[name + 1].first)
    return stop - _MAX_RANKED + bit if bit >= _MAX_STATED and stop - first > _MAX_RANKED else first + bit


@inline
def _shortlist(tables: Tables, subjects: np.ndarray, head: int, type: int) -> None:
    """Keep the candidates that have a chance: not the very rare, nor guesses of the wrong kind."""
    subject = subjects[head]
    first, stop = tables.names[subject.name].first, tables.names[subject.name + 1].first
    guesses = _FEW_GUESSES if tables.names[subject.name].count >= _WELL_KNOWN or type == PER else MAX_GUESSES
    for k in range(min(stop - first, _MAX_RANKED)):
        candidate = tables.candidates[shortlisted(tables, subject.name, k)]
        kept = k == 0 or candidate.probability >= _MIN_PRIOR if candidate.sources & STATED else False
        if not kept and candidate.sources & _GUESSES_FOR[type]:
            if type == LOC and candidate.sources & SOUND == 0:
                kept = tables.entities[candidate.entity].marks & NATIONAL_TEAM != 0
            else:
                kept, guesses = guesses > 0, guesses - 1
        subject.shortlist |= kept << k
        subject.rows += kept


@inline
def _standing(tables: Tables, name: int) -> int:
    if name == MISSING:
        return _UNKNOWN
    return _KNOWN if tables.candidates[tables.names[name].first].sources & STATED else _GUESSED


@inline
def _note_setting(passage: Passage, listed: np.ndarray, subjects: np.ndarray, mention: int) -> None:
    subject, doc = subjects[passage.head[mention]], passage.doc[mention]
    first, stop = passage.runs.first[mention], passage.runs.stop[mention]
    subject.mentions += 1
    subject.score = max(subject.score, passage.score[mention])
    if first > passage.doc_tokens[doc]:
        before = find(listed, passage.stems[passage.runs.word[first - 1]])
        subject.in_brackets += before == _BRACKET
        subject.after_locative += before == _LOCATIVE
    if stop < passage.doc_tokens[doc + 1]:
        subject.before_number += passage.runs.flags[stop] & HAS_DIGIT != 0


@inline
def _try_other_forms(
    tables: Tables, names: Names, listed: np.ndarray, subjects: np.ndarray, head: int, type: int
) -> None:
    subject, form = subjects[head], names.forms[head]
    if form.words > 1:
        shorter = (
            _given_and_family(tables, names, head) if type == PER else _core(tables, names, listed, head)
        )
        if _standing(tables, shorter) > _standing(tables, subject.name):
            subject.name, subject.mention, subject.shortened = shorter, head, True
    if subject.name == MISSING and form.spelling != NOT_CYRILLIC:
        key = sound_key(names.chars, names.offsets, names.runs, head)
        subject.name = MISSING if key == NO_SOUND else find_name(tables.buckets, tables.names, key)


@inline
def _given_and_family(tables: Tables, names: Names, mention: int) -> int:
    """The name without its middle words, or with a Russian family name moved from the front."""
    runs, first, last = names.runs, names.runs.first[mention], names.runs.stop[mention] - 1
    if (runs.flags[first] | runs.flags[first + 1] | runs.flags[last]) & IGNORED_IN_NAMES:
        return MISSING
    one, two, end = (
        names.stems[runs.word[first]],
        names.stems[runs.word[first + 1]],
        names.stems[runs.word[last]],
    )
    name = MISSING
    if last - first > 1:
        name = find_name(tables.buckets, tables.names, mix(mix(EMPTY_NAME, one), end))
    if name == MISSING and names.forms[mention].spelling != NOT_CYRILLIC:
        name = find_name(tables.buckets, tables.names, mix(mix(EMPTY_NAME, two), one))
    return name


@inline
def _core(tables: Tables, names: Names, listed: np.ndarray, mention: int) -> int:
    """The name without an article or a legal form at its edges."""
    first, stop = names.runs.first[mention], names.runs.stop[mention]
    while stop - first > 1 and find(listed, names.stems[names.runs.word[first]]) == _EDGE:
        first += 1
    while stop - first > 1 and find(listed, names.stems[names.runs.word[stop - 1]]) == _EDGE:
        stop -= 1
    key = EMPTY_NAME
    for token in range(first, stop):
        key = extend_key(key, names.stems[names.runs.word[token]], names.runs.flags[token])
    return MISSING if key == names.forms[mention].key else find_name(tables.buckets, tables.names, key)
