"""Platt's scaling, so that 0.8 is right eight times in ten.

It also weighs how sure the model is of the document's other names: in a hard text, sure names err more too.
"""

from collections.abc import Sequence

import numpy as np

_EDGE = 1e-5
_PULL_TO_IDENTITY = 2.0  # keeps the fit sane on a handful of names
_USUAL_SCORE, _USUAL_NAMES = 0.85, 16  # added to every document, so that a short one counts as usual
UNCALIBRATED = (1.0, 0.0, 0.0)


def calibrated(scores: np.ndarray, doc: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """`doc` numbers each score's document. `weights` are for its logit, its document's, and a constant."""
    own, shared = _evidence(scores, doc)
    return (1 / (1 + np.exp(-(weights[0] * own + weights[1] * shared + weights[2])))).astype(np.float32)


def fit_calibration(scores: np.ndarray, doc: np.ndarray, right: np.ndarray) -> list[float]:
    """The weights that best predict which of these names are right."""
    from scipy.optimize import minimize

    evidence = np.stack([*_evidence(scores, doc), np.ones(len(scores))], axis=1)
    signs = np.where(right, 1.0, -1.0)

    def loss(weights: np.ndarray) -> float:
        pull = _PULL_TO_IDENTITY * ((weights - UNCALIBRATED) ** 2).sum()
        return float(np.logaddexp(0, -signs * (evidence @ weights)).sum() + pull)

    fitted = minimize(loss, UNCALIBRATED, bounds=[(0.05, 5), (0, 2), (-10, 10)])
    return [round(float(weight), 3) for weight in fitted.x]


def _evidence(scores: np.ndarray, doc: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    means = (np.bincount(doc, scores) + _USUAL_SCORE * _USUAL_NAMES) / (np.bincount(doc) + _USUAL_NAMES)
    return _logits(scores), (_logits(means) - _logits(np.array(_USUAL_SCORE))).take(doc)


def _logits(scores: np.ndarray) -> np.ndarray:
    clipped = np.clip(scores.astype(np.float64), _EDGE, 1 - _EDGE)
    return np.log(clipped / (1 - clipped))
