"""Each mention as a row of the graph: its name, phrases, features and the words of its sentence."""

import hashlib

import numpy as np
import pyarrow as pa

from ner_core.graph.arrays import code, combine, expand, owners, positions
from ner_core.graph.features import mention_features
from ner_core.graph.ngrams import find_names
from ner_core.graph.passage import Passage
from ner_core.graph.phrases import nearest_phrases
from ner_core.graph.settings import DOC_DIGITS, ID_BITS, SAMPLE_BITS
from ner_core.graph.tables import CONTEXT_TERM, MENTIONS
from ner_core.tagging.labelled import Spans
from ner_core.text.buffers import offsets_of, string_array
from ner_core.text.name_keys import span_keys

# Tokens on each side of a mention. It bounds the cost of a list of names with no full stop in it.
_CONTEXT_REACH = 30


def find_mentions(passage: Passage, doc_ids: pa.Array, spans: Spans | None = None) -> pa.RecordBatch:
    """MENTIONS at the given spans, whose types become features; without them, of the dictionary's names."""
    first, stop, tags = locate(passage, spans)
    doc, start, end = passage.doc[first], passage.tokens.start[first], passage.tokens.end[stop - 1]
    doc_key = document_keys(passage.texts)[doc]
    ids = mention_ids(doc_key, start, end)
    stems = span_keys(passage.tokenizer, passage.tokens, first, stop).view(np.int64)
    fullest = _fullest_mentions(passage, first, stop, stems)
    columns = [
        *(ids, doc_key, doc_ids.take(doc).cast(pa.string()), start, end),
        passage.lemmas(first, stop),
        *nearest_phrases(passage, first, stop),
        stems,
        pa.array(ids[fullest], mask=fullest == np.arange(len(ids))),
        mention_features(passage, first, stop, fullest, tags),
        _contexts(passage, first, stop),
    ]
    return pa.record_batch(columns, MENTIONS)


def locate(passage: Passage, spans: Spans | None) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Each mention's first token, the one after its last, and a hash of its type if the spans have types."""
    if spans is None:
        return *find_names(passage), None
    _, first, stop, kind, _ = passage.locate(spans)
    tags = np.array([code(name) for name in spans.types])[kind] if spans.types else None
    return first.astype(np.int64), stop.astype(np.int64), tags


def untyped(spans: Spans) -> Spans:
    return spans._replace(types=())


def document_keys(texts: pa.Array) -> np.ndarray:
    """A document is known by its text, so a labelled copy meets the original whatever their ids."""
    digests = (hashlib.sha256(text.as_buffer() or b"").hexdigest() for text in texts)
    return np.array([int(digest[:DOC_DIGITS], 16) for digest in digests], np.int64)


def mention_ids(doc: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The top bits are the document's, so the ids below any bound are a sample of whole documents."""
    low = ID_BITS - SAMPLE_BITS
    return doc >> 4 * DOC_DIGITS - SAMPLE_BITS << low | combine(doc, start, end) & (1 << low) - 1


def _fullest_mentions(passage: Passage, first: np.ndarray, stop: np.ndarray, stems: np.ndarray) -> np.ndarray:
    """For each mention, the first of its name in the document; for a lone word, a person's that holds it."""
    doc = passage.doc[first]
    names = combine(doc, stems)
    fullest = positions(names, names)
    stem, classes = passage.tokenizer.words.stem[passage.tokens.word], passage.classes
    is_person = (classes.given_name | classes.initial)[first] & classes.titled[stop - 1] & (stop - first > 1)
    people = np.flatnonzero(is_person)
    parts = combine(np.tile(doc[people], 2), stem[np.append(stop[people] - 1, first[people])])
    person = positions(combine(doc, stem[first]), parts)
    lone = (stop - first == 1) & (person >= 0)
    return np.where(lone, np.append(np.tile(people, 2), 0)[person], fullest)


def _contexts(passage: Passage, first: np.ndarray, stop: np.ndarray) -> pa.Array:
    """The other content lemmas of each mention's sentence, and their TF-IDF weights at unit length."""
    content, limits = np.flatnonzero(passage.content), passage.tokens.sentence_tokens
    low = np.maximum(first - _CONTEXT_REACH, limits[passage.sentence[first]])
    high = np.minimum(stop + _CONTEXT_REACH, limits[passage.sentence[stop - 1] + 1])
    index, offsets = expand(np.searchsorted(content, low), np.searchsorted(content, high))
    token, mention = content[index], owners(offsets)
    other = (token < first[mention]) | (token >= stop[mention])
    # Lemmas are numbered in the order of their keys, so that a mention's list is the same in any batch.
    keys, example, lemma_of_word = np.unique(
        passage.words["lemma_key"], return_index=True, return_inverse=True
    )
    lemma = lemma_of_word[passage.tokens.word[token[other]]]
    pairs, repeats = np.unique(mention[other] << 32 | lemma, return_counts=True)
    mention, lemma = pairs >> 32, pairs & 0xFFFFFFFF
    rarity = np.log(2 + passage.lexicon.tokens / (1 + passage.words["count"].to_numpy()[example]))
    weights = (1 + np.log(repeats)) * rarity[lemma]
    weights /= np.sqrt(np.bincount(mention, weights**2))[mention]
    terms = np.empty(len(pairs), CONTEXT_TERM)
    terms["lemma"], terms["weight"] = keys[lemma], weights
    offsets = offsets_of(np.bincount(mention, minlength=len(first)) * CONTEXT_TERM.itemsize)
    return string_array(terms.view(np.uint8), offsets, pa.binary())
