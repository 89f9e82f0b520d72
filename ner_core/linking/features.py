"""A candidate's features. Each lies between -1 and 1 and levels off, so that a ranker trained with a small
knowledge base also fits one with a thousand times its counts."""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.linking import knowledge_base as kb
from ner_core.linking.context import SUPPORT, Workspace, gather_support
from ner_core.linking.forms import NOT_CYRILLIC
from ner_core.linking.knowledge_base import Tables
from ner_core.linking.ranker import BLOCK, Ranker, score_block
from ner_core.linking.subjects import Names, Passage
from ner_core.linking.topics import SPORTS

_OF_SUBJECT, _OF_ENTRY, _OF_CONTEXT = 22, 24, 14
FEATURES = _OF_SUBJECT + _OF_ENTRY + _OF_CONTEXT


class Scored(NamedTuple):
    """One row for each candidate of each subject."""

    support: np.ndarray  # SUPPORT
    logits: np.ndarray  # float32, padded to whole blocks
    features: np.ndarray  # float32 (blocks, FEATURES, BLOCK); one block, reused, unless they are to be kept
    sums: np.ndarray

    @classmethod
    def allocate(cls, rows: int, *, keep_features: bool) -> "Scored":
        blocks = rows // BLOCK + 1
        features = np.zeros((blocks if keep_features else 1, FEATURES, BLOCK), np.float32)
        return cls(
            np.empty(rows, SUPPORT),
            np.empty(blocks * BLOCK, np.float32),
            features,
            np.empty(BLOCK, np.float32),
        )


class _Rivals(NamedTuple):
    """Over a subject's candidates: their popularity, and the best of each kind of support."""

    popularity: float
    found: float
    pages: float
    team_found: float
    on_topic: bool


@hot_kernel
def score_candidates(
    tables: Tables,
    ranker: Ranker,
    names: Names,
    passage: Passage,
    subjects: np.ndarray,
    space: Workspace,
    scored: Scored,
) -> None:
    first = 0
    while first < len(subjects):
        stop, known = first, 0
        while stop < len(subjects) and passage.doc[stop] == passage.doc[first]:
            stop, known = stop + 1, known + (subjects[stop].rows > 0)
        if known:
            topics, numbers = gather_support(
                tables, names, passage, subjects, first, stop, space, scored.support
            )
            document = (np.float32(topics & SPORTS != 0), np.float32(min(4 * numbers, 1)), _level(known, 15))
            for at in range(first, stop):
                if subjects[at].rows:
                    _describe_subject(
                        tables, ranker, names, subjects, at, passage.type[at], document, topics, scored
                    )
        first = stop
    _score_block_of(ranker, scored, len(scored.support))


@inline
def _describe_subject(
    tables: Tables,
    ranker: Ranker,
    names: Names,
    subjects: np.ndarray,
    at: int,
    type: int,
    document: tuple[np.float32, np.float32, np.float32],
    topics: int,
    scored: Scored,
) -> None:
    subject = subjects[at]
    shared = _subject_features(tables, names, subjects, at, type) + document
    rivals = _rivals(tables, scored.support, subject.row, subject.row + subject.rows, topics)
    for row in range(subject.row, subject.row + subject.rows):
        entry = _entry_features(tables, names, subjects, at, type, scored.support[row].candidate)
        context = _context_features(tables, scored.support, row, rivals, topics)
        block = row // BLOCK if len(scored.features) > 1 else 0
        for f in range(_OF_SUBJECT):
            scored.features[block, f, row & BLOCK - 1] = shared[f]
        for f in range(_OF_ENTRY):
            scored.features[block, _OF_SUBJECT + f, row & BLOCK - 1] = entry[f]
        for f in range(_OF_CONTEXT):
            scored.features[block, _OF_SUBJECT + _OF_ENTRY + f, row & BLOCK - 1] = context[f]
        if row % BLOCK == BLOCK - 1:
            _score_block_of(ranker, scored, row)


@inline
def _score_block_of(ranker: Ranker, scored: Scored, row: int) -> None:
    block = row // BLOCK
    score_block(
        ranker, scored.features[block % len(scored.features)], scored.sums, scored.logits[block * BLOCK :]
    )


