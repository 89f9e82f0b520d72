"""What a worker needs of the dictionary to find names, as one file of bounded size."""

import functools
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from ner_core import store
from ner_core.graph.arrays import Index
from ner_core.graph.settings import MIN_SIGNIFICANCE
from ner_core.graph.tables import WORDS

FORMAT = store.Format("dictionary lexicon", 1)
# The most frequent are kept. A rarer word is analysed where it is met; a rarer n-gram counts as significant.
MAX_WORDS = 2_000_000
MAX_REJECTED = 10_000_000


@dataclass(frozen=True)
class Lexicon:
    """Rows of WORDS, the corpus's size, and the sorted keys of the n-grams that are not significant."""

    words: pa.Table = field(default_factory=WORDS.empty_table)
    tokens: int = 0
    rejected: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    min_significance: float = MIN_SIGNIFICANCE

    @functools.cached_property
    def index(self) -> Index:
        return Index(self.words["word"])


def write_lexicon(path: Path, lexicon: Lexicon) -> None:
    words = lexicon.words.cast(WORDS).combine_chunks()
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, WORDS) as writer:
        writer.write_table(words)
    arrays = {"words": np.frombuffer(stream.getvalue(), np.uint8), "rejected": lexicon.rejected}
    manifest = {"tokens": lexicon.tokens, "min_significance": lexicon.min_significance}
    store.write_arrays(path, FORMAT, manifest, arrays)


def read_lexicon(path: Path) -> Lexicon:
    manifest, arrays, _ = store.read_arrays(path, FORMAT)
    words = pa.ipc.open_stream(pa.py_buffer(arrays["words"])).read_all()
    return Lexicon(words, manifest["tokens"], arrays["rejected"], manifest["min_significance"])
