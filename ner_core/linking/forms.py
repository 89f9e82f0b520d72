"""How a name is written, in the terms of a knowledge base. Its builder and the linker share this."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.compiled import hot_kernel
from ner_core.linking.knowledge_base import IN_CAPITALS, IN_LOWER_CASE, IN_MIXED_CASE
from ner_core.text import Tokenizer, Tokens
from ner_core.text.buffers import strings_array
from ner_core.text.hashing import SEED, mix
from ner_core.text.name_keys import EMPTY_NAME, IGNORED_IN_NAMES, extend_key
from ner_core.text.spelling import CYRILLIC, HAS_LOWER, HAS_UPPER

FORM = np.dtype(
    [
        ("key", "<u8"),
        ("first_word", "<u4"),
        ("spelling", "<u2"),  # two bits for `spellings`; one fixed pair for all names without Cyrillic
        ("case", "<u2"),  # IN_LOWER_CASE, IN_MIXED_CASE or IN_CAPITALS
        ("words", "<i4"),
    ],
    align=True,
)
NOT_CYRILLIC = 0b11


class Runs(NamedTuple):
    """Names as runs of tokens, `first:stop` (int32), with each token's word and flags."""

    word: np.ndarray
    flags: np.ndarray
    first: np.ndarray
    stop: np.ndarray

    @classmethod
    def within(cls, tokens: Tokens, first: np.ndarray, stop: np.ndarray) -> "Runs":
        return cls(tokens.word, tokens.flags, first.astype(np.int32), stop.astype(np.int32))

    @classmethod
    def of_strings(cls, tokenizer: Tokenizer, names: pa.Array) -> "Runs":
        tokens = tokenizer.tokenize(names)
        return cls.within(tokens, tokens.doc_tokens[:-1], tokens.doc_tokens[1:])


def forms_of(tokenizer: Tokenizer, runs: Runs) -> np.ndarray:
    forms = np.empty(len(runs.first), FORM)
    _describe(tokenizer.words.stem, tokenizer.words.lower, runs, forms)
    return forms


def stems_of(words: str) -> np.ndarray:
    """The stem of each of these words, which white space parts."""
    tokenizer = Tokenizer()
    runs = Runs.of_strings(tokenizer, strings_array(words.split()))
    return tokenizer.words.stem[runs.word[runs.first]]


@hot_kernel
def _describe(stems: np.ndarray, lowers: np.ndarray, runs: Runs, forms: np.ndarray) -> None:
    for i in range(len(forms)):
        key, spelling, flags, words, first_word = EMPTY_NAME, SEED, 0, 0, SEED
        for token in range(runs.first[i], runs.stop[i]):
            word, its_flags = runs.word[token], runs.flags[token]
            key = extend_key(key, stems[word], its_flags)
            if its_flags & IGNORED_IN_NAMES == 0:
                first_word = first_word if words else stems[word]
                flags, words = flags | its_flags, words + 1
                if its_flags & CYRILLIC:
                    spelling = mix(spelling, lowers[word])
        form = forms[i]
        form.key, form.first_word, form.words = key, first_word, words
        bits = np.int64(spelling >> np.uint64(56))
        low = bits & 15
        high = (low + 1 + (bits >> 4) % 15) & 15
        form.spelling = 1 << low | 1 << high if flags & CYRILLIC else NOT_CYRILLIC
        capitals = IN_MIXED_CASE if flags & HAS_LOWER else IN_CAPITALS
        form.case = capitals if flags & HAS_UPPER else IN_LOWER_CASE
