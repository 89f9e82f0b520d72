"""Minimises the objective of docs/few-labels.md, with phrase clustering (CLUS) or without (NOCLUS).

The slides update Y, C, P_L and P_R in turn. For fixed clusters the objective is a convex quadratic in all of
them, so we take conjugate-gradient steps instead: the same optimum, and never uphill, but block updates
stall when unlabelled mentions outnumber the seeds a thousandfold.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ner_core.graph.clustering import FLOOR, Clustering, View
from ner_core.graph.matrices import REAL, Graph
from ner_core.graph.products import LANES, sum_columns, sum_rows
from ner_core.graph.settings import UNLABELLED, Settings

TOLERANCE = 1e-4
MAX_STEPS = 300
MAX_SWEEPS = 30
STEPS_A_SWEEP = 5
_TINY = 1e-30


class Solution(NamedTuple):
    scores: np.ndarray  # Y, m × T
    weights: np.ndarray  # C, P_L, P_R and the X_f, one row for each column of the incidence matrix
    objective: list[float]  # after each step of NOCLUS, or each sweep of CLUS


def solve(
    graph: Graph, labels: np.ndarray, classes: int, settings: Settings, phrase_views: Sequence[View] = ()
) -> Solution:
    """`labels` has a class or UNLABELLED for each mention. CLUS needs the context and string views."""
    # The spare columns have no seeds, so they stay zero.
    quadratic = _Quadratic(graph, labels, -(-classes // LANES) * LANES, settings)
    objective = quadratic.descend(MAX_STEPS)
    if settings.clusters and len(graph.columns.phrases):
        objective = _descend_with_clusters(quadratic, graph, classes, settings, phrase_views)
    return Solution(quadratic.scores()[:, :classes], quadratic.weights[:, :classes], objective)


def _descend_with_clusters(
    quadratic: "_Quadratic", graph: Graph, classes: int, settings: Settings, phrase_views: Sequence[View]
) -> list[float]:
    sides = graph.columns.blocks[1:3]
    # Slices of the weights, so they follow the descent.
    signatures = [quadratic.weights[side, :classes] for side in sides]
    mass = max(float(np.mean([np.maximum(scores, 0).sum() for scores in signatures])), FLOOR)
    views = [*signatures, *(view * (mass / max(view.sum(), FLOOR)) for view in phrase_views)]
    clustering = Clustering(views, settings.clusters, mass, settings.consensus)
    objective = [quadratic.omega() + clustering.objective(views)]
    for _ in range(MAX_SWEEPS):
        for index, side in enumerate(sides):
            quadratic.pull_towards(side, clustering.approximation(index), clustering.weights[index])
        quadratic.descend(STEPS_A_SWEEP)
        clustering.update(views)
        objective.append(quadratic.omega() + clustering.objective(views))
        if objective[-2] - objective[-1] < TOLERANCE * objective[-1]:
            break
    return objective


def unlabelled_weight(settings: Settings, seeded: np.ndarray) -> float:
    """ε. In `full` the unlabelled mentions together weigh as much as the seeds, however many they are.

    At ε = 1 their smoothness term grows with the corpus, and presses every feature's score towards zero.
    """
    return float(seeded.mean()) if settings.full else 1.0


class _Quadratic:
    """Ω, plus a pull of the phrases' scores towards their clusters.

    The unknown is [Z; W] with Θ = G W and Y = Z + share · Θ, where share · Θ is what Y takes from Θ when
    there is no mention graph. Z and W are then nearly independent, so a diagonal preconditioner works.
    """

    def __init__(self, graph: Graph, labels: np.ndarray, classes: int, settings: Settings) -> None:
        self._incidence = graph.incidence
        self._mentions, columns = graph.incidence.shape
        seeded = labels != UNLABELLED
        epsilon = unlabelled_weight(settings, seeded)
        held = (settings.seed_weight * (seeded if settings.full else np.ones(len(labels)))).astype(REAL)
        fit = np.where(seeded, 1, epsilon).astype(REAL)
        share = fit / (fit + held)
        smoothing = (epsilon * settings.smoothness * graph.laplacian).astype(REAL)
        self._stiffness = (sparse.diags_array(held) + smoothing).tocsr()
        # Whole rows, since numpy is slow to broadcast over a few columns.
        self._fit, self._share = (column[:, None].repeat(classes, axis=1) for column in (fit, share))
        self._ridge = _ridge(graph, settings).astype(REAL)
        self._pull = np.zeros((columns, 1), REAL)
        self._pulled_to = np.zeros((columns, classes), REAL)

        seeds = (labels[:, None] == np.arange(classes)) * REAL(settings.seed_weight)
        self._seed_force = np.vstack([seeds, sum_columns(self._incidence, self._share * seeds)])
        self._constant = settings.seed_weight * float(seeded.sum())
        curvature = self._incidence.T @ (share * held + share**2 * smoothing.diagonal())
        self._diagonal = np.append(fit + self._stiffness.diagonal(), curvature + self._ridge.diagonal())
        self._point = np.zeros_like(self._seed_force)
        self.weights = self._point[self._mentions :]

    def scores(self) -> np.ndarray:
        return self._point[: self._mentions] + self._share * sum_rows(self._incidence, self.weights)

    def omega(self) -> float:
        return self._constant + _dot(self._point, self._omega_times(self._point) - 2 * self._seed_force)

    def pull_towards(self, rows: slice, target: np.ndarray, strength: float) -> None:
        self._pull[rows], self._pulled_to[rows, : target.shape[1]] = strength, target

    def descend(self, steps: int) -> list[float]:
        """Preconditioned conjugate gradients, a run for each class. Returns Ω at each step, if unpulled."""
        tail = slice(self._mentions, None)
        diagonal = self._diagonal[:, None].repeat(self._point.shape[1], axis=1)
        diagonal[tail] += self._pull
        residual = self._seed_force - self._omega_times(self._point)
        objective = [self._constant - _dot(self._point, residual + self._seed_force)]
        residual[tail] += self._pull * (self._pulled_to - self.weights)
        direction = residual / diagonal
        slope = _dot_by_class(residual, direction)
        for _ in range(steps):
            change = self._omega_times(direction)
            change[tail] += self._pull * direction[tail]
            length = slope / np.maximum(_dot_by_class(direction, change), _TINY)
            self._point += length.astype(REAL) * direction
            objective.append(objective[-1] - float(length @ slope))
            if objective[-2] - objective[-1] <= TOLERANCE * objective[-1]:
                break
            residual -= length.astype(REAL) * change
            steepest = residual / diagonal
            slope, previous = _dot_by_class(residual, steepest), slope
            direction *= (slope / np.maximum(previous, _TINY)).astype(REAL)
            direction += steepest
        return objective

    def _omega_times(self, point: np.ndarray) -> np.ndarray:
        """Half the Hessian of Ω, times a point."""
        weights = point[self._mentions :]
        theta = sum_rows(self._incidence, weights)
        scores = point[: self._mentions] + self._share * theta
        misfit = self._fit * (scores - theta)
        on_scores = misfit + self._stiffness @ scores
        on_weights = sum_columns(self._incidence, self._share * on_scores - misfit) + self._ridge @ weights
        return np.vstack([on_scores, on_weights])


def _ridge(graph: Graph, settings: Settings) -> sparse.csr_array:
    """R with tr(Wᵀ R W) = Σ_Z (‖C‖² + ‖P_Z‖² − 2 tr(Cᵀ S_Z P_Z)) + Σ_f λ_f ‖X_f‖²."""
    names, phrases, _ = map(len, graph.columns)
    lambdas = np.where(graph.columns.features.to_numpy() < 0, settings.broad_ridge, settings.ridge)
    diagonal = np.append(np.repeat([2.0, 1.0], [names, 2 * phrases]), lambdas)
    pairs = graph.name_phrase.tocoo()
    coupling = sparse.csr_array((pairs.data, (pairs.row, pairs.col + names)), (len(diagonal), len(diagonal)))
    return (sparse.diags_array(diagonal) - coupling - coupling.T).tocsr()


def _dot(a: np.ndarray, b: np.ndarray) -> float:
    return float(_dot_by_class(a, b).sum())


def _dot_by_class(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("it,it->t", a, b, dtype=float)
