"""The key under which a name is looked up: the same in any letter case and most Russian case endings."""

import numpy as np
import pyarrow as pa

from ner_core.compiled import hot_kernel, inline
from ner_core.text.hashing import SEED, Hash, mix
from ner_core.text.spelling import DASH, QUOTE, TERMINAL
from ner_core.text.tokens import Tokenizer, Tokens

EMPTY_NAME = SEED
IGNORED_IN_NAMES = QUOTE | DASH | TERMINAL


@inline
def extend_key(key: Hash, stem: Hash, flags: int) -> Hash:
    """The key of a name with one more token. Start from EMPTY_NAME."""
    return key if flags & IGNORED_IN_NAMES else mix(key, stem)


@inline
def name_key(stems: np.ndarray, word: np.ndarray, flags: np.ndarray, first: int, stop: int) -> Hash:
    """The key of tokens `first:stop`, from `Words.stem`, `Tokens.word` and `Tokens.flags`."""
    key = EMPTY_NAME
    for token in range(first, stop):
        key = extend_key(key, stems[word[token]], flags[token])
    return key


def span_keys(tokenizer: Tokenizer, tokens: Tokens, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The key of each run of tokens."""
    keys = np.empty(len(first), np.uint64)
    _span_keys(
        tokenizer.words.stem, tokens.word, tokens.flags, first.astype(np.int64), stop.astype(np.int64), keys
    )
    return keys


def name_keys(tokenizer: Tokenizer, names: pa.Array) -> np.ndarray:
    """The key of each name."""
    tokens = tokenizer.tokenize(names)
    return span_keys(tokenizer, tokens, tokens.doc_tokens[:-1], tokens.doc_tokens[1:])


@hot_kernel
def _span_keys(
    stems: np.ndarray,
    word: np.ndarray,
    flags: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    keys: np.ndarray,
) -> None:
    for i in range(len(keys)):
        keys[i] = name_key(stems, word, flags, first[i], stop[i])
