"""An Arrow array of texts to tokens and sentences."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.text.buffers import text_buffers
from ner_core.text.cutting import Cuts, cut
from ner_core.text.sentences import Layout, split_sentences
from ner_core.text.word_lists import listed_words
from ner_core.text.words import Words, empty_words, intern, with_more_room

_FIRST_ROOM = 1 << 14


class Tokens(NamedTuple):
    """The tokens of a batch of documents.

    A token has its `word` id, that word's `flags`, `start` and `end` in code points of its document,
    `byte_start` and `byte_end` in `data`, and the `gap` before it. Sentence s holds the tokens
    `sentence_tokens[s]:sentence_tokens[s + 1]`, and likewise for `doc_sentences` and `doc_tokens`.
    """

    data: np.ndarray
    word: np.ndarray
    flags: np.ndarray
    start: np.ndarray
    end: np.ndarray
    byte_start: np.ndarray
    byte_end: np.ndarray
    gap: np.ndarray
    sentence_tokens: np.ndarray
    doc_sentences: np.ndarray
    doc_tokens: np.ndarray

    def with_sentences(self, starts: np.ndarray) -> "Tokens":
        """The same tokens, with sentences that start at these, in order. Each document's first is one."""
        return self._replace(
            sentence_tokens=np.append(starts, len(self.word)),
            doc_sentences=np.searchsorted(starts, self.doc_tokens),
        )


class Mentions(NamedTuple):
    """Names in a batch, in text order: tokens `first:stop` of `doc` (int32), an index of a type, a score."""

    doc: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    type: np.ndarray
    score: np.ndarray


class Tokenizer:
    """Cuts texts and numbers their distinct words. Ids hold until `forget`, which starts a new generation."""

    def __init__(self, room: int = _FIRST_ROOM) -> None:
        self.words: Words = empty_words(room)
        self.size = 0
        self.generation = 0

    def forget(self) -> None:
        self.words.table[:] = 0
        self.size = 0
        self.generation += 1

    def tokenize(self, texts: pa.Array) -> Tokens:
        """Takes strings or binary, with no nulls. Memory grows with the batch: keep it to megabytes."""
        data, offsets = text_buffers(texts)
        cuts, doc_tokens = Cuts.allocate(offsets[-1] - offsets[0]), np.empty(len(offsets), np.int64)
        cut(data, offsets, listed_words(), cuts, doc_tokens)
        cuts = Cuts(*(column[: doc_tokens[-1]] for column in cuts))
        word, flags = self._intern(data, cuts)
        starts = np.empty(len(word), np.int64)
        count = split_sentences(Layout(flags, cuts.gap, cuts.start, cuts.end), doc_tokens, starts)
        places = cuts.start, cuts.end, cuts.byte_start, cuts.byte_end, cuts.gap
        return Tokens(data, word, flags, *places, starts, starts, doc_tokens).with_sentences(starts[:count])

    def spelling(self, word: int) -> str:
        """A word's clean spelling."""
        return (
            self.words.chars[self.words.offsets[word] : self.words.offsets[word + 1]]
            .tobytes()
            .decode("utf-32-le", "replace")
        )

    def _intern(self, data: np.ndarray, cuts: Cuts) -> tuple[np.ndarray, np.ndarray]:
        ids, flags, done = np.empty(len(cuts.raw), np.int32), np.empty(len(cuts.raw), np.int32), 0
        while True:
            self.size, done = intern(data, listed_words(), cuts, self.words, self.size, ids, flags, done)
            if done == len(ids):
                return ids, flags
            self.words = with_more_room(self.words, self.size)
