"""What a tagger learns from a knowledge base: its names, and which training texts they were counted from."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ner_core.linking.knowledge_base import (
    FOLDS,
    IN_CAPITALS,
    IN_MIXED_CASE,
    STATED,
    document_key,
    read_knowledge_base,
)
from ner_core.linking.link_counts import MAX_NAME_TOKENS
from ner_core.text.buffers import offsets_of, ranges


class NameList(NamedTuple):
    """Arrays with one row a name, the most often linked first.

    A text of fold f may see only the names with another bit than f in `folds`. For those that have
    that bit too, `held_out_probability` is the link probability without one document that links them.
    """

    key: np.ndarray  # uint64, as in text.name_keys
    words: np.ndarray  # uint8: the tokens that count in the key
    link_probability: np.ndarray  # float32
    type: np.ndarray  # int8: an index of TYPES, or -1
    folds: np.ndarray  # uint8
    held_out_probability: np.ndarray  # float32


def name_list(kb_path: str | Path, limit: int) -> NameList:
    """Up to `limit` of the names that a source gives with a capital letter."""
    tables = read_knowledge_base(kb_path).tables
    names, first = tables.names[:-1], tables.names["first"].astype(np.int64)
    best = tables.candidates[first[:-1]]
    usable = (best["sources"] & STATED != 0) & (best["sources"] & (IN_MIXED_CASE | IN_CAPITALS) != 0)
    rows = np.flatnonzero(usable & (names["words"] <= MAX_NAME_TOKENS))
    popularity = tables.entities["popularity"][best["entity"][rows]]
    rows = rows[np.lexsort((names["words"][rows], -popularity, -names["count"][rows]))[:limit]]

    starts = offsets_of(first[rows + 1] - first[rows])[:-1]
    candidates = tables.candidates[ranges(first[rows], first[rows + 1])]
    votes = candidates["probability"][:, None] * tables.entities["types"][candidates["entity"]]
    votes = np.add.reduceat(votes, starts) if len(rows) else votes
    chosen = names[rows]
    seen, linked = chosen["seen"].astype(np.float32), chosen["linked"].astype(np.float32)
    own = np.minimum(linked, 1)
    return NameList(
        chosen["key"].copy(),
        chosen["words"].copy(),
        (linked + 0.5) / (seen + 1),
        np.where(votes.any(axis=1), votes.argmax(axis=1), -1).astype(np.int8),
        chosen["folds"].copy(),
        (linked - own + 0.5) / (seen - own + 1),
    )


def counted_folds(kb_path: str | Path, texts: Iterable[str]) -> np.ndarray:
    """Each text's fold, or -1 if the knowledge base was not counted from it. White space is ignored."""
    keys = np.array([document_key(text) for text in texts], np.int64)
    counted = np.isin(keys, read_knowledge_base(kb_path).documents)
    return np.where(counted, keys % FOLDS, -1).astype(np.int8)
