"""One labelled corpus as a graph in memory, on which seeds are drawn and the other names are scored."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.corpora import LabelledDocument, Span
from ner_core.corpora.scoring import Counts
from ner_core.graph.arrays import positions
from ner_core.graph.in_memory import build_lexicon, in_batches, link_mentions
from ner_core.graph.mentions import document_keys, find_mentions, locate, untyped
from ner_core.graph.passage import Passage
from ner_core.graph.phrases import count_phrase_contexts
from ner_core.graph.seeds import KnownNames, Seeds, document_seeds
from ner_core.graph.settings import UNLABELLED, Settings
from ner_core.graph.tables import NODES
from ner_core.graph.typer import Labelled, fit, label_documents, of_documents, with_documents
from ner_core.tagging.labelled import Spans

Place = tuple[int, int, int]  # a document's key, a start and an end
Finder = Callable[[Sequence[LabelledDocument]], Spans]


class Draw(NamedTuple):
    """`share` of the documents, or of the mentions, are seeds. Draws of one `number` are nested."""

    share: float
    number: int = 0
    by: str = "document"


class Trials:
    """`source` is one of SPAN_SOURCES; "tagger" needs `tagger`. `unlabelled` texts use the dictionary."""

    def __init__(
        self,
        documents: Sequence[LabelledDocument],
        source: str,
        unlabelled: Sequence[str] = (),
        tagger: Finder | None = None,
    ) -> None:
        self.documents = list({document.text: document for document in documents}.values())
        self.source, self._tagger, self._unlabelled = source, tagger, in_batches(unlabelled)
        self._seeds = document_seeds(self.documents, "the labelled documents")
        self._texts = pa.array([document.text for document in self.documents], pa.large_string())
        self._keys = document_keys(self._texts)
        self.gold = {
            (key, span.start, span.end): span.type
            for key, document in zip(self._keys.tolist(), self.documents, strict=True)
            for span in document.entities
        }
        self.lexicon = build_lexicon([self._texts, *self._unlabelled])
        self._spans = self._find(self.documents)
        found = [
            find_mentions(passage, pa.nulls(len(passage.texts)), spans) for passage, spans in self._passages()
        ]
        mentions = pa.Table.from_batches(found)
        self.edges, self.mentions = link_mentions(mentions), mentions.select(NODES.names)
        self._places = _places(pa.table(found[0]))

    def span_counts(self) -> Counts:
        """The candidates against the labelled names, whatever their types."""
        counts = Counts()
        counts.compare(set(self._places), set(self.gold))
        return counts

    def seed_documents(self, draw: Draw) -> list[int]:
        """The share, and as many more as it takes to have two types."""
        order = np.random.default_rng(draw.number).permutation(len(self.documents)).tolist()
        count = round(draw.share * len(order))
        while len({span.type for row in order[:count] for span in self.documents[row].entities}) < 2:
            count += 1
        return order[:count]

    def solve(self, draw: Draw, settings: Settings, *, shuffled: bool = False) -> pa.Table:
        """TYPED, with the types that `score` expects. `shuffled` deals the seeds' labels out at random."""
        mentions, labels = self._label(draw, settings)
        if shuffled:
            labels[labels != UNLABELLED] = np.random.default_rng(0).permutation(labels[labels != UNLABELLED])
        labelled = Labelled(mentions, labels)
        return fit(labelled, self.edges, self._seeds, settings, KnownNames(), lambda: self._contexts).typed

    def look_up(self, draw: Draw, settings: Settings) -> pa.Table:
        """The baseline: the type that the seeds most often give a name, or else their commonest type."""
        mentions, labels = self._label(draw, settings)
        name = positions(mentions["name"], mentions["name"].combine_chunks())
        typed = (labels != UNLABELLED) & (labels < len(self._seeds.types))
        votes = np.zeros((len(name), len(self._seeds.types)))
        np.add.at(votes, (name[typed], labels[typed]), 1)
        best = (votes + votes.sum(axis=0) / (votes.sum() + 1)).argmax(axis=1)
        return mentions.select(["doc", "start", "end"]).append_column("type", [best[name]])

    def score(self, draw: Draw, typed: pa.Table) -> dict[str, Counts]:
        """Exact spans of each type, outside the seeds."""
        return {
            kind: Counts(sum(self.gold.get(place) == kind for place in found), len(found), gold)
            for kind, found, gold in self._by_type(draw, typed)
        }

    def spans(self, typed: pa.Table, documents: Sequence[LabelledDocument]) -> list[list[Span]]:
        """The names that `solve` gave to each of these documents."""
        typed, rows = of_documents(typed, document_keys(pa.array([each.text for each in documents])))
        spans: list[list[Span]] = [[] for _ in documents]
        for row, name in zip(rows, typed.to_pylist(), strict=True):
            spans[row].append(
                Span(name["start"], name["end"], self._seeds.types[name["type"]], score=name["score"])
            )
        return spans

    def _by_type(self, draw: Draw, typed: pa.Table) -> list[tuple[str, set[Place], int]]:
        by_document = draw.by == "document"
        keys = np.delete(self._keys, self.seed_documents(draw)) if by_document else self._keys
        seeds = set() if by_document else {self._places[row] for row in self._seed_mentions(draw)}
        tested = set(keys.tolist())
        gold = Counter(kind for place, kind in self.gold.items() if place[0] in tested and place not in seeds)
        typed = typed.filter(np.isin(typed["doc"], keys))
        return [
            (kind, set(_places(typed.filter(typed["type"].to_numpy() == label))) - seeds, gold[kind])
            for label, kind in enumerate(self._seeds.types)
        ]

    def _seed_mentions(self, draw: Draw) -> np.ndarray:
        """The share, and as many more as it takes to have two types."""
        order = np.random.default_rng(draw.number).permutation(len(self._places))
        types: set[str | None] = set()
        enough = 0
        while enough < len(order) and len(types - {None}) < 2:
            types.add(self.gold.get(self._places[order[enough]]))
            enough += 1
        return order[: max(round(draw.share * len(order)), enough)]

    def _label(self, draw: Draw, settings: Settings) -> Labelled:
        types = self._seeds.types
        if draw.by == "document":
            chosen = [self.documents[row] for row in self.seed_documents(draw)]
            passage = Passage(pa.array([document.text for document in chosen]), self.lexicon)
            spans = self._find(chosen) if self._tagger else None
            seeded = label_documents(Seeds("the draw", types, chosen), passage, self.source, spans, settings)
            return with_documents(seeded, passage, self.mentions)
        wrong = len(types) if settings.full and self.source != "gold" else UNLABELLED
        labels = np.full(len(self.mentions), UNLABELLED)
        for row in self._seed_mentions(draw):
            kind = self.gold.get(self._places[row])
            labels[row] = wrong if kind is None else types.index(kind)
        return Labelled(self.mentions, labels)

    def _find(self, documents: Sequence[LabelledDocument]) -> Spans | None:
        if self._tagger:
            return self._tagger(documents)
        return untyped(Spans.of(documents)) if self.source == "gold" else None

    def _passages(self) -> Iterator[tuple[Passage, Spans | None]]:
        yield Passage(self._texts, self.lexicon), self._spans
        yield from ((Passage(texts, self.lexicon), None) for texts in self._unlabelled)

    @functools.cached_property
    def _contexts(self) -> pa.Table:
        return pa.Table.from_batches(
            count_phrase_contexts(passage, *locate(passage, spans)[:2]) for passage, spans in self._passages()
        )


def macro_f1(by_type: dict[str, Counts]) -> float:
    return float(np.mean([counts.f1 for counts in by_type.values()]))


def _places(mentions: pa.Table) -> list[Place]:
    return list(zip(*(mentions[name].to_numpy().tolist() for name in ("doc", "start", "end")), strict=True))
