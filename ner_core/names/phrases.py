"""Which words of a Russian mention decline together, and what stands around them.

All the words of a person's name agree. In any other name it is the first noun and the adjectives
before it, and the rest stays as written: Московского института стали, Московский институт стали.
"""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.names.kinds import PERSON, PLACE
from ner_core.names.morphology import CONTEXT_ROWS, Morphology
from ner_core.names.readings import Readings, read_word
from ner_core.names.writing import Spans, Text
from ner_core.text.characters import lower
from ner_core.text.cutting import GLUED, PARAGRAPH_BREAK
from ner_core.text.hashing import SEED, Hash, mix, pair
from ner_core.text.spelling import (
    CAPITALISED,
    CYRILLIC,
    DASH,
    DOTTED,
    HAS_DIGIT,
    LATIN,
    LETTERS,
    QUOTE,
    WORDLIKE,
)
from ner_core.text.word_lists import FUNCTION

FEATURES = 7
NO_ENTRY = -1
# How a phrase is tied to the word that governs it: directly, across another name, or inside its own.
_DIRECT, _ACROSS_NAME, _APPOSED = range(3)
_AND, _COMMA = map(ord, "и,")


class Phrases(NamedTuple):
    """The mentions' tokens, end to end, are slots, each with its `entry` in the cache or NO_ENTRY.

    A phrase has the slots `first:stop`, the last of which is its head, and rows of `Morphology.context`.
    """

    entry: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    doc: np.ndarray
    is_person: np.ndarray
    features: np.ndarray

    @classmethod
    def allocate(cls, mentions: int, slots: int) -> "Phrases":
        columns = (np.empty(2 * mentions, np.int64) for _ in range(4))
        return cls(
            np.full(slots, NO_ENTRY, np.int32), *columns, np.empty((2 * mentions, FEATURES), np.uint16)
        )  # type: ignore[call-arg]

    def head(self, count: int) -> "Phrases":
        return Phrases(self.entry, *(column[:count] for column in self[1:]))


@hot_kernel
def find_phrases(
    morph: Morphology, text: Text, spans: Spans, kinds: np.ndarray, cache: Readings, phrases: Phrases
) -> int:
    """Fill `phrases`, and the cache with their new words. Returns how many phrases there are."""
    count = slots = governor = tie = len(kinds) * 0
    for mention in range(len(kinds)):
        first, stop, kind = spans.first[mention], spans.stop[mention], np.int64(kinds[mention])
        entry = phrases.entry[slots : slots + stop - first]
        governor, tie = _governor(text, spans, mention, governor, tie)
        start = first
        for part in range(2):
            end = _mark_words(morph, text, start, stop, kind, cache, entry[start - first :])
            if end == start:
                break
            phrases.first[count], phrases.stop[count] = slots + start - first, slots + end - first
            phrases.doc[count], phrases.is_person[count] = spans.doc_first[mention], kind == PERSON
            left, link = (start - 1, _APPOSED) if part else (governor, tie)
            _describe(text, spans, mention, kind, left, link, phrases.features[count])
            count, start = count + 1, end
            is_generic = kind == PLACE and cache.entries[entry[end - 1 - first]].is_generic
            if not (is_generic and end < stop and text.flags[end] & CAPITALISED):
                break
        slots += stop - first
    return count


@inline
def _mark_words(
    morph: Morphology, text: Text, first: int, stop: int, kind: int, cache: Readings, entry: np.ndarray
) -> int:
    """Give entries to the words from `first` on that agree, and return the token after the last."""
    end, states, is_person = first, -1, np.int64(kind == PERSON)
    has_capital = (text.flags[first] | text.flags[stop - 1]) & CAPITALISED if first < stop else 0
    for token in range(first, stop):
        flags, word = text.flags[token], text.word[token]
        is_word = flags & (CYRILLIC | LATIN | DOTTED | HAS_DIGIT) == CYRILLIC and _length(text, token) > 1
        if is_person:
            # Particles such as фон and бен keep their form.
            if not is_word or (has_capital and flags & CAPITALISED == 0):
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
def _is_passed_over(text: Text, first: int, token: int, stop: int) -> bool:
    """Whether a token may stand among a noun's adjectives: a number, a quote, и, or the IT of IT-парк."""
    is_prefix = token + 2 < stop and text.flags[token + 1] & DASH != 0 and text.gap[token + 1] == GLUED
    is_prefix &= text.flags[token] & CYRILLIC == 0
    return (
        text.flags[token] & LETTERS == 0
        or is_prefix
        or _joins_list(text, token)
        or (token - 2 >= first and is_ordinal_ending(text, token))
    )


