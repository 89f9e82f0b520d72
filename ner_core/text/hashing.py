"""64-bit hashes, and a table keyed on them.

Stored models and knowledge bases hold these hashes, so changing one changes their format.
A table is a (slots, 2) uint64 array of key and value; key 0 marks a free slot.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from ner_core.compiled import hot_kernel, inline

SEED = np.uint64(0x243F6A8885A308D3)
MISSING = -1
_ODD = np.uint64(0x9E3779B97F4A7C15)
_ONE = np.uint64(1)
_HALF = np.uint64(32)

Hash = np.uint64
Integer = int | np.integer
# One type for every whole number, constants too, so that numba compiles a callee only once.
as_int = cast(Callable[[Any], int], np.int64)


@inline
def mix(state: Integer, value: Integer) -> Hash:
    """The hash of a sequence, given that of all but its last value. Never 0."""
    product = (np.uint64(state) ^ np.uint64(value)) * _ODD
    return (product ^ (product >> _HALF)) | _ONE


@inline
def pair(first: Integer, second: Integer) -> Hash:
    """The hash of two values, in order."""
    return mix(mix(SEED, first), second)


@inline
def hash_run(values: np.ndarray, start: int, stop: int) -> Hash:
    state = SEED
    for i in range(np.uint64(start), np.uint64(stop)):
        state = (state ^ np.uint64(values[i])) * _ODD
    return mix(state, state >> _HALF)


@inline
def first_slot(table: np.ndarray, key: Hash) -> Hash:
    return (key >> _ONE) & np.uint64(len(table) - 1)


@inline
def slot_of(table: np.ndarray, key: Hash) -> Hash:
    """Where the key is, or the free slot where it belongs. The table must have a free slot."""
    slot, mask = first_slot(table, key), np.uint64(len(table) - 1)
    while table[slot, 0] != key and table[slot, 0] != 0:
        slot = (slot + _ONE) & mask
    return slot


@inline
def find(table: np.ndarray, key: Hash) -> int:
    """The key's value, or MISSING."""
    slot = slot_of(table, key)
    return as_int(table[slot, 1]) if table[slot, 0] else MISSING


@inline
def put(table: np.ndarray, key: Hash, value: Integer) -> None:
    slot = slot_of(table, key)
    table[slot, 0] = key
    table[slot, 1] = value


def empty_table(entries: int) -> np.ndarray:
    """A table with room for this many entries."""
    return np.zeros((1 << (entries * 3 // 2 + 1).bit_length(), 2), np.uint64)


def build_table(keys: np.ndarray, values: np.ndarray | None = None, *, room: int = 0) -> np.ndarray:
    """A table from keys to values, by default to their positions. Of equal keys the last wins."""
    table = empty_table(max(room, len(keys)))
    _put_all(
        table, np.array(keys, np.uint64), np.arange(len(keys)) if values is None else values.astype(np.int64)
    )
    return table


def hash_strings(strings: list[str]) -> np.ndarray:
    """The hash of each string's UTF-8 bytes."""
    encoded = [string.encode() for string in strings]
    hashes = np.empty(len(encoded), np.uint64)
    _hash_all(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]), hashes)
    return hashes


@hot_kernel
def _put_all(table: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(keys)):
        put(table, keys[i], values[i])


@hot_kernel
def _hash_all(data: np.ndarray, offsets: np.ndarray, hashes: np.ndarray) -> None:
    for i in range(len(hashes)):
        hashes[i] = hash_run(data, offsets[i], offsets[i + 1])
