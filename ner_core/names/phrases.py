"""Which words of a Russian mention decline together.

All the words of a person's name agree. In any other name it is the first noun and the adjectives
before it, and the rest stays as written: Московского института стали, Московский институт стали.
A second phrase follows where a name goes on declining: городе Томске, Боснии и Герцеговине, Ростове Великом.
"""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.names.kinds import PERSON, PLACE
from ner_core.names.morphology import AGREEMENTS, CASES, Morphology
from ner_core.names.neighbours import (
    APPOSED,
    FEATURES,
    describe,
    governor_of,
    joins_list,
    letters_in,
    title_keys,
)
from ner_core.names.readings import Readings, read_word
from ner_core.names.writing import Spans, Text
from ner_core.text.cutting import GLUED
from ner_core.text.hashing import SEED, as_int
from ner_core.text.spelling import (
    CAPITALISED,
    CYRILLIC,
    DASH,
    DOTTED,
    HAS_DIGIT,
    HAS_LOWER,
    HAS_UPPER,
    LATIN,
    WORDLIKE,
)
from ner_core.text.word_lists import FUNCTION

NO_ENTRY = -1
_LONGEST_PARTICLE = 5
_NOMINATIVE_OR_GENITIVE = sum(0b11 << CASES * agreement for agreement in range(AGREEMENTS))


class Phrases(NamedTuple):
    """The mentions' tokens, end to end, are slots, each with its `entry` in the cache or NO_ENTRY.

    A phrase has the slots `first:stop`, the last of which is its head. One that `is_open` to more than
    one outcome also has `features`, which are rows of `Morphology.context`.
    """

    entry: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    doc: np.ndarray
    is_person: np.ndarray
    is_open: np.ndarray
    features: np.ndarray

    @classmethod
    def allocate(cls, mentions: int, slots: int) -> "Phrases":
        columns = (np.empty(2 * mentions, t) for t in (np.int32, np.int32, np.int32, np.int8, np.int8))
        return cls(
            np.full(slots, NO_ENTRY, np.int32), *columns, np.empty((2 * mentions, FEATURES), np.uint16)
        )  # type: ignore[call-arg]

    def head(self, count: int) -> "Phrases":
        return Phrases(self.entry, *(column[:count] for column in self[1:]))


@hot_kernel
def find_phrases(
    morph: Morphology,
    text: Text,
    spans: Spans,
    kinds: np.ndarray,
    cache: Readings,
    phrases: Phrases,
    all_open: bool,
) -> int:
    """Fill `phrases`, and the cache with their new words. Returns how many phrases there are."""
    count = slots = governor = tie = as_int(0)
    for mention in range(len(kinds)):
        first, stop, kind = spans.first[mention], spans.stop[mention], as_int(kinds[mention])
        entry = phrases.entry[slots : slots + stop - first]
        governor, tie = governor_of(text, spans, mention, governor, tie)
        start, is_apposed = first, False
        for part in range(2):
            end = _mark_words(morph, text, start, stop, kind, cache, entry[start - first :])
            if end == start or (part and not is_apposed and _may_stand(cache, entry[end - 1 - first])):
                for slot in range(start - first, end - first):
                    entry[slot] = NO_ENTRY
                break
            phrases.first[count], phrases.stop[count] = slots + start - first, slots + end - first
            phrases.doc[count], phrases.is_person[count] = spans.doc_first[mention], kind == PERSON
            phrases.is_open[count] = all_open or _is_open(cache, entry[start - first : end - first])
            if phrases.is_open[count]:
                left, link = (start - 1, APPOSED) if part else (governor, tie)
                titles = title_keys(morph.titles, text, first) if kind == PERSON else (SEED, SEED)
                describe(text, spans, mention, kind, left, link, titles, phrases.features[count])
            count, start = count + 1, end
            is_joined = (
                kind == PLACE
                and end + 2 == stop
                and text.flags[end] & FUNCTION != 0
                and joins_list(text, end)
            )
            is_apposed = is_joined or (
                kind == PLACE and cache.entries[entry[end - 1 - first]].is_generic != 0
            )
            if (
                end == stop
                or kind == PERSON
                or text.flags[end + is_joined] & (CAPITALISED | HAS_LOWER) != CAPITALISED | HAS_LOWER
            ):
                break
        slots += stop - first
    return count


@inline
def _mark_words(
    morph: Morphology, text: Text, first: int, stop: int, kind: int, cache: Readings, entry: np.ndarray
) -> int:
    """Give entries to the words from `first` on that agree, and return the token after the last."""
    end, states, is_person = first, -1, as_int(kind == PERSON)
    has_capital = (text.flags[first] | text.flags[stop - 1]) & CAPITALISED if first < stop else 0
    for token in range(first, stop):
        flags, word = text.flags[token], text.word[token]
        is_word = flags & (CYRILLIC | LATIN | DOTTED | HAS_DIGIT) == CYRILLIC
        if is_person:
            if not is_word or (has_capital and _is_particle(text, token)):
                continue
        elif _is_passed_over(text, first, token, stop):
            continue
        elif not is_word or flags & FUNCTION:
            break
        if cache.row[word, is_person] == 0:
            chars = text.chars[text.offsets[word] : text.offsets[word + 1]]
            read_word(morph, chars, is_person, cache, cache.size[0])
            cache.row[word, is_person] = cache.size[0] = cache.size[0] + 1
        row = cache.row[word, is_person] - 1
        if not is_person and states & cache.entries[row].states == 0:
            break
        if cache.entries[row].count:
            entry[token - first], end = row, token + 1
        states &= cache.entries[row].adjectives
        if not is_person and states == 0:
            break
    return end


@inline
def _may_stand(cache: Readings, row: int) -> bool:
    """Whether a word may be a nominative or a genitive, as what follows a name's first noun mostly is."""
    return cache.entries[row].states & _NOMINATIVE_OR_GENITIVE != 0


@inline
def _is_open(cache: Readings, entry: np.ndarray) -> bool:
    """False where each word has one likely lemma and they agree, as in most names."""
    states, is_sure = -1, True
    for row in entry:
        if row != NO_ENTRY:
            states, is_sure = states & cache.entries[row].states, is_sure & (cache.entries[row].is_sure != 0)
    return states == 0 or not is_sure


@inline
def _is_particle(text: Text, token: int) -> bool:
    """Whether a word of a capitalised name is one such as фон or бен, which keep their form."""
    return text.flags[token] & HAS_UPPER == 0 and letters_in(text, token) <= _LONGEST_PARTICLE


@inline
def _is_passed_over(text: Text, first: int, token: int, stop: int) -> bool:
    """Whether a token may stand among a noun's adjectives: a quote, и, 58-й, or the IT of IT-парк."""
    is_prefix = token + 2 < stop and text.flags[token + 1] & DASH != 0 and text.gap[token + 1] == GLUED
    is_prefix &= text.flags[token] & CYRILLIC == 0
    return (
        text.flags[token] & WORDLIKE == 0
        or is_prefix
        or (text.flags[token] & FUNCTION != 0 and joins_list(text, token))
        or (token - 2 >= first and is_ordinal_ending(text, token))
    )


@inline
def is_ordinal_ending(text: Text, token: int) -> bool:
    """Whether the token, which has two before it, is the й of 58-й."""
    follows_number = text.flags[token - 2] & WORDLIKE == HAS_DIGIT and text.flags[token - 1] & DASH != 0
    is_small = text.flags[token] & (CYRILLIC | CAPITALISED) == CYRILLIC and letters_in(text, token) <= 3
    return follows_number and is_small and text.gap[token] == GLUED
