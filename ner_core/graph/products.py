"""Products with the 0/1 incidence matrix, where the solver spends its time. SciPy's take twice as long."""

import numpy as np
from scipy import sparse

from ner_core.compiled import hot_kernel

LANES = 4  # classes summed at a time; a matrix of scores is a whole number of these wide


def sum_rows(incidence: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """G W: for each mention, the sum of its columns' weights."""
    sums = np.empty((incidence.shape[0], weights.shape[1]), weights.dtype)
    _gather(incidence.indptr.astype(np.uint64), _columns(incidence), weights, sums)
    return sums


def sum_columns(incidence: sparse.csr_array, scores: np.ndarray) -> np.ndarray:
    """Gᵀ Y. A column may have millions of mentions, so it is summed in double precision."""
    sums = np.zeros((incidence.shape[1], scores.shape[1]))
    _scatter(incidence.indptr.astype(np.uint64), _columns(incidence), scores, sums)
    return sums.astype(scores.dtype)


def _columns(incidence: sparse.csr_array) -> np.ndarray:
    # Unsigned, so that numba does not test each for a negative index.
    return incidence.indices.astype(np.int32, copy=False).view(np.uint32)


@hot_kernel
def _gather(offsets: np.ndarray, columns: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        for lane in range(0, sums.shape[1], LANES):
            a = b = c = d = np.float32(0)
            for entry in range(offsets[row], offsets[row + 1]):
                four = weights[columns[entry], lane:]
                a, b, c, d = a + four[0], b + four[1], c + four[2], d + four[3]
            sums[row, lane], sums[row, lane + 1], sums[row, lane + 2], sums[row, lane + 3] = a, b, c, d


@hot_kernel
def _scatter(offsets: np.ndarray, columns: np.ndarray, scores: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(scores)):
        for lane in range(0, sums.shape[1], LANES):
            a, b, c, d = (
                scores[row, lane],
                scores[row, lane + 1],
                scores[row, lane + 2],
                scores[row, lane + 3],
            )
            for entry in range(offsets[row], offsets[row + 1]):
                four = sums[columns[entry], lane:]
                four[0], four[1], four[2], four[3] = four[0] + a, four[1] + b, four[2] + c, four[3] + d
