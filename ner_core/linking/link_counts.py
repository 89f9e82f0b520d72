"""How often a name is a link at all: the documents that have it, and those of them that link it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.compiled import kernel
from ner_core.linking.directory import find_name, find_names
from ner_core.linking.forms import Runs, forms_of
from ner_core.linking.knowledge_base import Tables
from ner_core.text import Tokenizer
from ner_core.text.hashing import MISSING
from ner_core.text.name_keys import EMPTY_NAME, IGNORED_IN_NAMES, extend_key
from ner_core.text.places import Places
from ner_core.text.spelling import HAS_UPPER

MAX_NAME_TOKENS = 8
_ROW_BITS = 32


def count_links(tables: Tables, texts: pa.Array, links: pa.ListArray) -> pa.RecordBatch:
    """name (its row), seen and linked, over these documents."""
    tokenizer = Tokenizer()
    tokens = tokenizer.tokenize(texts)
    seen = np.unique(
        _occurrences(
            tables.buckets, tables.names, tokenizer.words.stem[tokens.word], tokens.flags, tokens.doc_tokens
        )
    )
    doc, flat = pc.list_parent_indices(links).to_numpy().astype(np.int64), links.flatten()
    start, end = (flat.field(name).to_numpy() for name in ("start", "end"))
    anchors = Runs.within(tokens, *Places.of(tokens).covering(doc, start, end))
    rows = find_names(tables.buckets, tables.names, forms_of(tokenizer, anchors)["key"])
    is_linked = np.isin(seen, (doc << _ROW_BITS | rows)[rows != MISSING])
    names, index, counts = np.unique(seen & (1 << _ROW_BITS) - 1, return_inverse=True, return_counts=True)
    linked = np.bincount(index, is_linked, len(names)).astype(np.int64)
    return pa.record_batch({"name": names, "seen": counts, "linked": linked})


def add_link_counts(names: np.ndarray, counts: pa.Table) -> None:
    """Write the sums of `count_links` into the table of names."""
    rows, seen = counts["name"].to_numpy(), counts["seen"].to_numpy()
    scale = np.minimum(1, np.iinfo(names["seen"].dtype).max / seen)
    names["seen"][rows] = np.round(seen * scale)
    names["linked"][rows] = np.round(counts["linked"].to_numpy() * scale)


@kernel
def _occurrences(
    buckets: np.ndarray, names: np.ndarray, stems: np.ndarray, flags: np.ndarray, doc_tokens: np.ndarray
) -> np.ndarray:
    """The document and the row, packed, of every known name that starts with a capital."""
    found = []
    for doc in range(len(doc_tokens) - 1):
        for first in range(doc_tokens[doc], doc_tokens[doc + 1]):
            if flags[first] & HAS_UPPER:
                key = EMPTY_NAME
                for token in range(first, min(first + MAX_NAME_TOKENS, doc_tokens[doc + 1])):
                    key = extend_key(key, stems[token], flags[token])
                    row = MISSING if flags[token] & IGNORED_IN_NAMES else find_name(buckets, names, key)
                    if row != MISSING:
                        found.append(doc << _ROW_BITS | row)
    return np.array(found, np.int64)
