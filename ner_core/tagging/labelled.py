"""Labelled documents in terms of our tokens, and back. A corpus's own tokens are never used as they are."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.corpora import LabelledDocument, Span
from ner_core.corpora.document import outermost
from ner_core.text.buffers import ranges, strings_array
from ner_core.text.places import Places
from ner_core.text.sentences import MAX_SENTENCE
from ner_core.text.tokens import Mentions, Tokenizer, Tokens


class Spans(NamedTuple):
    """Names by row, in order and not overlapping: code points `start:end`, an index of `types`, a score."""

    row: np.ndarray
    start: np.ndarray
    end: np.ndarray
    type: np.ndarray
    score: np.ndarray
    types: tuple[str, ...]

    @classmethod
    def of(cls, documents: Sequence[LabelledDocument]) -> "Spans":
        names = [outermost(document.entities) for document in documents]
        types, kind = np.unique([span.type for spans in names for span in spans], return_inverse=True)
        row, start, end = flat_bounds([[(span.start, span.end) for span in spans] for spans in names])
        return cls(row, start, end, kind, np.ones(len(row), np.float32), tuple(types.tolist()))

    def mentions(self, tokens: Tokens, docs: np.ndarray, first_row: int, before: int) -> Mentions:
        """Those in `docs`, as whole tokens. Document 0 is row `first_row`, past `before` code points."""
        rows = slice(*np.searchsorted(self.row, [first_row, first_row + len(tokens.doc_tokens) - 1]))
        doc, start, end = self.row[rows] - first_row, self.start[rows] - before, self.end[rows] - before
        first, stop = Places.of(tokens).covering(doc, start, end)
        kept = np.isin(doc, docs) & (start >= 0) & (first < stop)
        kept[kept] = first[kept] >= np.append(0, stop[kept][:-1])[: kept.sum()]
        columns = (column[kept].astype(np.int32) for column in (doc, first, stop, self.type[rows]))
        return Mentions(*columns, self.score[rows][kept].astype(np.float32))  # type: ignore[call-arg]


def tokenize_labelled(tokenizer: Tokenizer, documents: Sequence[LabelledDocument]) -> Tokens:
    """Our tokens, in the corpus's sentences where it gives them."""
    tokens = tokenizer.tokenize(strings_array([document.text for document in documents], pa.large_string()))
    given = np.array([document.sentences is not None for document in documents], bool)
    doc, start, end = flat_bounds([document.sentences or () for document in documents])
    theirs = Places.of(tokens).covering(doc, start, end)[0]
    ours = tokens.sentence_tokens[:-1][np.repeat(~given, np.diff(tokens.doc_sentences))]
    bounds = np.unique(np.concatenate([theirs, ours, tokens.doc_tokens]))
    overlong = np.flatnonzero(np.diff(bounds) > MAX_SENTENCE)
    cuts = [np.arange(bounds[i], bounds[i + 1], MAX_SENTENCE) for i in overlong]
    return tokens.with_sentences(np.unique(np.concatenate([bounds[:-1], *cuts])))


def parts_of_speech(tokens: Tokens, documents: Sequence[LabelledDocument]) -> np.ndarray:
    """A hash of each token's part of speech, or 0 where the corpus has none."""
    speech = np.zeros(len(tokens.word), np.uint32)
    doc, start, end = flat_bounds([(d.tokens or ()) if d.pos else () for d in documents])
    first, stop = Places.of(tokens).covering(doc, start, end)
    hashes = np.array(
        [zlib.crc32(tag.encode()) for d in documents if d.tokens for tag in d.pos or ()], np.uint32
    )
    speech[ranges(first, stop)] = np.repeat(hashes, stop - first)
    return speech


def flat_bounds(bounds: Sequence[Sequence[tuple[int, int]]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each document's (start, end) pairs as three columns: document, start and end."""
    pairs = np.array([pair for pairs in bounds for pair in pairs], np.int64).reshape(-1, 2)
    return np.repeat(np.arange(len(bounds)), [len(pairs) for pairs in bounds]), pairs[:, 0], pairs[:, 1]


def spans_of(tokens: Tokens, mentions: Mentions, types: Sequence[str]) -> list[list[Span]]:
    """The mentions of each document."""
    spans: list[list[Span]] = [[] for _ in range(len(tokens.doc_tokens) - 1)]
    columns = (mentions.doc, tokens.start[mentions.first], tokens.end[mentions.stop - 1], *mentions[3:])
    for doc, start, end, kind, score in zip(*(column.tolist() for column in columns), strict=True):
        spans[doc].append(Span(start, end, types[kind], score=score))
    return spans
