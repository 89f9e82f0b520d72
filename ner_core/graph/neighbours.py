"""The mention graph: each mention's nearest mentions of the same name, by the words of their sentences."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ner_core.compiled import hot_kernel
from ner_core.graph.tables import CONTEXT_TERM, EDGES
from ner_core.text.buffers import text_buffers

NEIGHBOURS = 3


def link_blocks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Edges from a stream of (block, mention, context), sorted by block and mention."""
    unfinished: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        blocks = batch["block"].to_numpy()
        if last_begins := int(np.searchsorted(blocks, blocks[-1])):
            yield nearest_neighbours(pa.Table.from_batches([*unfinished, batch[:last_begins]]))
            unfinished = []
        unfinished.append(batch[last_begins:])
    if unfinished:
        yield nearest_neighbours(pa.Table.from_batches(unfinished))


def nearest_neighbours(rows: pa.Table) -> pa.RecordBatch:
    """The search is quadratic in the size of a block, and never leaves it. A repeated mention counts once."""
    rows = rows.filter(np.diff(rows["mention"].to_numpy(), prepend=-1) != 0)
    _, block_starts, block = np.unique(rows["block"].to_numpy(), return_index=True, return_inverse=True)
    data, offsets = text_buffers(rows["context"].cast(pa.large_binary()).combine_chunks())
    context = data[offsets[0] : offsets[-1]].view(CONTEXT_TERM)
    lemmas, weights = context["lemma"], context["weight"]
    offsets = (offsets - offsets[0]) // CONTEXT_TERM.itemsize
    # A column for each lemma of each block, so that a column lists mentions of one block alone.
    terms = pc.dictionary_encode(pa.array(np.repeat(block, np.diff(offsets)) << 32 | lemmas))
    shape = (len(rows), len(terms.dictionary))
    vectors = sparse.csr_array((weights, terms.indices.to_numpy(), offsets), shape)

    nearest = np.full((len(rows), NEIGHBOURS), -1, np.int64)
    cosines = np.full((len(rows), NEIGHBOURS), -1, np.float32)
    sums = np.zeros(len(rows), np.float32)
    limits = np.append(block_starts, len(rows))
    _search(limits, *_arrays(vectors), *_arrays(vectors.tocsc()), sums, nearest, cosines)
    source, rank = np.nonzero(nearest >= 0)
    ids = rows["mention"].to_numpy()
    return pa.record_batch(
        [ids[source], ids[nearest[source, rank]], np.exp(cosines[source, rank] - 1)], EDGES
    )


def _arrays(matrix: sparse.csr_array | sparse.csc_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype(np.float32)


@hot_kernel
def _search(
    limits: np.ndarray,
    row_offsets: np.ndarray,
    row_terms: np.ndarray,
    row_weights: np.ndarray,
    term_offsets: np.ndarray,
    term_rows: np.ndarray,
    term_weights: np.ndarray,
    sums: np.ndarray,
    nearest: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """Fill `nearest` and `cosines` (rows × NEIGHBOURS, best first). `sums` (rows) is scratch.

    A tie goes to the next row round the block, so that no row becomes a hub.
    """
    for block in range(len(limits) - 1):
        first, stop = limits[block], limits[block + 1]
        for row in range(first, stop):
            for entry in range(row_offsets[row], row_offsets[row + 1]):
                term = row_terms[entry]
                for posting in range(term_offsets[term], term_offsets[term + 1]):
                    sums[term_rows[posting]] += row_weights[entry] * term_weights[posting]
            sums[row] = 0
            for step in range(row + 1, row + stop - first):
                other = step if step < stop else step - stop + first
                cosine, sums[other] = sums[other], 0
                rank = NEIGHBOURS
                while rank > 0 and cosine > cosines[row, rank - 1]:
                    rank -= 1
                    if rank + 1 < NEIGHBOURS:
                        nearest[row, rank + 1], cosines[row, rank + 1] = (
                            nearest[row, rank],
                            cosines[row, rank],
                        )
                    nearest[row, rank], cosines[row, rank] = other, cosine
