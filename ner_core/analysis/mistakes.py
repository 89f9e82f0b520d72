"""Where predictions and labels differ, as a table to read through."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ner_core.corpora import LabelledDocument, Span

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["doc_id", "kind", "gold", "gold_type", "predicted", "predicted_type", "score", "context"]


def list_mistakes(
    gold: Iterable[LabelledDocument], predicted: Iterable[Sequence[Span]], *, width: int = 40
) -> "pd.DataFrame":
    """A row for each difference. `kind` is "wrong type", "wrong edges", "missed" or "not a name"."""
    import pandas as pd

    rows = []
    for document, spans in zip(gold, predicted, strict=True):
        for kind, truth, found in _differences(document.entities, spans):
            place = truth or found
            assert place is not None
            context = document.text[max(place.start - width, 0) : place.end + width]
            names = (*_named(document, truth), *_named(document, found))
            rows.append((document.id, kind, *names, found and found.score, " ".join(context.split())))
    return pd.DataFrame(rows, columns=COLUMNS)


def _differences(
    gold: Sequence[Span], found: Sequence[Span]
) -> Iterator[tuple[str, Span | None, Span | None]]:
    right = set(map(_key, gold)) & set(map(_key, found))
    gold, found = ([span for span in spans if _key(span) not in right] for spans in (gold, found))
    paired = set()
    for truth in gold:
        near = [span for span in found if span.start < truth.end and truth.start < span.end]
        paired.update(near)
        for span in near:
            yield "wrong type" if _key(span)[:2] == _key(truth)[:2] else "wrong edges", truth, span
        if not near:
            yield "missed", truth, None
    yield from (("not a name", None, span) for span in found if span not in paired)


def _key(span: Span) -> tuple[int, int, str]:
    return span.start, span.end, span.type


def _named(document: LabelledDocument, span: Span | None) -> tuple[str, str]:
    return (document.text[span.start : span.end], span.type) if span else ("", "")
