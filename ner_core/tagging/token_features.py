"""The features of a token that no single word settles: pairs of words, and its word's other occurrences."""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import step
from ner_core.tagging.layout import Layout
from ner_core.tagging.word_features import (
    CAPITAL,
    CASELESS,
    CLOSES,
    COARSE,
    FINE,
    GRAMMAR,
    KIND,
    LEFT_ELSEWHERE,
    LETTER,
    LOOK,
    OPENS,
    RIGHT_ELSEWHERE,
    SLOTS,
    STATE,
    STEM,
    WORD,
)
from ner_core.text.hashing import Hash, Integer, mix, pair

# Kits of features. Russian names agree in case and run long in lower case, so they need more.
THESIS, ENGLISH, RUSSIAN = range(3)
MAX_KEYS = 22
_FARTHEST = 10
_REACH = 3  # occurrences looked at in each direction
MAX_ROWS = 4 * _REACH
_SEEN_LOWER, _SEEN_FIRST, _SEEN_CAPITAL, _SEEN_CASELESS = 1, 2, 4, 8


class Context(NamedTuple):
    """A token's feature `keys`, and the `rows` (unit * SLOTS + slot) whose mean is added to its scores."""

    keys: np.ndarray
    rows: np.ndarray


def kit_for(preset: str, lang: str) -> int:
    return THESIS if preset == "thesis" else ENGLISH if lang == "en" else RUSSIAN


def context_buffers() -> Context:
    return Context(np.zeros(MAX_KEYS, np.uint64), np.zeros(MAX_ROWS, np.int64))


@step
def describe_token(
    layout: Layout, traits: np.ndarray, at: int, shift: int, kit: int, out: Context
) -> tuple[int, int]:
    """Fill `out`, and count its keys and rows. Other occurrences are read `shift` places back."""
    if kit == THESIS:
        return _describe_thesis_token(layout, at, out), 0
    far_left, left, own = _unit(layout, at - 2), _unit(layout, at - 1), _unit(layout, at)
    right, far_right = _unit(layout, at + 1), _unit(layout, at + 2)
    mode = traits[own, STATE] & CASELESS
    look, look_left, look_right = traits[own, LOOK], traits[left, LOOK], traits[right, LOOK]
    word, word_left, word_right = traits[own, WORD], traits[left, WORD], traits[right, WORD]
    seen, rows = _elsewhere(layout, traits, at - shift, traits[own, STATE], out)
    keys = out.keys
    keys[0] = _key(0, mode, look_left, look, look_right)
    keys[1] = _key(1, mode, word_left, word, 0)
    keys[2] = _key(2, mode, word, word_right, 0)
    keys[3] = _key(3, mode, word_left, look, look_right)
    keys[4] = _key(4, mode, look_left, look, word_right)
    keys[5] = _key(5, mode, traits[far_left, WORD], word_left, look)
    keys[6] = _key(6, mode, look, word_right, traits[far_right, WORD])
    keys[7] = _key(7, mode, traits[left, COARSE], traits[own, COARSE], 0)
    keys[8] = _key(8, mode, traits[own, COARSE], traits[right, COARSE], 0)
    keys[9] = _key(11, mode, traits[own, KIND], seen, left == 0)
    keys[10] = _key(12, mode, traits[left, KIND], traits[own, KIND], traits[right, KIND])
    keys[11] = _key(16, mode, layout.note[np.uint64(at)], traits[own, COARSE], 0)
    keys[12] = _key(14, mode, layout.mark[np.uint64(at)], look, 0)
    if kit == ENGLISH:
        return 12 + (layout.mark[np.uint64(at)] != 0), rows
    keys[13] = _key(9, mode, traits[left, GRAMMAR], traits[own, GRAMMAR], 0)
    keys[14] = _key(10, mode, traits[own, GRAMMAR], traits[right, GRAMMAR], 0)
    keys[15] = _key(13, mode, traits[own, FINE], look_left, look_right)
    looks_left, looks_right = mix(traits[far_left, LOOK], look_left), mix(look_right, traits[far_right, LOOK])
    keys[16] = _key(15, mode, looks_left, look, looks_right)
    return _add_reach(layout, traits, at, mode, 17, keys), rows


