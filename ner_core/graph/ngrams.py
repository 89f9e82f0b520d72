"""The significance rule, and the left-to-right choice of the longest n-gram that passes every rule."""

import numpy as np
import pyarrow as pa

from ner_core.compiled import hot_kernel
from ner_core.graph.arrays import expand, owners
from ner_core.graph.candidates import MAX_TOKENS, find_runs
from ner_core.graph.passage import Passage
from ner_core.graph.phrases import find_phrases, phrase_joins
from ner_core.graph.tables import ENTRIES, NGRAMS
from ner_core.text.buffers import gather_strings


def count_ngrams(passage: Passage) -> pa.RecordBatch:
    """NGRAMS of two words or more that may be names or phrases, with the keys of their two-way splits."""
    joined = find_runs(passage).joined | phrase_joins(passage)
    first, stop = _ngrams(passage.after(joined), joined, shortest=2)
    keys, example, counts = np.unique(passage.keys(first, stop), return_index=True, return_counts=True)
    first, stop = first[example], stop[example]
    cut, offsets = expand(first + 1, stop)
    ngram = owners(offsets)
    parts = [passage.keys(first[ngram], cut), passage.keys(cut, stop[ngram])]
    splits = pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(parts, ["left", "right"]))
    return pa.record_batch([keys, counts, splits], NGRAMS)


def count_entries(passage: Passage) -> pa.RecordBatch:
    """ENTRIES: the names and relation phrases of the passage, a row for each way in which one is written."""
    names = find_names(passage)
    first, stop = map(np.concatenate, zip(names, find_phrases(passage, *names), strict=True))
    is_name = np.arange(len(first)) < len(names[0])
    tokens = passage.tokens
    texts = gather_strings(tokens.data, tokens.byte_start[first], tokens.byte_end[stop - 1])
    forms = texts.dictionary_encode().indices.to_numpy() * 2 + is_name
    _, example, counts = np.unique(forms, return_index=True, return_counts=True)
    first, stop = first[example], stop[example]
    columns = [is_name[example], passage.keys(first, stop), passage.lemmas(first, stop), texts.take(example)]
    return pa.record_batch([*columns, counts], ENTRIES)


def find_names(passage: Passage) -> tuple[np.ndarray, np.ndarray]:
    """The first token of each mention and the one after its last."""
    runs, rejected = find_runs(passage), passage.lexicon.rejected
    first, stop = _ngrams(runs.inside, runs.joined, shortest=1)
    bounded = (
        runs.may_start[first] & runs.may_end[stop - 1] & (runs.may_stand_alone[first] | (stop - first > 1))
    )
    first, stop = first[bounded], stop[bounded]
    loose = np.cumsum(runs.joined & ~runs.firm)
    keys = passage.keys(first, stop)
    insignificant = np.searchsorted(rejected, keys, "right") > np.searchsorted(rejected, keys)
    passes = ~insignificant | (loose[stop - 1] == loose[first])
    longest = np.zeros(passage.size, np.int64)
    np.maximum.at(longest, first[passes], stop[passes])
    _drop_overlapped(longest)
    first = np.flatnonzero(longest)
    return first, longest[first]


def _ngrams(starts: np.ndarray, joined: np.ndarray, shortest: int) -> tuple[np.ndarray, np.ndarray]:
    continues = np.append(joined, False)
    first, firsts, stops = np.flatnonzero(starts), [], []
    for length in range(1, MAX_TOKENS + 1):
        if length >= shortest:
            firsts.append(first)
            stops.append(first + length)
        first = first[continues[first + length]]
    return np.concatenate(firsts), np.concatenate(stops)


@hot_kernel
def _drop_overlapped(longest: np.ndarray) -> None:
    """`longest[t]` is the stop of the n-gram at token t, or 0. Clear those that start inside a chosen one."""
    free = 0
    for token in range(len(longest)):
        if token < free:
            longest[token] = 0
        else:
            free = longest[token]
