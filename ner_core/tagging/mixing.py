"""Iterative parameter mixing (McDonald, Hall and Mann 2010): parts learn apart, then pool their changes.

Unlike the paper, a feature's change is averaged only over the parts that changed it, so rare ones keep up.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ner_core.memory import grown
from ner_core.tagging.weights import Weights


class Rows(NamedTuple):
    """Some rows of `Weights`, or changes to them."""

    keys: np.ndarray
    values: np.ndarray
    history: np.ndarray

    def where(self, chosen: np.ndarray) -> "Rows":
        return Rows(*(column[chosen] for column in self))


def changes(before: Rows, after: Weights) -> Rows:
    """What learning did to weights that started as `before`. It spends `after`."""
    rows = Rows(*after.used())
    rows.values[: len(before.keys)] -= before.values
    rows.history[: len(before.keys)] -= before.history
    return rows.where(np.count_nonzero(rows.values, axis=1) > 0)


def mixed(parts: Sequence[Rows], sum_history: bool) -> Rows:
    """One change for each feature. AdaGrad's history counts every update, so it is summed."""
    keys, counts = np.unique(np.concatenate([part.keys for part in parts]), return_counts=True)
    values, history = np.zeros((2, len(keys), parts[0].values.shape[1]), np.float32)
    for part in parts:
        rows = np.searchsorted(keys, part.keys)
        values[rows] += part.values
        history[rows] += part.history
    share = (1 / counts).astype(np.float32)[:, None]
    return Rows(keys, values * share, history if sum_history else history * share)


def changed(before: Rows, change: Rows) -> Weights:
    """Known features keep their rows, and new ones follow."""
    order = np.argsort(before.keys)
    rows = order[np.searchsorted(before.keys, change.keys, sorter=order).clip(max=len(order) - 1)]
    new = before.keys[rows] != change.keys
    rows[new] = len(order) + np.arange(new.sum())
    keys = np.concatenate([before.keys, change.keys[new]])
    weights = Weights.of(keys, grown(before.values, len(keys)), grown(before.history, len(keys)))
    weights.values[rows] += change.values
    weights.history[rows] += change.history
    return weights
