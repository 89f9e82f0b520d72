"""Runs of plain letters, read eight bytes at a time.

A loop over single bytes ends at a point that the processor cannot foresee, which costs more than all
the rest of a word. Here each byte is a lane of one 64-bit number, whose top bit holds a yes or a no.
"""

import numpy as np

from ner_core.compiled import inline
from ner_core.text.hashing import SEED, Hash, as_int, mix
from ner_core.text.markup import NINE, ZERO, A, Z

LANES = 8
_ONES = np.uint64(0x0101010101010101)
_TOPS = _ONES * np.uint64(0x80)
_ONE, _TOP_BIT, _LANE, _LAST_LANE = map(np.uint64, (1, 7, 8, 56))
_RUSSIAN_LEADS = (0xD0 - 0x80, 0xD1 - 0x80)
_SMALL = _ONES * np.uint64(0x20)


@inline
def letter_run(data: np.ndarray, start: int, end: int) -> tuple[int, Hash, int]:
    """The end, `token_hash` and length of the ASCII letters and digits and Russian letters at `start`.

    The result holds only if it ends before `end`, which one that is too near the end of `data` does not.
    """
    i, state, wide, carried = start, SEED, np.uint64(0), np.uint64(0)
    while i < end and i + LANES <= len(data):
        lanes = _load(data, np.uint64(i))
        low = lanes & ~_TOPS
        leads = _between(low, *_RUSSIAN_LEADS) & lanes
        ascii_ = (_between(low | _SMALL, A, Z) | _between(low, ZERO, NINE)) & ~lanes
        others = ~(ascii_ | leads | leads << _LANE | carried) & _TOPS
        if others:
            kept = (others ^ (others - _ONE)) >> _LANE
            stop = i + as_int(_count(kept & _TOPS))
            return stop, mix(state, lanes & kept), stop - start - as_int(wide + _count(leads & kept))
        i, state, wide, carried = i + LANES, mix(state, lanes), wide + _count(leads), leads >> _LAST_LANE
    return end, state, 0


@inline
def token_hash(data: np.ndarray, start: int, stop: int) -> Hash:
    """What tells one token's bytes from another's. It is never stored."""
    state, lanes = SEED, np.uint64(0)
    for i in range(stop - start):
        lanes |= np.uint64(data[start + i]) << np.uint64(i % LANES * 8)
        if i % LANES == LANES - 1:
            state, lanes = mix(state, lanes), np.uint64(0)
    return mix(state, lanes)


@inline
def _load(data: np.ndarray, i: Hash) -> Hash:
    lanes = np.uint64(0)
    for lane in range(LANES):
        lanes |= np.uint64(data[i + np.uint64(lane)]) << np.uint64(lane * 8)
    return lanes


@inline
def _between(lanes: Hash, least: int, most: int) -> Hash:
    """Which lanes, all under 0x80, are in the range."""
    return (lanes + _ONES * np.uint64(0x80 - least)) & ~(lanes + _ONES * np.uint64(0x7F - most)) & _TOPS


@inline
def _count(answers: Hash) -> Hash:
    return (answers >> _TOP_BIT) * _ONES >> _LAST_LANE
