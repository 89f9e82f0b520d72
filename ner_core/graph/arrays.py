"""Small array steps that the rest of the package shares."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.tagging.labelled import ranges
from ner_core.text.buffers import offsets_of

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
