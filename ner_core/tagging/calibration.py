"""Platt's scaling: a line through a score's logit, so that 0.8 is right eight times in ten."""

from collections.abc import Sequence

import numpy as np

_EDGE = 1e-5
_PULL_TO_IDENTITY = 2.0  # keeps the fit sane on a handful of names


def calibrated(scores: np.ndarray, line: Sequence[float]) -> np.ndarray:
    return (1 / (1 + np.exp(-(line[0] * _logits(scores) + line[1])))).astype(np.float32)


def fit_calibration(scores: np.ndarray, right: np.ndarray) -> list[float]:
    """The slope and intercept that best predict which of these names are right."""
    from scipy.optimize import minimize

    logits, signs = _logits(scores), np.where(right, 1.0, -1.0)

    def loss(line: np.ndarray) -> float:
        pull = _PULL_TO_IDENTITY * ((line[0] - 1) ** 2 + line[1] ** 2)
        return float(np.logaddexp(0, -signs * (line[0] * logits + line[1])).sum() + pull)

    return [round(float(x), 3) for x in minimize(loss, [1.0, 0.0], bounds=[(0.05, 5), (-10, 10)]).x]


def _logits(scores: np.ndarray) -> np.ndarray:
    clipped = np.clip(scores.astype(np.float64), _EDGE, 1 - _EDGE)
    return np.log(clipped / (1 - clipped))
