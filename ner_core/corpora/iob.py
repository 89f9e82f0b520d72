"""Write documents as IOB2 columns: token, gold tag, predicted tag, as conlleval reads them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ner_core.corpora.columns import DOCUMENT_MARK
from ner_core.corpora.document import Bounds, LabelledDocument, Span, in_text_order, outermost, trimmed
from ner_core.corpora.tags import OUTSIDE, spans_to_tags


def iob_lines(document: LabelledDocument, predicted: Sequence[Span]) -> Iterator[str]:
    """The lines of a document that has tokens and sentences.

    No name is lost to the tokens: one that a name's edge falls in is cut there, and no sentence
    ends inside a name. Of nested names, which tags cannot show, the outer one is written.
    """
    layers = [outermost(document.entities), outermost(in_text_order(list(predicted)))]
    tokens = _cut_at_edges(document, [span for layer in layers for span in layer])
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
    gold_tags, predicted_tags = (
        spans_to_tags(
            [(bisect_right(ends, span.start), bisect_left(starts, span.end), span.type) for span in layer],
            len(tokens),
        )
        for layer in layers
    )
    opening = {bisect_left(starts, start) for start, _ in document.sentences or ()} | {0}
    yield f"{DOCUMENT_MARK}\t{OUTSIDE}\t{OUTSIDE}\n"
    for at, ((start, end), gold, found) in enumerate(zip(tokens, gold_tags, predicted_tags, strict=True)):
        if at in opening and not gold.startswith("I-") and not found.startswith("I-"):
            yield "\n"
        yield f"{' '.join(document.text[start:end].split())}\t{gold}\t{found}\n"
    yield "\n"


def _cut_at_edges(document: LabelledDocument, spans: list[Span]) -> Bounds:
    """The pieces, between the edges of tokens and names, that a token or a name covers."""
    opened: dict[int, int] = {}
    for start, end in (*(document.tokens or ()), *((span.start, span.end) for span in spans)):
        opened[start] = opened.get(start, 0) + 1
        opened[end] = opened.get(end, 0) - 1
    pieces, depth = [], 0
    for start, end in pairwise(sorted(opened)):
        depth += opened[start]
        if depth and not document.text[start:end].isspace():
            pieces.append(trimmed(document.text, start, end))
    return tuple(pieces)
