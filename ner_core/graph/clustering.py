"""Multi-view NMF of the relation phrases (Liu et al. 2013), the term L of the objective.

    L = Σ_v β_v ‖F_v − U_v V_vᵀ‖² + α ‖U_v H_v − U*‖²,   Σ_v exp(−β_v) = 1

Every V_v is kept at unit column sums, so H_v = I between steps. The first two views are the phrases' class
scores, which go negative: hence the split of F into its positive and negative parts.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

View: TypeAlias = np.ndarray | sparse.csr_array

ROUNDS = 3
FLOOR = 1e-12


class Clustering:
    """l phrases in K clusters. `members[v]` is U_v (l × K), `profiles[v]` is V_v (d_v × K)."""

    def __init__(self, views: Sequence[View], clusters: int, mass: float, alpha: float) -> None:
        random = np.random.default_rng(0)
        # One start for every view, so that cluster k means the same in each.
        start = random.uniform(0.1, 1, (views[0].shape[0], clusters))
        profiles = [random.uniform(0.1, 1, (view.shape[1], clusters)) for view in views]
        self.alpha = alpha
        self.consensus = start * (mass / start.sum())
        self.members = [self.consensus.copy() for _ in views]
        self.profiles = [profile / np.maximum(profile.sum(axis=0), FLOOR) for profile in profiles]
        self.weights = np.full(len(views), np.log(len(views)))

    def update(self, views: Sequence[View]) -> None:
        for index, view in enumerate(views):
            self._factorise(index, view)
        self.consensus = np.mean(self.members, axis=0)
        errors = self._errors(views)
        self.weights = -np.log(errors / errors.sum())

    def objective(self, views: Sequence[View]) -> float:
        disagreement = sum(((members - self.consensus) ** 2).sum() for members in self.members)
        return float(self.weights @ self._errors(views) + self.alpha * disagreement)

    def approximation(self, index: int) -> np.ndarray:
        return self.members[index] @ self.profiles[index].T

    def _factorise(self, index: int, view: View) -> None:
        """Multiplicative steps: the gradient's negative part over its positive part."""
        u, v, beta = self.members[index], self.profiles[index], self.weights[index]
        alpha, pull = self.alpha, self.alpha * self.consensus
        signed = isinstance(view, np.ndarray)
        positive = np.maximum(view, 0) if signed else view
        negative = positive - view
        for _ in range(ROUNDS):
            down = u @ (beta * v.T @ v + alpha * np.eye(u.shape[1]))
            u = _step(u, positive @ (beta * v) + pull, down + negative @ (beta * v) if signed else down)
            gram = u.T @ u
            up = beta * (positive.T @ u) + np.einsum("lk,lk->k", u, pull)
            down = v @ (beta * gram) + alpha * gram.diagonal()
            v = _step(v, up, down + beta * (negative.T @ u) if signed else down)
            sums = np.maximum(v.sum(axis=0), FLOOR)
            u *= sums
            v /= sums
        self.members[index], self.profiles[index] = u, v

    def _errors(self, views: Sequence[View]) -> np.ndarray:
        """δ_v, without forming U Vᵀ for a sparse view."""
        errors = [
            (view * view).sum() - 2 * np.vdot(u, view @ v) + ((u.T @ u) * (v.T @ v)).sum()
            for view, u, v in zip(views, self.members, self.profiles, strict=True)
        ]
        return np.maximum(errors, FLOOR)


def _step(factor: np.ndarray, up: np.ndarray, down: np.ndarray) -> np.ndarray:
    """factor ∘ up / down. It overwrites the last two."""
    up *= factor
    up /= np.maximum(down, FLOOR, out=down)
    return up