@inline
def _subject_features(
    tables: Tables, names: Names, subjects: np.ndarray, at: int, type: int
) -> tuple[np.float32, ...]:
    subject = subjects[at]
    form, name, each = names.forms[subject.mention], tables.names[subject.name], 1 / subject.mentions
    return (
        np.float32(type == kb.PER),
        np.float32(type == kb.ORG),
        np.float32(type == kb.LOC),
        np.float32(type == kb.MISC),
        np.float32(name.words == 1),
        np.float32(name.words > 2),
        np.float32(form.case == kb.IN_CAPITALS),
        np.float32(form.spelling != NOT_CYRILLIC),
        np.float32(subject.shortened and form.spelling == NOT_CYRILLIC),
        np.float32(1 - each),
        np.float32(subject.in_brackets * each),
        np.float32(subject.before_number * each),
        np.float32(subject.after_locative * each),
        np.float32((name.linked + 0.5) / (name.seen + 1)),
        _level(name.seen, 5),
        _level(name.count, 3),
        _level(name.count, 50),
        np.float32(1 / subject.rows),
        np.float32(tables.candidates[name.first].probability),
    )


@inline
def _entry_features(
    tables: Tables, names: Names, subjects: np.ndarray, at: int, type: int, index: int
) -> tuple[np.float32, ...]:
    candidate, form = tables.candidates[index], names.forms[subjects[at].mention]
    entity, sources = tables.entities[candidate.entity], candidate.sources
    count = candidate.probability * tables.names[subjects[at].name].count
    typed = entity.types[kb.PER] | entity.types[kb.ORG] | entity.types[kb.LOC] | entity.types[kb.MISC]
    return (
        np.float32(candidate.probability),
        np.sqrt(candidate.probability),
        _level(count, 1),
        _level(count, 10),
        _level(entity.popularity, 2),
        _level(entity.popularity, 30),
        np.float32(sources & (kb.ANCHOR | kb.TABLE) != 0),
        np.float32(sources & kb.TITLE != 0),
        np.float32(sources & (kb.SYNONYM | kb.TRANSLATION) != 0),
        np.float32(sources & kb.SURNAME != 0),
        np.float32(sources & kb.PART != 0),
        np.float32(sources & kb.ACRONYM != 0),
        np.float32(sources & kb.ADJECTIVE != 0),
        np.float32(sources & kb.SOUND != 0),
        np.float32(candidate.spellings & form.spelling != form.spelling and not subjects[at].shortened),
        np.float32(sources & form.case == 0 and form.case != kb.IN_LOWER_CASE),
        np.float32(entity.types[type] / 255 if type != kb.OTHER else 0),
        np.float32(typed == 0),
        np.float32(entity.types[kb.PER] / 255),
        np.float32(entity.types[kb.ORG] / 255),
        np.float32(entity.types[kb.LOC] / 255),
        np.float32(entity.marks & kb.QUALIFIED != 0),
        np.float32(entity.marks & kb.NATIONAL_TEAM != 0),
        np.float32(entity.marks & kb.DATED != 0),
    )


@inline
def _rivals(tables: Tables, support: np.ndarray, first: int, stop: int, topics: int) -> _Rivals:
    popularity = found = pages = team_found = 0.0
    on_topic = 0
    for at in range(first, stop):
        row = support[at]
        entity = tables.entities[row.entity]
        popularity += entity.popularity + 1
        found, pages = max(found, row.found / (1 + row.missing)), max(pages, row.best_page)
        on_topic |= topics & SPORTS & 1 << entity.topic
        if entity.marks & kb.NATIONAL_TEAM:
            team_found = max(team_found, row.found / (1 + row.missing))
    return _Rivals(popularity, found, pages, team_found, on_topic != 0)


@inline
def _context_features(
    tables: Tables, support: np.ndarray, at: int, rivals: _Rivals, topics: int
) -> tuple[np.float32, ...]:
    row = support[at]
    topic = 1 << tables.entities[row.entity].topic
    return (
        np.float32(topic & topics != 0),
        np.float32(topic & ~topics & SPORTS != 0),
        np.float32(rivals.on_topic),
        _level(row.same_topic, 3),
        np.float32((tables.entities[row.entity].popularity + 1) / rivals.popularity),
        _level(row.found, 1),
        _level(row.missing, 1),
        _level(rivals.found - row.found / (1 + row.missing), 1),
        _level(rivals.team_found, 1),
        _level(row.echoes, 2),
        _level(row.pages, 8),
        _level(row.best_page, 2),
        _level(rivals.pages - row.best_page, 2),
        _level(row.named_again, 0.5),
    )


@inline
def _level(value: float, half: float) -> np.float32:
    """0 at 0, a half at `half`, and never more than 1."""
    return np.float32(value) / (np.float32(value) + np.float32(half))
