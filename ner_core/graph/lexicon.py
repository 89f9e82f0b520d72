"""What a worker needs of the dictionary to find names, as one file of bounded size."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core import store
from ner_core.graph.tables import WORDS

FORMAT = store.Format("dictionary lexicon", 1)
# The most frequent are kept. A rarer word is analysed where it is met; a rarer n-gram counts as significant.
MAX_WORDS = 2_000_000
MAX_REJECTED = 10_000_000


class Lexicon(NamedTuple):
    """Rows of WORDS, the corpus's size, and the sorted keys of the n-grams that are not significant."""

    words: pa.Table = WORDS.empty_table()
    tokens: int = 0
    rejected: np.ndarray = np.zeros(0, np.int64)


def write_lexicon(path: Path, lexicon: Lexicon) -> None:
    words = lexicon.words.cast(WORDS).combine_chunks()
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, WORDS) as writer:
        writer.write_table(words)
    arrays = {"words": np.frombuffer(stream.getvalue(), np.uint8), "rejected": lexicon.rejected}
    store.write_arrays(path, FORMAT, {"tokens": lexicon.tokens}, arrays)


def read_lexicon(path: Path) -> Lexicon:
    manifest, arrays, _ = store.read_arrays(path, FORMAT)
    words = pa.ipc.open_stream(pa.py_buffer(arrays["words"])).read_all()
    return Lexicon(words, manifest["tokens"], arrays["rejected"])
