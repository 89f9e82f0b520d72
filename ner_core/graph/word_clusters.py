"""Clusters of word vectors, from the bundled Russian model's lexicon. No labelled name went into them."""

import functools

import numpy as np

from ner_core.compiled import hot_kernel
from ner_core.tagging.lexicon import FIRST_CLUSTER, stem_key
from ner_core.tagging.lookup import look_up
from ner_core.tagging.model import Entries, Model, bundled_model, read_model
from ner_core.text.hashing import MISSING
from ner_core.text.tokens import Tokenizer


def word_clusters(tokenizer: Tokenizer) -> np.ndarray:
    """Word ids × clusterings, from coarse to fine. 0 is unknown."""
    lexicon, entries = _model().lexicon, np.empty(tokenizer.size, np.int64)
    _find_entries(lexicon, tokenizer.words.lower, tokenizer.words.stem, entries)
    clusters = np.zeros((len(entries), lexicon.values.shape[1] - FIRST_CLUSTER), lexicon.values.dtype)
    clusters[entries != MISSING] = lexicon.values[entries[entries != MISSING], FIRST_CLUSTER:]
    return clusters


def clusters_digest() -> str:
    """Features made from one model's clusters mean nothing beside another's."""
    return _model().digest


@functools.cache
def _model() -> Model:
    return read_model(bundled_model("ru"), verify=False)


@hot_kernel
def _find_entries(lexicon: Entries, lower: np.ndarray, stem: np.ndarray, entries: np.ndarray) -> None:
    for word in range(len(entries)):
        entry = look_up(lexicon, lower[word])
        entries[word] = entry if entry != MISSING else look_up(lexicon, stem_key(stem[word]))