@step
def _add_reach(layout: Layout, traits: np.ndarray, at: int, mode: int, count: int, keys: np.ndarray) -> int:
    """What a long name starts with, past the window: a quote or bracket still open, or a capitalised word."""
    own, head, plain = _unit(layout, at), 0, True
    for back in range(1, _FARTHEST):
        unit = _unit(layout, at - back)
        state = traits[unit, STATE]
        if unit == 0 or state & CLOSES:
            break
        if state & OPENS:
            before, after = _unit(layout, at - back - 1), traits[_unit(layout, at + 1), STATE] & CLOSES
            place = mix(traits[own, LOOK], after + (back == 1))
            keys[count] = _key(17, mode, traits[unit, LOOK], traits[before, STEM], place)
            inside = mix(traits[unit, LOOK], traits[_unit(layout, at - back + 1), LOOK])
            keys[count + 1] = _key(18, mode, inside, traits[before, KIND], place)
            count += 2
            break
        plain &= state & LETTER != 0
        if plain and head == 0 and back > 1 and state & CAPITAL:
            head = back * (traits[_unit(layout, at - back + 1), STATE] & CAPITAL == 0)
    if head:
        first, second = _unit(layout, at - head), _unit(layout, at - head + 1)
        keys[count] = _key(19, mode, traits[first, COARSE], traits[own, LOOK], min(head, 5))
        keys[count + 1] = _key(20, mode, traits[second, STEM], traits[own, LOOK], traits[first, LOOK])
        keys[count + 2] = _key(21, mode, traits[first, FINE], traits[second, LOOK], traits[own, GRAMMAR])
        count += 3
    return count


@step
def _unit(layout: Layout, at: int) -> np.uint64:
    return np.uint64(layout.unit[np.uint64(at)])


@step
def _key(template: int, mode: int, first: Integer, second: Integer, third: Integer) -> Hash:
    """Stored models hold these keys, so a template keeps its number."""
    return mix(mix(pair(100 + 2 * template + mode, first), second), third)


@step
def _elsewhere(layout: Layout, traits: np.ndarray, at: int, state: int, out: Context) -> tuple[int, int]:
    """How the word is cased elsewhere, and the rows of its neighbours there where it may be a name."""
    seen = rows = 0
    if state & LETTER == 0:
        return seen, rows
    stem = traits[_unit(layout, at), STEM]
    for direction in (-1, 1):
        other = at
        for _ in range(_REACH):
            distance = layout.back[np.uint64(other)] if direction < 0 else layout.on[np.uint64(other)]
            if distance == 0:
                break
            other += direction * distance
            if traits[_unit(layout, other), STEM] != stem:
                continue
            found, before = traits[_unit(layout, other), STATE], np.int64(_unit(layout, other - 1))
            capital = _SEEN_CAPITAL if before else _SEEN_FIRST
            seen |= _SEEN_CASELESS if found & CASELESS else capital if found & CAPITAL else _SEEN_LOWER
            if state & (CAPITAL | CASELESS) and found & (CAPITAL | CASELESS):
                out.rows[np.uint64(rows)] = before * SLOTS + LEFT_ELSEWHERE
                out.rows[np.uint64(rows + 1)] = np.int64(_unit(layout, other + 1)) * SLOTS + RIGHT_ELSEWHERE
                rows += 2
    return seen, rows


@step
def _describe_thesis_token(layout: Layout, at: int, out: Context) -> int:
    """The part of speech, where the data has one, and whether the knowledge base has the word."""
    count = 0
    if layout.note[at]:
        out.keys[count] = _key(0, 0, layout.note[at], 0, 0)
        count += 1
    if layout.mark[at]:
        out.keys[count] = _key(1, 0, layout.mark[at], 0, 0)
        count += 1
    return count
