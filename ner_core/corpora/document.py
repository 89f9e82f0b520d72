"""A text with its labelled names: what every reader gives and the scorer takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

UNTYPED = "ENTITY"  # the type of a link whose corpus does not say what it names

Bounds = tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Span:
    """A name at `text[start:end]`, in code points. Only a prediction has a `score`."""

    start: int
    end: int
    type: str
    normal: str | None = None
    entity_id: str | None = None
    entity_name: str | None = None
    score: float | None = None


@dataclass(frozen=True, slots=True)
class LabelledDocument:
    """A text and its names, in text order; they overlap only where the corpus nests them.

    `sentences` and `tokens` are (start, end) in code points, given when the corpus fixes them.
    `pos` has one part of speech for each token.
    """

    id: str
    text: str
    entities: tuple[Span, ...]
    sentences: Bounds | None = None
    tokens: Bounds | None = None
    pos: tuple[str, ...] | None = None


def in_text_order(spans: list[Span]) -> tuple[Span, ...]:
    """Sort by start, an outer span before those inside it, and drop exact repeats."""
    return tuple(sorted(dict.fromkeys(spans), key=lambda span: (span.start, -span.end)))


def outermost(spans: tuple[Span, ...]) -> tuple[Span, ...]:
    """The spans, given in text order, that no earlier one overlaps."""
    kept: list[Span] = []
    for span in spans:
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return tuple(kept)


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """The bounds without white space at their edges, which a drag of the mouse often takes in."""
    name = text[start:end]
    start += len(name) - len(name.lstrip())
    return start, start + len(name.strip())


def respelled(document: LabelledDocument, spellings: dict[str, str]) -> LabelledDocument:
    """`Loc` after `LOC` is a slip, not a new type. `spellings` keeps the first of each, by its casefold."""
    types = [spellings.setdefault(span.type.casefold(), span.type) for span in document.entities]
    if types == [span.type for span in document.entities]:
        return document
    spans = (replace(span, type=kind) for span, kind in zip(document.entities, types, strict=True))
    return replace(document, entities=tuple(spans))


def plain_title(name: str) -> str:
    """`Bill_Clinton`, as in a Wikipedia address, is `Bill Clinton`."""
    return " ".join(name.replace("_", " ").split())


def recased(document: LabelledDocument, change: Callable[[str], str]) -> LabelledDocument:
    """Apply `str.upper` or `str.lower`, but not to letters that would grow (ß), so offsets hold."""
    text = change(document.text)
    if len(text) != len(document.text):
        text = "".join(new if len(new := change(letter)) == 1 else letter for letter in document.text)
    return replace(document, text=text)
