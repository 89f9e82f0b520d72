"""Relation phrases, `verb+ preposition? | preposition`, and the words around them."""

import numpy as np
import pyarrow as pa

from ner_core.graph import morphology
from ner_core.graph.arrays import expand, owners
from ner_core.graph.passage import Passage
from ner_core.graph.tables import PHRASE_CONTEXTS

WINDOW = 5


def phrase_joins(passage: Passage) -> np.ndarray:
    """Tokens that may continue the phrase of the token before."""
    pos = passage.column("pos")
    return ((pos == morphology.VERB) | (pos == morphology.ADP)) & passage.before(pos == morphology.VERB)


def find_phrases(passage: Passage, first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The longest phrases outside the mentions `first:stop`, in the same form."""
    pos = passage.column("pos")
    inside = (pos == morphology.VERB) | (pos == morphology.ADP)
    inside[expand(first, stop)[0]] = False
    joined = phrase_joins(passage) & inside & passage.before(inside)
    return np.flatnonzero(inside & ~joined), np.flatnonzero(inside & ~passage.after(joined)) + 1


def nearest_phrases(passage: Passage, first: np.ndarray, stop: np.ndarray) -> tuple[pa.Array, pa.Array]:
    """The lemmas of the phrase to the left and to the right of each mention in its sentence, or null."""
    starts, stops = find_phrases(passage, first, stop)
    lemmas, sentences = passage.lemmas(starts, stops), np.append(passage.sentence[starts], -1)
    following = np.searchsorted(starts, first)
    left, right = (
        lemmas.take(pa.array(phrase, mask=sentences[phrase] != passage.sentence[first]))
        for phrase in (following - 1, following)
    )
    return left, right


def count_phrase_contexts(passage: Passage, first: np.ndarray, stop: np.ndarray) -> pa.RecordBatch:
    """PHRASE_CONTEXTS: the content lemmas within WINDOW tokens of each phrase, in its sentence."""
    starts, stops = find_phrases(passage, first, stop)
    sentence, limits = passage.sentence[starts], passage.tokens.sentence_tokens
    token, offsets = expand(
        np.maximum(starts - WINDOW, limits[sentence]), np.minimum(stops + WINDOW, limits[sentence + 1])
    )
    phrase = owners(offsets)
    kept = passage.content[token] & ((token < starts[phrase]) | (token >= stops[phrase]))
    lemmas = passage.column("lemma_key")[token[kept]]
    pairs = pa.table({"phrase": passage.lemmas(starts, stops).take(phrase[kept]), "lemma": lemmas})
    counts = pairs.group_by(["phrase", "lemma"], use_threads=False).aggregate([([], "count_all")])
    return pa.record_batch([column.combine_chunks() for column in counts.columns], PHRASE_CONTEXTS)
