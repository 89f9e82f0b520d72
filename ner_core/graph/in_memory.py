"""The dictionary and the graph of a corpus that fits in memory, for the experiments.

Each step is the function that Spark runs on a batch; only the sums between them are Arrow's here.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.graph.arrays import owners, positions
from ner_core.graph.lexicon import Lexicon
from ner_core.graph.morphology import analyse
from ner_core.graph.neighbours import nearest_neighbours
from ner_core.graph.ngrams import count_ngrams
from ner_core.graph.passage import Passage, count_words
from ner_core.graph.settings import BLOCK_SIZE, MIN_SIGNIFICANCE, significance
from ner_core.graph.tables import COUNTS, WORDS
from ner_core.text.buffers import offsets_of, text_buffers
from ner_core.text.passages import chunks


def build_lexicon(batches: Sequence[pa.Array], min_significance: float = MIN_SIGNIFICANCE) -> Lexicon:
    counts = pa.Table.from_batches(map(count_words, batches))
    words = analyse(pc.unique(counts["word"]).to_pylist())
    lemma = positions(words["lemma_key"], words["lemma_key"].combine_chunks())
    counted = lemma[positions(counts["word"], words["word"].combine_chunks())]
    sums = [np.bincount(counted, counts[name], len(words))[lemma].astype(np.int64) for name in COUNTS]
    lexicon = Lexicon(
        pa.table([*words.columns, *sums], schema=WORDS), int(np.sum(counts["count"].to_numpy()))
    )

    ngrams = pa.Table.from_batches(count_ngrams(Passage(texts, lexicon)) for texts in batches)
    keys, example, ngram = np.unique(ngrams["key"], return_index=True, return_inverse=True)
    both = np.bincount(ngram, ngrams["count"])
    splits = ngrams["splits"].take(example).combine_chunks()
    owner = owners(offsets_of(splits.value_lengths().to_numpy()))
    known, frequency = np.append(keys, words["lemma_key"]), np.append(both, sums[0])
    left, right = (frequency[positions(part, known)] for part in splits.flatten().flatten())
    weak = significance(both[owner], left, right, lexicon.tokens) <= min_significance
    return replace(lexicon, rejected=np.unique(keys[owner[weak]]), min_significance=min_significance)


def in_batches(texts: Sequence[str]) -> list[pa.Array]:
    array = pa.array(texts, pa.large_string())
    return [array[first:stop] for first, stop in chunks(text_buffers(array)[1])]


def link_mentions(mentions: pa.Table) -> pa.Table:
    """EDGES, in the blocks that Spark would make."""
    name = positions(mentions["name"], mentions["name"].combine_chunks()).astype(np.int64)
    parts = -(-np.bincount(name) // BLOCK_SIZE)
    block = name << 32 | mentions["mention"].to_numpy() % parts[name]
    rows = mentions.select(["mention", "context"]).append_column("block", [block])
    return pa.table(nearest_neighbours(rows.sort_by([("block", "ascending"), ("mention", "ascending")])))
