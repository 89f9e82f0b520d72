"""Seeds and a graph in; a type and a probability for every mention out."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.corpora.scoring import Counts
from ner_core.errors import DataError, UsageError
from ner_core.graph.arrays import Index, expand, owners, positions
from ner_core.graph.matrices import Columns, build_matrices, incidence_matrix, incident_values, phrase_views
from ner_core.graph.mentions import document_keys, find_mentions, locate, untyped
from ner_core.graph.passage import Passage
from ner_core.graph.seeds import KnownNames, Seeds
from ner_core.graph.settings import MAX_CLUSTER_CELLS, UNLABELLED, Settings
from ner_core.graph.solver import solve
from ner_core.graph.tables import NODES, TYPED
from ner_core.tagging.labelled import Spans

# A probability is softmax(sharpness · Y). These were the best calibrated on held-out documents.
SHARPNESS, SLIDES_SHARPNESS = 5.0, 1.0


class Labelled(NamedTuple):
    """Mentions, each with a class or UNLABELLED. The class after the last type is None: not a name."""

    mentions: pa.Table
    labels: np.ndarray


@dataclass(frozen=True)
class Typer:
    """The solved weights, which also type a mention that was not in the solve: by Θ, without its edges."""

    types: tuple[str, ...]
    columns: Columns
    weights: np.ndarray
    known: KnownNames
    full: bool

    def type_new(self, mentions: pa.Table) -> pa.Table:
        numbers = list(map(Index.positions, self._indexes, incident_values(mentions, full=self.full)))
        scores = incidence_matrix(mentions, self.columns, numbers) @ self.weights
        return self.decide(Labelled(mentions, self.known.labels(mentions)), scores)

    def decide(self, labelled: Labelled, scores: np.ndarray) -> pa.Table:
        """TYPED. Seeds keep their labels. A mention of the None class, or with no score, is dropped."""
        mentions, labels = labelled
        seeded = labels != UNLABELLED
        best = np.where(seeded, labels, scores.argmax(axis=1))
        probability = np.where(seeded, 1, self._probabilities(scores).max(axis=1))
        kept = np.flatnonzero((best < len(self.types)) & (seeded | scores.any(axis=1)))
        places = mentions.select(["doc", "start", "end"]).take(kept).columns
        return pa.table([*places, best[kept], probability[kept]], schema=TYPED)

    @functools.cached_property
    def _indexes(self) -> list[Index]:
        return [Index(keys) for keys in self.columns]

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        if not self.full:  # without the seed mask a row shrinks with its distance from the seeds
            scores = scores / np.maximum(
                np.abs(scores).sum(axis=1, keepdims=True), np.finfo(scores.dtype).tiny
            )
        sharpness = SHARPNESS if self.full else SLIDES_SHARPNESS
        odds = np.exp(sharpness * (scores - scores.max(axis=1, keepdims=True)))
        return odds / odds.sum(axis=1, keepdims=True)


class Fitted(NamedTuple):
    typer: Typer
    typed: pa.Table  # in text order
    objective: list[float]


def of_documents(typed: pa.Table, documents: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    """The rows of these documents, and each row's position in `documents`. `typed` is in text order."""
    keys = typed["doc"].to_numpy()
    rows, offsets = expand(np.searchsorted(keys, documents), np.searchsorted(keys, documents, "right"))
    return typed.take(rows), owners(offsets)


def in_text_order(typed: pa.Table) -> pa.Table:
    """Sorted by document and place. Copies of one text may bring overlapping spans: the first stays."""
    typed = typed.sort_by([("doc", "ascending"), ("start", "ascending"), ("end", "descending")])
    doc = np.cumsum(np.diff(typed["doc"].to_numpy(), prepend=-1) != 0) << 32
    reached = np.maximum.accumulate(doc | typed["end"].to_numpy())
    return typed.filter(doc | typed["start"].to_numpy() >= np.append(0, reached)[:-1])


