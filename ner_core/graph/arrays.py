"""Small array steps that the rest of the package shares."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.text.buffers import offsets_of, ranges
from ner_core.text.hashing import hash_strings

_ODD = np.int64(-0x61C8864680B583EB)


def combine(*values: np.ndarray | int) -> np.ndarray:
    """An int64 hash of several integers, element by element."""
    state = np.ones(1, np.int64)
    for value in values:
        state = (state * _ODD ^ np.asarray(value).astype(np.int64)) * _ODD
        state ^= state >> 29 & (1 << 35) - 1
    return state


def code(name: str) -> int:
    return zlib.crc32(name.encode())


def owners(offsets: np.ndarray) -> np.ndarray:
    """For each item, the index of the list that holds it."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def expand(first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ranges `first[i]:stop[i]` end to end, and the offset of each."""
    return ranges(first, stop), offsets_of(stop - first)


def positions(values: pa.Array | pa.ChunkedArray | np.ndarray, among: pa.Array | np.ndarray) -> np.ndarray:
    """Where each value first stands in `among`, or -1."""
    among = pa.array(among) if isinstance(among, np.ndarray) else among
    return pc.index_in(values, value_set=among).fill_null(-1).to_numpy()


def number_values(values: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct values in order of first appearance, and each value's position there; -1 for a null."""
    encoded = pc.dictionary_encode(values)
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()


class Index:
    """`positions` among distinct strings or integers, which are hashed once and not for every batch."""

    def __init__(self, among: pa.Array | pa.ChunkedArray) -> None:
        self._keys, self._rows = np.unique(_keys(among), return_index=True)

    def positions(self, values: pa.Array | pa.ChunkedArray) -> np.ndarray:
        distinct, numbers = number_values(values)
        keys = _keys(distinct)
        at = np.searchsorted(self._keys, keys)
        known = np.flatnonzero(at < np.searchsorted(self._keys, keys, "right"))
        rows = np.full(len(keys) + 1, -1, np.int32)  # the last is for nulls
        rows[known] = self._rows[at[known]]
        return rows[numbers]


def _keys(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return values.to_numpy() if pa.types.is_integer(values.type) else hash_strings(values.to_pylist())
