"""Scores of predicted names against labelled ones."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from ner_core.corpora.document import LabelledDocument, Span, plain_title

CALIBRATION_BINS = 10
# Stands in for tokens where the corpus has none. It is not our tokenizer, so that the measure
# is the same for every system and every release.
PLAIN_TOKEN = re.compile(r"\w+|[^\w\s]")


@dataclass
class Counts:
    right: int = 0
    predicted: int = 0
    gold: int = 0

    def add(self, right: int, predicted: int, gold: int) -> None:
        self.right += right
        self.predicted += predicted
        self.gold += gold

    def compare(self, predicted: set[object], gold: set[object]) -> None:
        self.add(len(predicted & gold), len(predicted), len(gold))

    @property
    def precision(self) -> float:
        return self.right / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.right / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.predicted + self.gold) if self.right else 0.0


@dataclass
class Bin:
    """The predictions whose score falls in one tenth of the range."""

    count: int = 0
    right: int = 0
    score_sum: float = 0.0


@dataclass
class Scores:
    """Counts over a corpus. Shares run from 0 to 1."""

    documents: int = 0
    by_type: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))
    untyped: Counts = field(default_factory=Counts)  # the span is right, whatever its type
    tokens: Counts = field(default_factory=Counts)  # the thesis's: is a token inside any name
    links: Counts = field(default_factory=Counts)  # the span and its entity are both right
    links_on_found: Counts = field(default_factory=Counts)  # the same, among spans found exactly
    normal: Counts = field(default_factory=Counts)  # found spans whose gold gives a normal form
    bins: list[Bin] = field(default_factory=lambda: [Bin() for _ in range(CALIBRATION_BINS)])
    # Each takes another run of the linker, so whoever has one fills them in.
    links_by_frequency: Counts | None = None
    gold_span_links: Counts | None = None
    gold_span_links_by_frequency: Counts | None = None

    @property
    def exact(self) -> Counts:
        """Span and type are both right, over all types: CoNLL's measure."""
        total = Counts()
        for counts in self.by_type.values():
            total.add(counts.right, counts.predicted, counts.gold)
        return total

    @property
    def calibration_error(self) -> float | None:
        """The mean gap between `score` and the share that is right, each bin weighted by size."""
        count = sum(each.count for each in self.bins)
        return sum(abs(each.score_sum - each.right) for each in self.bins) / count if count else None


def score(
    gold: Iterable[LabelledDocument],
    predicted: Iterable[Sequence[Span]],
    types: Collection[str] | None = None,
) -> Scores:
    """Compare each document with the spans predicted for it. Other `types` are dropped from both."""
    scores = Scores()
    for document, spans in zip(gold, predicted, strict=True):
        expected = [span for span in document.entities if types is None or span.type in types]
        found = [span for span in spans if types is None or span.type in types]
        scores.documents += 1
        _count_spans(scores, found, expected)
        _count_tokens(scores.tokens, document, found, expected)
        _count_names(scores, found, expected)
    scores.by_type = dict(sorted(scores.by_type.items()))
    return scores


def _count_spans(scores: Scores, found: list[Span], expected: list[Span]) -> None:
    wanted = {(span.start, span.end, span.type) for span in expected}
    for _, _, kind in wanted:
        scores.by_type[kind].gold += 1
    for key, span in {(span.start, span.end, span.type): span for span in found}.items():
        right = key in wanted
        scores.by_type[span.type].add(right, 1, 0)
        if span.score is not None and 0 <= span.score <= 1:
            tenth = scores.bins[min(int(span.score * CALIBRATION_BINS), CALIBRATION_BINS - 1)]
            tenth.count += 1
            tenth.right += right
            tenth.score_sum += span.score
    scores.untyped.compare(
        {(span.start, span.end) for span in found}, {(span.start, span.end) for span in expected}
    )


def _count_tokens(
    counts: Counts, document: LabelledDocument, found: list[Span], expected: list[Span]
) -> None:
    tokens = document.tokens or [token.span() for token in PLAIN_TOKEN.finditer(document.text)]
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]

    def touched(spans: list[Span]) -> set[object]:
        return {
            token
            for span in spans
            for token in range(bisect_right(ends, span.start), bisect_left(starts, span.end))
        }

    counts.compare(touched(found), touched(expected))


def _count_names(scores: Scores, found: list[Span], expected: list[Span]) -> None:
    """Links and normal forms. Both go by the span alone, since link corpora often have no types."""
    gold_at = {(span.start, span.end): span for span in expected}
    scores.links.gold += sum(map(_is_gold_link, gold_at.values()))
    for place, span in {(span.start, span.end): span for span in found}.items():
        truth = gold_at.get(place)
        linked = span.entity_id is not None  # a prediction has a name even when it is not linked
        right = linked and truth is not None and _same_entity(span, truth)
        scores.links.add(right, linked, 0)
        if truth is not None:
            scores.links_on_found.add(right, linked, _is_gold_link(truth))
            if truth.normal is not None:
                same = span.normal is not None and _letters(span.normal) == _letters(truth.normal)
                scores.normal.add(same, span.normal is not None, 1)


def _is_gold_link(span: Span) -> bool:
    return span.entity_id is not None or span.entity_name is not None


def _same_entity(span: Span, truth: Span) -> bool:
    """The id or the name matches: few Wikipedia titles have a known Wikidata id."""
    if span.entity_id == truth.entity_id:
        return True
    if span.entity_name is None or truth.entity_name is None:
        return False
    return plain_title(span.entity_name) == plain_title(truth.entity_name)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold().replace("ё", "е")))