def span_counts(seeds: Seeds, passage: Passage, spans: Spans | None) -> Counts:
    """How well these spans, or else the dictionary's, find the names of the seed documents."""

    def places(side: Spans | None) -> set[object]:
        return set(zip(*locate(passage, side)[:2], strict=True))

    counts = Counts()
    counts.compare(places(spans), places(Spans.of(seeds.documents)))
    return counts


def label_documents(
    seeds: Seeds, passage: Passage, source: str, spans: Spans | None, settings: Settings
) -> Labelled:
    """The labelled names of the seed documents and, in `full`, the wrong candidates there as None.

    `source` is one of SPAN_SOURCES, and `spans` are the tagger's. A name that is also a candidate has two
    rows. The candidate's comes first and is the one used, since it looks like those of the corpus.
    """
    labelled, ids = Spans.of(seeds.documents), pa.nulls(len(seeds.documents), pa.string())
    gold = pa.table(find_mentions(passage, ids, untyped(labelled))).select(NODES.names)
    if not len(gold):
        raise DataError(f"The seeds in {seeds.origin} match nothing: they hold no labelled Russian text.")
    classes = np.array([seeds.types.index(name) for name in labelled.types])[passage.locate(labelled).type]
    if source == "gold":
        return Labelled(gold, classes)
    candidates = pa.table(find_mentions(passage, ids, spans)).select(NODES.names)
    match = positions(candidates["mention"], gold["mention"].combine_chunks())
    kept = (match >= 0) | settings.full
    labels = np.append(np.append(classes, len(seeds.types))[match[kept]], classes)
    return Labelled(pa.concat_tables([candidates.filter(kept), gold]), labels)


def with_documents(seeded: Labelled, passage: Passage, corpus: pa.Table) -> Labelled:
    """The seed documents' mentions, and those of every other document of the corpus."""
    others = corpus.select(NODES.names).filter(positions(corpus["doc"], document_keys(passage.texts)) < 0)
    labels = np.append(seeded.labels, np.full(len(others), UNLABELLED))
    return Labelled(pa.concat_tables([seeded.mentions, others.cast(seeded.mentions.schema)]), labels)


def fit(
    labelled: Labelled,
    edges: pa.Table,
    seeds: Seeds,
    settings: Settings,
    known: KnownNames,
    contexts: Callable[[], pa.Table],
) -> Fitted:
    """The result does not depend on the order of any table's rows. Only CLUS asks for the `contexts`."""
    _, rows = np.unique(labelled.mentions["mention"].to_numpy(), return_index=True)
    mentions, labels = labelled = Labelled(labelled.mentions.take(rows), labelled.labels[rows])
    _require_two_classes(labels, seeds)
    graph = build_matrices(mentions, edges, full=settings.full)
    views = phrase_views(graph.columns.phrases, contexts()) if settings.clusters else ()
    _require_room(settings.clusters, max((max(view.shape) for view in views), default=0))
    solution = solve(graph, labels, max(len(seeds.types), labels.max() + 1), settings, views)
    typer = Typer(seeds.types, graph.columns, solution.weights, known, settings.full)
    return Fitted(typer, in_text_order(typer.decide(labelled, solution.scores)), solution.objective)


def _require_room(clusters: int, rows: int) -> None:
    if clusters * rows > MAX_CLUSTER_CELLS:
        raise UsageError(
            f"{clusters} clusters of {rows:,} phrases or nearby words would take too much memory. "
            f"Give --clusters {MAX_CLUSTER_CELLS // rows} or fewer, or a lower --max-mentions."
        )


def _require_two_classes(labels: np.ndarray, seeds: Seeds) -> None:
    matched = [seeds.types[label] for label in np.unique(labels) if 0 <= label < len(seeds.types)]
    if not matched:
        raise DataError(
            f"The seeds in {seeds.origin} match nothing: none of their names is among those found in the "
            "input's Russian text. build_dictionary lists the names that it has."
        )
    if len(matched) == 1:
        raise DataError(
            f"The seeds in {seeds.origin} match names of only one class, {matched[0]}. "
            "Add names of another type that occur in the input."
        )
