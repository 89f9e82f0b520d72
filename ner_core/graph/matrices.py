"""From the graph's tables to the matrices of the objective: m mentions, n names, l phrases, d features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ner_core.graph.arrays import number_values, positions
from ner_core.text.buffers import offsets_of

REAL = np.float32


class Columns(NamedTuple):
    """What the columns of the incidence matrix stand for: names, left phrases, right phrases, features."""

    names: pa.Array
    phrases: pa.Array
    features: pa.Array

    @property
    def blocks(self) -> tuple[slice, slice, slice, slice]:
        ends = np.cumsum([len(self.names), len(self.phrases), len(self.phrases), len(self.features)])
        return slice(0, ends[0]), slice(*ends[:2]), slice(*ends[1:3]), slice(*ends[2:])


class Graph(NamedTuple):
    columns: Columns
    incidence: sparse.csr_array  # [G_Q G_L G_R G_f], m × (n + 2l + d)
    laplacian: sparse.csr_array  # E − S_M, m × m
    name_phrase: sparse.csr_array  # [S_L S_R], n × 2l


def build_matrices(mentions: pa.Table, edges: pa.Table, *, full: bool) -> Graph:
    """Rows follow `mentions`. Edges to a mention that is not there are dropped."""
    keys, numbers = zip(*map(number_values, incident_values(mentions, full=full)), strict=True)
    columns = Columns(*keys)
    incidence = incidence_matrix(mentions, columns, numbers)
    names, left, right, features = columns.blocks
    unfeatured = incidence[:, : features.start]
    by_name = unfeatured[:, names].T.tocsr()
    name_phrase = sparse.hstack([_normalise(by_name @ unfeatured[:, side]) for side in (left, right)], "csr")
    return Graph(columns, incidence, laplacian(mentions, edges, full=full), name_phrase)


def incident_values(mentions: pa.Table, *, full: bool) -> tuple[pa.ChunkedArray, ...]:
    """The names, the left and then the right phrases, and the features, which are null unless `full`."""
    phrases = pa.chunked_array([*mentions["left"].chunks, *mentions["right"].chunks], pa.string())
    features = pc.list_flatten(mentions["features"])
    return mentions["name"], phrases, features if full else pa.nulls(len(features), features.type)


def incidence_matrix(mentions: pa.Table, columns: Columns, numbers: Sequence[np.ndarray]) -> sparse.csr_array:
    """`numbers` are the positions of `incident_values` in `columns`. A -1 is left out."""
    names, phrases, features = numbers
    one_each = np.arange(len(mentions) + 1)
    counts = pc.list_value_length(mentions["features"]).to_numpy()
    return sparse.hstack(
        [
            _block(names, one_each, len(columns.names)),
            *(_block(side, one_each, len(columns.phrases)) for side in np.split(phrases, 2)),
            _block(features, offsets_of(counts), len(columns.features)),
        ],
        "csr",
    )


def laplacian(mentions: pa.Table, edges: pa.Table, *, full: bool) -> sparse.csr_array:
    """E − S_M. With I in place of E, a mention that has no edge would be dragged to zero."""
    ids = mentions["mention"].combine_chunks()
    weights = _adjacency(ids, edges["mention"], edges["neighbour"], edges["weight"].to_numpy())
    if full:
        weights = weights.maximum(_adjacency(ids, ids, mentions["same_as"], np.ones(len(ids))))
    weights = weights.maximum(weights.T)
    return (sparse.diags_array((weights.sum(axis=1) > 0).astype(float)) - _normalise(weights)).tocsr()


def phrase_views(phrases: pa.Array, contexts: pa.Table) -> list[sparse.csr_array]:
    """The context view and the string view, a row of unit length for each phrase."""
    row = positions(contexts["phrase"], phrases)
    contexts, row = contexts.filter(row >= 0), row[row >= 0]
    lemmas, column = np.unique(contexts["lemma"], return_inverse=True)
    counts = sparse.csr_array(
        (contexts["count"].to_numpy(), (row, column)), (len(phrases), len(lemmas)), float
    )
    counts.sum_duplicates()
    sharing = np.bincount(counts.indices, minlength=len(lemmas))
    counts.data = (1 + np.log(counts.data)) * np.log(1 + len(phrases) / sharing)[counts.indices]

    words = pc.split_pattern(phrases, " ")
    vocabulary, numbers = number_values(words.flatten())
    own = _block(numbers, offsets_of(words.value_lengths().to_numpy()), len(vocabulary))
    own = own.copy()  # Arrow's buffers are read-only
    own.sum_duplicates()
    return [_unit_rows(counts[:, sharing > 1]), _unit_rows(own)]


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return (sparse.diags_array(np.maximum((matrix * matrix).sum(axis=1), 1e-12) ** -0.5) @ matrix).tocsr()


def _block(column: np.ndarray, row_offsets: np.ndarray, width: int) -> sparse.csr_array:
    missing = np.flatnonzero(column < 0)
    offsets = (row_offsets - np.searchsorted(missing, row_offsets)).astype(np.int32)
    entries = (np.ones(offsets[-1], REAL), column[column >= 0] if len(missing) else column, offsets)
    return sparse.csr_array(entries, (len(offsets) - 1, width))


def _adjacency(ids: pa.Array, source: pa.Array, target: pa.Array, weight: np.ndarray) -> sparse.csr_array:
    rows, columns = positions(source, ids), positions(target, ids)
    known = (rows >= 0) & (columns >= 0)
    entries = (weight[known].astype(float), (rows[known], columns[known]))
    return sparse.csr_array(entries, (len(ids), len(ids)))


def _normalise(weights: sparse.csr_array) -> sparse.csr_array:
    rows, columns = (np.maximum(weights.sum(axis=axis), 1e-12) ** -0.5 for axis in (1, 0))
    return (sparse.diags_array(rows) @ weights @ sparse.diags_array(columns)).tocsr()
