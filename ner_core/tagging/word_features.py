"""The features that depend on one word alone, each for the slots that it may stand in around a token.

A word in a sentence whose case says nothing (capitals, Title Case, lower case) has features of its own,
which ignore its case and do not share weights with the usual ones.
"""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, step
from ner_core.tagging import lexicon as lex
from ner_core.tagging.lanes import trailing_zeros
from ner_core.tagging.lexicon import CASING, FIRST_CLUSTER, MORPHOLOGY, stem_key
from ner_core.tagging.lookup import look_up
from ner_core.tagging.model import Entries
from ner_core.text import characters
from ner_core.text.characters import is_upper, kind_of, lower, plain
from ner_core.text.hashing import MISSING, SEED, Hash, as_int, mix, pair
from ner_core.text.spelling import (
    CAPITALISED,
    CYRILLIC,
    DOTTED,
    HAS_DIGIT,
    HAS_LOWER,
    HAS_UPPER,
    LATIN,
    OPAQUE,
    WORDLIKE,
    key_of,
)
from ner_core.text.word_lists import FUNCTION
from ner_core.text.words import Words

# Slots: the window of five around a token, its word's neighbours elsewhere in the document, and the gate.
FAR_LEFT, LEFT, CENTRE, RIGHT, FAR_RIGHT, LEFT_ELSEWHERE, RIGHT_ELSEWHERE, GATE, SLOTS = range(9)
WINDOW = FAR_RIGHT + 1
MAX_FEATURES = 60
_OWN = 1 << CENTRE
_NEAR = _OWN | 1 << LEFT | 1 << RIGHT | 1 << GATE
_EVERY = (1 << SLOTS) - 1

# A word's traits, which features of several words combine.
WORD, STEM, LOOK, KIND, COARSE, FINE, GRAMMAR, STATE, TRAITS = range(9)
# The bits of STATE.
CASELESS, OPENS, CLOSES, CLOSED, CAPITAL, LETTER = 1, 2, 4, 8, 16, 32
# A unit's source is a word above the first three of those bits. A hyphen between two words has the last two.
JOINING, VARIANT_BITS = OPENS | CLOSES, 3
BOUNDARY = -1  # the word that pads sentences

(_BIAS, _WORD, _LOWER, _STEM, _SHAPE, _LENGTH, _PREFIX, _SUFFIX, _GRAM, _PART) = range(1, 11)
(_CASING, _MORPHOLOGY, _CLUSTER, _FLAG, _UNKNOWN) = range(11, 16)
_SMALL, _TITLE, _CAPITALS = range(3)
_DASH = ord("-")
_MAX_GRAMS = 12


class Features(NamedTuple):
    """One word's features: `keys[slot, :counts[slot]]`. The first two of a slot name the word itself."""

    keys: np.ndarray
    counts: np.ndarray
    rows: np.ndarray  # room for the row of weights of each key


def feature_buffers() -> Features:
    keys, rows = np.zeros((2, SLOTS, MAX_FEATURES), np.uint64)
    return Features(keys, np.zeros(SLOTS, np.int64), rows)


