"""Clusters of word vectors, from the bundled Russian model's lexicon. No labelled name went into them."""

import functools

import numpy as np

from ner_core.compiled import hot_kernel
from ner_core.tagging.lexicon import FIRST_CLUSTER, Index, indexed, stem_key
from ner_core.tagging.model import bundled_model, read_model
from ner_core.text.hashing import MISSING, find
from ner_core.text.tokens import Tokenizer


def word_clusters(tokenizer: Tokenizer) -> np.ndarray:
    """Word ids × clusterings, from coarse to fine. 0 is unknown."""
    lexicon, entries = _lexicon(), np.empty(tokenizer.size, np.int64)
    _find_entries(lexicon.table, tokenizer.words.lower, tokenizer.words.stem, entries)
    clusters = np.zeros((len(entries), lexicon.values.shape[1] - FIRST_CLUSTER), lexicon.values.dtype)
    clusters[entries != MISSING] = lexicon.values[entries[entries != MISSING], FIRST_CLUSTER:]
    return clusters


@functools.cache
def _lexicon() -> Index:
    return indexed(read_model(bundled_model("ru"), verify=False).lexicon)


@hot_kernel
def _find_entries(table: np.ndarray, lower: np.ndarray, stem: np.ndarray, entries: np.ndarray) -> None:
    for word in range(len(entries)):
        entry = find(table, lower[word])
        entries[word] = entry if entry != MISSING else find(table, stem_key(stem[word]))
