"""Constant-time look-up of a name's key. Keys are hashes, so their top bits spread them evenly."""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text.hashing import MISSING, Hash

_HALF = np.uint64(32)


def bucket_starts(keys: np.ndarray) -> np.ndarray:
    """The directory over sorted keys. A bucket holds one or two on average."""
    bits = max(1, len(keys).bit_length() - 1)
    sizes = np.bincount((keys >> np.uint64(64 - bits)).astype(np.int64), minlength=1 << bits)
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32)


@inline
def bucket_of(buckets: np.ndarray, key: Hash) -> int:
    return np.int64((key >> _HALF) * np.uint64(len(buckets) - 1) >> _HALF)  # type: ignore[return-value]


@inline
def find_name(buckets: np.ndarray, names: np.ndarray, key: Hash) -> int:
    """The name's row, or MISSING."""
    bucket = bucket_of(buckets, key)
    for row in range(np.int64(buckets[bucket]), np.int64(buckets[bucket + 1])):
        if names[row].key == key:
            return row
    return MISSING


def find_names(buckets: np.ndarray, names: np.ndarray, keys: np.ndarray) -> np.ndarray:
    rows = np.empty(len(keys), np.int64)
    _find_all(buckets, names, np.ascontiguousarray(keys), rows)
    return rows


@hot_kernel
def _find_all(buckets: np.ndarray, names: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> None:
    # The first two loops have no branch to mispredict, so their cache misses overlap.
    for i in range(len(keys)):
        rows[i] = buckets[bucket_of(buckets, keys[i])]
    for i in range(len(keys)):
        rows[i] += names[rows[i]].key < keys[i]
    for i in range(len(keys)):
        row = min(rows[i], len(names) - 1)
        while row < len(names) - 1 and names[row].key < keys[i]:
            row += 1
        rows[i] = row if row < len(names) - 1 and names[row].key == keys[i] else MISSING