@hot_kernel
def describe_word(
    words: Words, source: int, lexicon: Entries, thesis: bool, out: Features, traits: np.ndarray
) -> None:
    """Fill `out`, and `traits` (TRAITS,) uint32."""
    word, caseless = source >> VARIANT_BITS, source & CASELESS != 0
    for slot in range(SLOTS):
        out.counts[slot] = 0
    for trait in range(TRAITS):
        traits[trait] = 0
    if word == BOUNDARY:
        _add(out, _EVERY & ~_OWN, SEED)
        traits[STATE] = CLOSED
        return
    flags = words.flags[word]
    traits[WORD], traits[STEM] = words.lower[word] >> np.uint64(32), words.stem[word] >> np.uint64(32)
    traits[STATE] = (
        CASELESS * caseless
        | (0 if source & JOINING == JOINING else source & JOINING)
        | CLOSED * (flags & OPAQUE != 0)
        | CAPITAL * (flags & HAS_UPPER != 0 and not caseless)
        | LETTER * (flags & (HAS_UPPER | HAS_LOWER) != 0)
    )
    if thesis:
        _add_thesis_features(words, word, out)
    elif flags & OPAQUE:
        _add(out, _EVERY, pair(_SHAPE, caseless))
        traits[WORD] = traits[LOOK] = OPAQUE
    else:
        _add_spelling(words, word, caseless, out)
        _add_lexicon(words, word, caseless, lexicon, out, traits)
        if source & JOINING:
            _add(out, _EVERY, pair(_FLAG, source & (JOINING | CASELESS)))
        if source & JOINING == JOINING:
            traits[LOOK] = JOINING


@step
def _add(out: Features, slots: int, feature: Hash) -> None:
    while slots:
        slot = np.uint64(trailing_zeros(np.int64(slots)))
        slots &= slots - 1
        count = np.uint64(min(out.counts[slot], MAX_FEATURES - 1))
        out.keys[slot, count], out.counts[slot] = mix(feature, slot), count + np.uint64(1)


@step
def _add_thesis_features(words: Words, word: int, out: Features) -> None:
    """Table 1 of Decker (2017), less the part of speech and the knowledge base, which are the token's."""
    first, stop, flags = words.offsets[word], words.offsets[word + 1], words.flags[word]
    _add(out, _NEAR & ~(1 << GATE), pair(_WORD, words.key[word]))
    _add(out, _NEAR & ~(1 << GATE), pair(_PREFIX, key_of(words.chars, first, min(stop, first + 3), False)))
    _add(out, _NEAR & ~(1 << GATE), pair(_SUFFIX, key_of(words.chars, max(first, stop - 3), stop, False)))
    _add(out, _OWN, pair(_BIAS, 0))
    _add(out, _OWN * (flags & CAPITALISED != 0), pair(_FLAG, CAPITALISED))
    _add(out, _OWN * (flags & (HAS_UPPER | HAS_LOWER) == HAS_UPPER), pair(_FLAG, HAS_UPPER))
    _add(out, _OWN * (flags & HAS_DIGIT != 0), pair(_FLAG, HAS_DIGIT))


@step
def _add_spelling(words: Words, word: int, caseless: bool, out: Features) -> None:
    chars, first, stop, flags = words.chars, words.offsets[word], words.offsets[word + 1], words.flags[word]
    mode, case = pair(0, caseless), _case_space(flags, caseless)
    _add(out, _EVERY, mix(mix(mode, _LOWER), words.lower[word]))
    _add(out, _NEAR, mix(mix(case, _STEM), words.stem[word]))
    _add(out, _OWN | 1 << GATE, mix(mode, _BIAS))
    shape = _shape(chars, first, stop, caseless)
    _add(out, _EVERY, mix(mix(mode, _SHAPE), shape))
    _add(out, _OWN, mix(mix(mix(mode, _LENGTH), shape), min(stop - first, 12)))
    if flags & WORDLIKE == 0:
        return
    for n in range(1, min(stop - first, 6)):
        suffix, prefix = key_of(chars, stop - n, stop, True), key_of(chars, first, first + n, True)
        _add(out, _NEAR if n in (2, 3) else _OWN, mix(mix(case, _SUFFIX), suffix))
        _add(out, _OWN * (n > 1), mix(mix(case, _PREFIX), prefix))
    for i in range(first + 1, min(stop - 3, first + 1 + _MAX_GRAMS)):
        _add(out, _OWN, mix(mix(case, _GRAM), key_of(chars, i, i + 3, True)))
    part = _last_part(chars, first, stop)
    if part > first:
        _add(out, _NEAR, mix(mix(case, _PART), key_of(chars, part, stop, True)))


