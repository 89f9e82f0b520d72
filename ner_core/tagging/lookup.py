"""Tables that never change, under a perfect hash (Pibiri and Trani's PTHash), so a look-up takes no branch.

A key's bucket has a pilot, which was chosen to send the bucket's keys to free rows.
"""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.tagging.model import Entries
from ner_core.text.hashing import MISSING, Hash, mix

_LOAD, _BUCKET_SIZE = 0.96, 3
_HALF = np.uint64(32)
_PILOTS = 1 << 16


@inline
def row_for(entries: Entries, key: Hash) -> np.uint64:
    """The only row that can hold the key."""
    return _row(key, entries.pilots[_bucket(key, len(entries.pilots))], len(entries.keys))


@inline
def look_up(entries: Entries, key: Hash) -> int:
    """The key's row, or MISSING."""
    row = row_for(entries, key)
    return np.int64(row) if entries.keys[row] == key else MISSING  # type: ignore[return-value]


def make_entries(keys: np.ndarray, values: np.ndarray) -> Entries:
    """A table of these rows. Of equal keys the first wins."""
    keys, first = np.unique(keys, return_index=True)
    pilots = np.zeros(len(keys) // _BUCKET_SIZE + 1, np.uint16)
    placed, rows = np.zeros(int(len(keys) / _LOAD) + 16, np.uint64), np.empty(len(keys), np.int64)
    # Sorted keys are in order of bucket. The fullest buckets choose first, while there is most room.
    buckets = (keys >> _HALF) * np.uint64(len(pilots)) >> _HALF
    starts = np.searchsorted(buckets, np.arange(len(pilots) + 1, dtype=np.uint64))
    if not _place(keys, starts, np.argsort(-np.diff(starts), kind="stable"), pilots, placed, rows):
        raise RuntimeError("No perfect hash was found: the keys are not hashes.")
    table = np.zeros((len(placed), values.shape[1]), values.dtype)
    table[rows] = values[first]
    for array in (pilots, placed, table):
        array.flags.writeable = False  # like a mapped file, so that one compiled kernel serves both
    return Entries(pilots, placed, table)


def no_entries(columns: int, dtype: type) -> Entries:
    return make_entries(np.zeros(0, np.uint64), np.zeros((0, columns), dtype))


@inline
def _bucket(key: Hash, buckets: int) -> np.uint64:
    return (key >> _HALF) * np.uint64(buckets) >> _HALF


@inline
def _row(key: Hash, pilot: int, rows: int) -> np.uint64:
    return (mix(key, pilot) >> _HALF) * np.uint64(rows) >> _HALF


@hot_kernel
def _place(
    keys: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    pilots: np.ndarray,
    placed: np.ndarray,
    rows: np.ndarray,
) -> bool:
    for bucket in order:
        first, stop = starts[bucket], starts[bucket + 1]
        i, pilot = first, 0
        while i < stop:
            rows[i] = _row(keys[i], pilot, len(placed))
            if placed[rows[i]] == 0:
                placed[rows[i]] = keys[i]
                i += 1
                continue
            for undone in range(first, i):
                placed[rows[undone]] = 0
            i, pilot = first, pilot + 1
            if pilot == _PILOTS:
                return False
        pilots[bucket] = pilot
    return True
