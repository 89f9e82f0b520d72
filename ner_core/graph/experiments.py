"""The slides' two experiments, the share of seeds and the number of clusters, and a third: more text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ner_core.corpora import LabelledDocument
from ner_core.graph.settings import PRESETS
from ner_core.graph.trials import Draw, Trials

MACRO = "macro"
FULL, NOCLUS, CLUS, LOOKUP, SHUFFLED = (
    "full",
    "slides NOCLUS",
    "slides CLUS",
    "name lookup",
    "shuffled labels",
)


@dataclass(frozen=True)
class Grid:
    """What varies. The curves use `spans` and `seeds_by`; all four pairs are compared at `usual_share`."""

    draws: int = 5
    shares: Sequence[float] = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
    usual_share: float = 0.2
    curve_clusters: Sequence[int] = (10, 100)
    clusters: Sequence[int] = (10, 50, 100, 200)
    text_shares: Sequence[float] = (0, 1 / 16, 1 / 4, 1)
    spans: str = "gold"
    seeds_by: str = "document"


class Result(NamedTuple):
    """Means over the draws, for one type or for MACRO. `tokens` counts labelled and unlabelled text."""

    experiment: str
    method: str
    clusters: int
    spans: str
    seeds_by: str
    share: float
    tokens: int
    type: str
    precision: float
    recall: float
    f1: float
    f1_sd: float


def run_experiments(
    documents: Sequence[LabelledDocument], unlabelled: Sequence[str] = (), grid: Grid | None = None
) -> Iterator[Result]:
    """Results as they are measured. Without `unlabelled` texts the third experiment is left out."""
    grid = grid or Grid()
    corpora = {spans: _Measurer(Trials(documents, spans), grid.draws) for spans in ("gold", "dictionary")}
    usual, measure = Draw(grid.usual_share, by=grid.seeds_by), corpora[grid.spans]
    for share in grid.shares:
        yield from measure.all_methods("seeds", usual._replace(share=share), grid.curve_clusters)
    yield from measure.all_methods("clusters", usual, grid.clusters)
    for spans, by in product(corpora, ("document", "mention")):
        yield from corpora[spans].all_methods("protocols", usual._replace(by=by), grid.curve_clusters[:1])
    order = np.random.default_rng(0).permutation(len(unlabelled))
    for share in grid.text_shares if len(unlabelled) else ():
        if texts := [unlabelled[row] for row in order[: round(share * len(order))]]:
            measure = _Measurer(Trials(documents, grid.spans, texts), grid.draws)
        yield from measure.all_methods("text", usual, grid.curve_clusters[:1])


class _Measurer:
    """Remembers its scores, since the experiments share points."""

    def __init__(self, trials: Trials, draws: int) -> None:
        self._trials, self._draws = trials, draws
        self._scores: dict[tuple[str, int, Draw], dict[str, np.ndarray]] = {}

    def all_methods(self, experiment: str, draw: Draw, clusters: Sequence[int]) -> Iterator[Result]:
        methods = [(FULL, 0), (NOCLUS, 0), *((CLUS, count) for count in clusters), (LOOKUP, 0), (SHUFFLED, 0)]
        for method, count in methods:
            runs = [self._score(method, count, draw._replace(number=number)) for number in range(self._draws)]
            point = (
                experiment,
                method,
                count,
                self._trials.source,
                draw.by,
                draw.share,
                self._trials.lexicon.tokens,
            )
            for kind in runs[0]:
                scores = np.array([run[kind] for run in runs])
                precision, recall, f1 = scores.mean(axis=0).round(4).tolist()
                yield Result(*point, kind, precision, recall, f1, round(float(scores[:, 2].std()), 4))

    def _score(self, method: str, clusters: int, draw: Draw) -> dict[str, np.ndarray]:
        if (method, clusters, draw) not in self._scores:
            settings = replace(PRESETS["slides" if method in (NOCLUS, CLUS) else "full"], clusters=clusters)
            if method == LOOKUP:
                typed = self._trials.look_up(draw, settings)
            else:
                typed = self._trials.solve(draw, settings, shuffled=method == SHUFFLED)
            counts = self._trials.score(draw, typed)
            scores = {kind: np.array([each.precision, each.recall, each.f1]) for kind, each in counts.items()}
            self._scores[method, clusters, draw] = scores | {MACRO: np.mean(list(scores.values()), axis=0)}
        return self._scores[method, clusters, draw]