@step
def _add_lexicon(
    words: Words, word: int, caseless: bool, lexicon: Entries, out: Features, traits: np.ndarray
) -> None:
    first, stop, flags = words.offsets[word], words.offsets[word + 1], words.flags[word]
    entry, known = look_up(lexicon, words.lower[word]), 0
    if entry == MISSING:
        entry, known = look_up(lexicon, stem_key(words.stem[word])), 1
    if entry == MISSING:
        last_part = key_of(words.chars, _last_part(words.chars, first, stop), stop, True)
        entry, known = look_up(lexicon, last_part), 2
    casing = 0 if entry == MISSING else as_int(lexicon.values[entry, CASING])
    level = casing & lex.CAPITAL_LEVELS
    form = _usual_form(casing) if caseless else _form(flags, stop - first)
    case = mix(_case_space(flags, caseless), caseless and form != _SMALL)

    look = mix(flags & (HAS_DIGIT | LATIN | CYRILLIC | DOTTED), 0 if flags & WORDLIKE else words.key[word])
    look = mix(
        mix(look, form + 4 * (caseless and level == 0)), (flags & FUNCTION != 0) + 2 * (stop - first < 3)
    )
    traits[LOOK] = traits[COARSE] = traits[FINE] = look
    traits[KIND] = mix(look, level)
    traits[GRAMMAR] = mix(look, key_of(words.chars, max(first, stop - 2), stop, True))
    if entry == MISSING:
        _add(out, _NEAR, mix(mix(case, _UNKNOWN), look))
        return
    _add(out, _NEAR, mix(mix(mix(case, _CASING), casing), known))
    _add(out, _EVERY, mix(mix(case, _CASING), level))
    if lexicon.values[entry, MORPHOLOGY] and known != 1:
        traits[GRAMMAR] = mix(look, lexicon.values[entry, MORPHOLOGY])
        _add(out, _EVERY, mix(mix(case, _MORPHOLOGY), lexicon.values[entry, MORPHOLOGY]))
    for column in range(FIRST_CLUSTER, lexicon.values.shape[1]):
        rank, cluster = column - FIRST_CLUSTER, lexicon.values[entry, column]
        slots = _EVERY if rank in (1, 2) else _NEAR
        _add(out, slots, mix(mix(mix(case, _CLUSTER), column), cluster))
        if rank < 2:
            traits[COARSE + rank] = mix(look, cluster)


@step
def _case_space(flags: int, caseless: bool) -> Hash:
    return pair(1, 2 if caseless else flags & HAS_UPPER != 0)


@step
def _form(flags: int, length: int) -> int:
    if flags & HAS_UPPER == 0:
        return _SMALL
    return _TITLE if flags & HAS_LOWER or length == 1 else _CAPITALS


@step
def _usual_form(casing: int) -> int:
    if casing & lex.CAPITAL_LEVELS < lex.USUALLY_CAPITAL:
        return _SMALL
    return _CAPITALS if casing & lex.ACRONYM else _TITLE


@step
def _shape(chars: np.ndarray, first: int, stop: int, caseless: bool) -> Hash:
    """The word's kinds of character, with runs cut to two: Xxx, dd.dd, XX&X."""
    shape, last, run = SEED, -1, 0
    for i in range(first, stop):
        kind = as_int(kind_of(chars[i]))
        symbol = kind * 2 + (is_upper(chars[i]) and not caseless) if kind <= characters.OTHER_LETTER else 0
        symbol += 64 * lower(plain(chars[i])) * (kind > characters.OTHER_LETTER)
        run = run + 1 if symbol == last else 0
        last = symbol
        if run < 2:
            shape = mix(shape, symbol)
    return shape


@step
def _last_part(chars: np.ndarray, first: int, stop: int) -> int:
    """Where the part after a word's last hyphen starts."""
    for i in range(stop - 2, first, -1):
        if chars[i] == _DASH:
            return i + 1
    return first