@inline
def is_ordinal_ending(text: Text, token: int) -> bool:
    """Whether the token, which has two before it, is the й of 58-й."""
    follows_number = text.flags[token - 2] & WORDLIKE == HAS_DIGIT and text.flags[token - 1] & DASH != 0
    is_small = text.flags[token] & (CYRILLIC | CAPITALISED) == CYRILLIC and _length(text, token) <= 3
    return follows_number and is_small and text.gap[token] == GLUED


@inline
def _governor(text: Text, spans: Spans, mention: int, last_governor: int, last_tie: int) -> tuple[int, int]:
    """The token before a mention that says most about its case, or -1, and how the two are tied."""
    token = _word_before(text, spans.first[mention])
    if mention and token >= 0 and spans.doc_first[mention - 1] == spans.doc_first[mention]:
        is_listed = _joins_list(text, token)
        if (_word_before(text, token) if is_listed else token) == spans.stop[mention - 1] - 1:
            return last_governor, last_tie if is_listed else _ACROSS_NAME
    return token, _DIRECT


@inline
def _describe(
    text: Text, spans: Spans, mention: int, kind: int, governor: int, tie: int, features: np.ndarray
) -> None:
    first, after = spans.first[mention], spans.stop[mention]
    is_quoted = text.gap[first] == GLUED and text.flags[first - 1] & QUOTE != 0
    after += after < spans.doc_stop[mention] and text.flags[after] & QUOTE != 0
    after = after if after < spans.doc_stop[mention] and text.gap[after] != PARAGRAPH_BREAK else -1
    place, earlier = tie * 2 + is_quoted, _word_before(text, governor) if governor >= 0 else -1
    word, ending = _word(text, governor), _ending(text, governor)
    keys = (
        pair(place, kind),
        pair(word, place),
        mix(pair(word, place), kind),
        mix(pair(ending, place), kind),
        mix(pair(ending, _ending(text, earlier)), tie),
        pair(_word(text, after), kind),
        pair(_ending(text, after), kind),
    )
    for feature in range(FEATURES):
        features[feature] = (mix(keys[feature], feature) >> np.uint64(32)) % np.uint64(CONTEXT_ROWS)


@inline
def _word_before(text: Text, token: int) -> int:
    """The token before this one and any quote, or -1 at the start of a paragraph, as every document is."""
    if text.gap[token] != PARAGRAPH_BREAK and text.flags[token - 1] & QUOTE:
        token -= 1
    return token - 1 if text.gap[token] != PARAGRAPH_BREAK else -1


@inline
def _word(text: Text, token: int) -> Hash:
    return text.lower[text.word[token]] if token >= 0 else SEED


@inline
def _ending(text: Text, token: int) -> Hash:
    """The last two letters of a Russian word, the whole of a short one, and only the kind of any other."""
    if token < 0 or text.flags[token] & FUNCTION or _length(text, token) <= 2:
        return _word(text, token)
    if text.flags[token] & CYRILLIC == 0:
        return pair(0, text.flags[token] & WORDLIKE)
    end = text.offsets[text.word[token] + 1]
    return pair(lower(text.chars[end - 2]), lower(text.chars[end - 1]))


@inline
def _joins_list(text: Text, token: int) -> bool:
    return _length(text, token) == 1 and lower(text.chars[text.offsets[text.word[token]]]) in (_AND, _COMMA)


@inline
def _length(text: Text, token: int) -> int:
    return text.offsets[text.word[token] + 1] - text.offsets[text.word[token]]
