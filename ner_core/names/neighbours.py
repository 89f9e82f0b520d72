"""The hashed features of what stands around a Russian name, which pick rows of `Morphology.context`."""

import numpy as np

from ner_core.compiled import inline
from ner_core.names.morphology import CONTEXT_ROWS
from ner_core.names.writing import Spans, Text
from ner_core.text.characters import lower
from ner_core.text.cutting import GLUED, PARAGRAPH_BREAK
from ner_core.text.hashing import MISSING, SEED, Hash, find, mix, pair
from ner_core.text.spelling import CYRILLIC, DASH, QUOTE, WORDLIKE
from ner_core.text.word_lists import FUNCTION

FEATURES = 9
# How a phrase is tied to the word that governs it: directly, across another name, or inside its own.
_DIRECT, _ACROSS_NAME, APPOSED = range(3)
_TITLE_REACH = 8
_AND, _COMMA = map(ord, "и,")


@inline
def governor_of(text: Text, spans: Spans, mention: int, last_governor: int, last_tie: int) -> tuple[int, int]:
    """The token before a mention that says most about its case, or -1, and how the two are tied."""
    token = _word_before(text, spans.first[mention])
    if mention and token >= 0 and spans.doc_first[mention - 1] == spans.doc_first[mention]:
        is_listed = token - spans.stop[mention - 1] in (0, 1) and joins_list(text, token)
        if (_word_before(text, token) if is_listed else token) == spans.stop[mention - 1] - 1:
            return last_governor, last_tie if is_listed else _ACROSS_NAME
    return token, _DIRECT


@inline
def title_keys(titles: np.ndarray, text: Text, first: int) -> tuple[Hash, Hash]:
    """The cases of the nouns for people before a name, which mostly shares them: послу Японии в России.

    One key is of the nearest such noun and how far it is, and the other of all of them in the clause.
    """
    nearest, every, token = SEED, SEED, first
    for distance in range(_TITLE_REACH):
        token = _word_before(text, token)
        if token < 0 or text.flags[token] & (WORDLIKE | DASH) == 0:
            break
        cases = find(titles, text.lower[text.word[token]]) if text.flags[token] & CYRILLIC else MISSING
        if cases != MISSING:
            nearest, every = pair(cases, min(distance, 3)) if nearest == SEED else nearest, mix(every, cases)
    return nearest, mix(every, 1)


@inline
def describe(
    text: Text,
    spans: Spans,
    mention: int,
    kind: int,
    governor: int,
    tie: int,
    titles: tuple[Hash, Hash],
    features: np.ndarray,
) -> None:
    first, after = spans.first[mention], spans.stop[mention]
    is_quoted = text.gap[first] == GLUED and text.flags[first - 1] & QUOTE != 0
    after += after < spans.doc_stop[mention] and text.flags[after] & QUOTE != 0
    after = after if after < spans.doc_stop[mention] and text.gap[after] != PARAGRAPH_BREAK else -1
    place, earlier = tie * 2 + is_quoted, _word_before(text, governor) if governor >= 0 else -1
    word, ending = _word(text, governor), _ending(text, governor)
    keys = (
        pair(place, kind),
        pair(text.stem[text.word[governor]] if governor >= 0 else SEED, place),
        mix(pair(word, place), kind),
        mix(pair(ending, place), kind),
        mix(pair(ending, _ending(text, earlier)), tie),
        pair(_word(text, after), kind),
        pair(_ending(text, after), kind),
        titles[0],
        titles[1],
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
    if token < 0 or text.flags[token] & FUNCTION or letters_in(text, token) <= 2:
        return _word(text, token)
    if text.flags[token] & CYRILLIC == 0:
        return pair(0, text.flags[token] & WORDLIKE)
    end = text.offsets[text.word[token] + 1]
    return pair(lower(text.chars[end - 2]), lower(text.chars[end - 1]))


@inline
def joins_list(text: Text, token: int) -> bool:
    return letters_in(text, token) == 1 and lower(text.chars[text.offsets[text.word[token]]]) in (
        _AND,
        _COMMA,
    )


@inline
def letters_in(text: Text, token: int) -> int:
    return text.offsets[text.word[token] + 1] - text.offsets[text.word[token]]
