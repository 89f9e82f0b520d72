"""A log-linear model of a name's case, and of a person's gender, given its neighbours.

No case is labelled. The model is fitted to make the names' own spellings likely, so that the many which
allow one case teach it about the rest.
"""

import numpy as np
from scipy import optimize, sparse

from ner_core.names.morphology import (
    AGREEMENTS,
    CASES,
    CONTEXT_COLUMNS,
    CONTEXT_ROWS,
    CONTEXT_UNITS,
    FEMININE,
    FOR_FEMININE,
    FOR_PLURAL,
    PLURAL,
)

_PENALTY = 0.4
_STEPS = 50
# Where spellings cannot tell two cases apart, as in Газпром or России, the commoner case is meant.
_TIE_BREAK = np.array([1, 1, 0.85, 0.8, 1, 0.95], np.float32)


def fit_context(
    features: np.ndarray, likelihood: np.ndarray, is_person: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """`Morphology.context`, from each phrase's features and (phrases, states) likelihood."""
    count, width = features.shape
    design = sparse.csr_array(
        (np.ones(features.size, np.float32), features.ravel(), np.arange(count + 1) * width),
        (count, CONTEXT_ROWS),
    )
    evidence = (
        (likelihood / likelihood.sum(1, keepdims=True)).astype(np.float32).reshape(count, AGREEMENTS, CASES)
    )
    evidence *= _TIE_BREAK
    # The lexemes' weights already hold how common each gender is, so the model gives only a factor on that.
    shares = evidence.sum(2)
    usual = np.stack([shares[is_person == kind].sum(0) + 1 for kind in (0, 1)])
    usual = (usual / usual.sum(1, keepdims=True))[is_person]
    # Frequent features have far steeper slopes; this scale evens them out.
    scale = 1 / np.sqrt(np.bincount(features.ravel(), minlength=CONTEXT_ROWS) * 0.1 + 1)[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, CONTEXT_COLUMNS) * scale
        value, slopes = _surprise(design @ weights.astype(np.float32), evidence, usual, is_person)
        gradient = design.T @ slopes + _PENALTY * weights
        return value + _PENALTY / 2 * (weights**2).sum(), (gradient * scale).ravel()

    first = (start / CONTEXT_UNITS / scale).ravel()
    best = optimize.minimize(
        loss, first, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "maxcor": 5}
    )
    return (
        np.rint(best.x.reshape(-1, CONTEXT_COLUMNS) * scale * CONTEXT_UNITS).clip(-127, 127).astype(np.int8)
    )


def _surprise(
    logits: np.ndarray, evidence: np.ndarray, usual: np.ndarray, is_person: np.ndarray
) -> tuple[float, np.ndarray]:
    """The negative log-likelihood of the spellings, and its slope in each logit."""
    odds = np.exp(logits.clip(-20, 20))
    cases = odds[:, :CASES] / odds[:, :CASES].sum(1, keepdims=True)
    factors = np.ones(usual.shape, np.float32)
    factors[:, [FEMININE, PLURAL]] = odds[:, [FOR_FEMININE, FOR_PLURAL]] ** is_person[:, None]
    factors /= (factors * usual).sum(1, keepdims=True)
    by_case = np.einsum("pac,pa->pc", evidence, factors) * cases
    by_agreement = np.einsum("pac,pc->pa", evidence, cases) * factors
    total = by_case.sum(1, keepdims=True)
    agreement_slopes = (factors * usual - by_agreement / total)[:, [FEMININE, PLURAL]] * is_person[:, None]
    slopes = np.hstack([cases - by_case / total, agreement_slopes], dtype=np.float32)
    return -np.log(total).sum(dtype=np.float64), slopes
