"""The ranker: a network with one hidden layer that scores each candidate against linking nothing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel
from ner_core.linking.knowledge_base import RANKER_FORMAT
from ner_core.store import read_arrays, write_arrays

BLOCK = 64  # rows scored at a time, so that their features stay in the nearest cache
STEP = 4  # features added in one pass over a block; their number is a multiple of it


class Ranker(NamedTuple):
    hidden: np.ndarray  # float32 (units, features)
    bias: np.ndarray  # float32 (units,)
    output: np.ndarray  # float32 (units + 1,), the last being its bias


def read_ranker(path: str | Path) -> Ranker:
    return Ranker(**read_arrays(path, RANKER_FORMAT).arrays)


def write_ranker(path: str | Path, ranker: Ranker, manifest: Mapping[str, Any]) -> None:
    write_arrays(path, RANKER_FORMAT, manifest, ranker._asdict())


@hot_kernel
def score_block(ranker: Ranker, features: np.ndarray, sums: np.ndarray, logits: np.ndarray) -> None:
    """The log-odds against no link of BLOCK rows. features: float32 (features, BLOCK)."""
    # Not BLAS: its rounding depends on a row's place in the matrix, and so would a document's links.
    units, width = ranker.hidden.shape
    for row in range(BLOCK):
        logits[row] = ranker.output[units]
    for unit in range(units):
        w, bias, weight = ranker.hidden[unit], ranker.bias[unit], ranker.output[unit]
        for row in range(BLOCK):
            sums[row] = bias
        for f in range(0, width, STEP):
            w0, w1, w2, w3 = w[f], w[f + 1], w[f + 2], w[f + 3]
            x0, x1, x2, x3 = features[f], features[f + 1], features[f + 2], features[f + 3]
            for row in range(BLOCK):
                sums[row] += (w0 * x0[row] + w1 * x1[row]) + (w2 * x2[row] + w3 * x3[row])
        for row in range(BLOCK):
            logits[row] += weight * max(sums[row], np.float32(0))
