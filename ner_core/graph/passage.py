"""A batch of texts as arrays with one entry for each token: what the rules are written over."""

import functools
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.graph import morphology
from ner_core.graph.arrays import code, combine, expand, owners
from ner_core.graph.lexicon import Lexicon
from ner_core.graph.tables import WORD_COUNTS, WORDS
from ner_core.graph.word_classes import WordClasses
from ner_core.tagging.labelled import Spans
from ner_core.text.buffers import offsets_of, string_array
from ner_core.text.language import RUSSIAN, UNDECIDED, detect_languages
from ner_core.text.passages import screen
from ner_core.text.spelling import CAPITALISED, HAS_LOWER, HAS_UPPER, QUOTE, WORDLIKE
from ner_core.text.tokens import Mentions, Tokenizer
from ner_core.text.word_lists import FUNCTION

_UTF8_STEPS = (0x80, 0x800, 0x10000)  # the first code points that take two, three and four bytes


class Passage:
    """A faulty text, or one in another language, has no tokens. Words not in the lexicon count 0."""

    def __init__(self, texts: pa.Array, lexicon: Lexicon, *, any_language: bool = False) -> None:
        self.texts, self.lexicon = texts, lexicon
        self.tokenizer = Tokenizer()
        texts = screen(texts).texts(0, len(texts))
        self.tokens = self.tokenizer.tokenize(texts)
        russian = np.isin(detect_languages(self.tokens), (RUSSIAN, UNDECIDED))
        if not (any_language or russian.all()):
            self.tokenizer = Tokenizer()
            self.tokens = self.tokenizer.tokenize(pc.if_else(russian, texts, pa.scalar(b"", texts.type)))
        self.size = len(self.tokens.word)
        self.sentence = owners(self.tokens.sentence_tokens)
        self.doc = owners(self.tokens.doc_tokens)
        self._starts_sentence = np.diff(self.sentence, prepend=-1) != 0
        self.spellings = _folded_spellings(self.tokenizer)
        self._columns: dict[str, np.ndarray] = {}

    @functools.cached_property
    def words(self) -> pa.Table:
        """A row of WORDS for each word id."""
        rows = self.lexicon.index.positions(self.spellings)
        new = morphology.analyse(self.spellings.filter(rows < 0).to_pylist())
        zeros = [np.zeros(len(new), np.int64)] * (len(WORDS) - new.num_columns)
        known = self.lexicon.words.take(rows[rows >= 0])
        both = pa.concat_tables([known, pa.table([*new.columns, *zeros], schema=WORDS)])
        return both.take(np.argsort(np.argsort(rows < 0, kind="stable"))).combine_chunks()

    @functools.cached_property
    def classes(self) -> WordClasses:
        return WordClasses(self)

    @functools.cached_property
    def content(self) -> np.ndarray:
        """Nouns, adjectives and verbs."""
        pos = self.column("pos")
        return (pos >= morphology.NOUN) & (pos <= morphology.VERB) & ~self.has(FUNCTION)

    def locate(self, spans: Spans) -> Mentions:
        """The tokens that each span touches."""
        return spans.mentions(self.tokens, np.arange(len(self.texts)), 0, 0)

    def column(self, name: str) -> np.ndarray:
        """A numeric column of WORDS. Callers share it, so none may write to it."""
        if name not in self._columns:
            self._columns[name] = self.words[name].to_numpy().take(self.tokens.word)
        return self._columns[name]

    def has(self, flags: int) -> np.ndarray:
        return self.tokens.flags & flags != 0

    def is_one_of(self, values: Collection[str], column: str = "word") -> np.ndarray:
        strings = self.spellings if column == "word" else self.words[column]
        found = pc.is_in(strings, value_set=pa.array(list(values), pa.string()))
        return found.to_numpy(zero_copy_only=False).take(self.tokens.word)

    def matches(self, pattern: str) -> np.ndarray:
        found = pc.match_substring_regex(self.spellings, pattern)
        return found.to_numpy(zero_copy_only=False).take(self.tokens.word)

    def endings(self, letters: int) -> np.ndarray:
        """A hash of the last letters of each token's lemma."""
        ends = pc.utf8_slice_codeunits(self.words["lemma"], -letters).combine_chunks().dictionary_encode()
        codes = np.array([code(end) for end in ends.dictionary.to_pylist()], np.int64)
        return codes[ends.indices.to_numpy()].take(self.tokens.word)

    def before(self, values: np.ndarray) -> np.ndarray:
        """The previous token's value, or zero at the start of a sentence."""
        return np.roll(values, 1) * ~self._starts_sentence

    def after(self, values: np.ndarray) -> np.ndarray:
        return np.roll(values * ~self._starts_sentence, -1)

    def last(self, where: np.ndarray) -> np.ndarray:
        """The nearest such token in the sentence, this one or an earlier one; or -1."""
        found = np.maximum.accumulate(np.where(where, np.arange(self.size), -1))
        return np.where(found >= self.tokens.sentence_tokens[self.sentence], found, -1)

    def next(self, where: np.ndarray) -> np.ndarray:
        """The nearest such token in the sentence, this one or a later one; or -1."""
        found = np.minimum.accumulate(np.where(where, np.arange(self.size), self.size)[::-1])[::-1]
        return np.where(found < self.tokens.sentence_tokens[self.sentence + 1], found, -1)

    @functools.cached_property
    def lower_case(self) -> np.ndarray:
        return self.tokens.flags & (HAS_LOWER | HAS_UPPER) == HAS_LOWER

    @functools.cached_property
    def opening(self) -> np.ndarray:
        """Words that would have a capital anyway: the first of a sentence, or of speech after a colon."""
        word = self.has(WORDLIKE)
        first = word & (self.before(self.last(word) + 1) == 0)
        return first | self.before(self.has(QUOTE) & self.before(self.is_one_of(":")))

    def lemmas(self, first: np.ndarray, stop: np.ndarray) -> pa.Array:
        """The lemmas of each run of tokens, joined by spaces."""
        token, offsets = expand(first, stop)
        lemmas = self.words["lemma"].take(self.tokens.word[token]).combine_chunks()
        return pc.binary_join(pa.ListArray.from_arrays(offsets, lemmas), " ")

    def keys(self, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """A hash of the lemmas of each run. That of one word is its `lemma_key`."""
        lemma_keys = self.words["lemma_key"].to_numpy()
        keys = lemma_keys[self.tokens.word[first]]
        longer, step = np.flatnonzero(stop - first > 1), 1
        while len(longer):
            keys[longer] = combine(keys[longer], lemma_keys[self.tokens.word[first[longer] + step]])
            step += 1
            longer = longer[stop[longer] - first[longer] > step]
        return keys


def count_words(texts: pa.Array) -> pa.RecordBatch:
    """WORD_COUNTS, with a row for each way in which a word is written."""
    passage = Passage(texts, Lexicon())
    kinds = (slice(None), passage.lower_case, passage.has(CAPITALISED) & ~passage.opening)
    counts = [np.bincount(passage.tokens.word[kind], minlength=passage.tokenizer.size) for kind in kinds]
    return pa.record_batch([passage.spellings, *counts], WORD_COUNTS)


def _folded_spellings(tokenizer: Tokenizer) -> pa.Array:
    offsets = tokenizer.words.offsets[: tokenizer.size + 1]
    codes = tokenizer.words.chars[: offsets[-1]]
    widths = 1 + np.searchsorted(_UTF8_STEPS, codes, "right")
    words = string_array(codes.tobytes().decode("utf-32-le").encode(), offsets_of(widths)[offsets])
    return pc.replace_substring(pc.utf8_lower(words), "ё", "е")
