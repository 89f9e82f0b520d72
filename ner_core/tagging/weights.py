"""Weights while they are being learned. A feature gets a row only when it first has something to learn."""

from typing import NamedTuple

import numpy as np

from ner_core.memory import grown
from ner_core.tagging.lookup import make_entries
from ner_core.tagging.model import Entries
from ner_core.text.hashing import build_table

_LARGEST_STORED = 127
_SPARE_ROWS = 1 << 18


class Weights(NamedTuple):
    """`values` and `history` are (rows, columns) float32, of which the first `size[0]` rows are in use.

    The first rows, one a type, are those of `Model.adjacent`.

    `history` holds the sums of squared gradients for logistic regression, and for the perceptron how far
    `values` is ahead of its mean over this epoch.
    """

    table: np.ndarray
    keys: np.ndarray
    values: np.ndarray
    history: np.ndarray
    size: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, values: np.ndarray, history: np.ndarray, outgrown: int = 0) -> "Weights":
        """A copy of these rows, with room for more, and for more than were `outgrown`."""
        room = max(len(keys), outgrown) * 3 // 2 + _SPARE_ROWS
        rows = (grown(array, room) for array in (keys, values, history))
        return cls(build_table(keys, room=room), *rows, np.array([len(keys)]))  # type: ignore[call-arg]

    def used(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        size = self.size[0]
        return self.keys[:size], self.values[:size], self.history[:size]


def quantised(keys: np.ndarray, values: np.ndarray, worth: np.ndarray, limit: int) -> tuple[Entries, float]:
    """The `limit` rows of most worth, as bytes, and the weight that 1 stands for."""
    scale = max(float(values.max()), -float(values.min()), 1e-3) / _LARGEST_STORED
    kept = np.flatnonzero(worth > 0)
    if len(kept) > limit:
        kept = np.sort(np.argpartition(-worth, limit)[:limit])
    return make_entries(keys[kept], np.rint(values[kept] / scale).astype(np.int8)), scale
