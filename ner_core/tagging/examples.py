"""Labelled documents as arrays that the learners read."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel
from ner_core.corpora import LabelledDocument, Span
from ner_core.corpora.document import outermost
from ner_core.tagging.gazetteer import mark_names
from ner_core.tagging.labelled import flat_bounds, parts_of_speech, tokenize_labelled
from ner_core.tagging.layout import AS_WRITTEN, IGNORED, PAD, WHERE_IT_TELLS, Layout, Units
from ner_core.tagging.machine import BEGIN, END, INSIDE, OUTSIDE, SINGLE, TAGS
from ner_core.tagging.model import Entries, Model
from ner_core.tagging.word_features import SLOTS, Features, describe_word, feature_buffers
from ner_core.text.buffers import ranges
from ner_core.text.places import Places
from ner_core.text.spelling import OPAQUE
from ner_core.text.tokens import Tokenizer, Tokens
from ner_core.text.words import Words

UNKNOWN = -2  # a token that may have any tag


class Labelling(NamedTuple):
    """How to read one corpus's labels: the types that it marks, and the rest as in `Corpus`."""

    weight: float
    types: frozenset[str]
    unlabel: str | None
    own_style: bool


class Examples(NamedTuple):
    """`layout` holds the documents once, or twice with case ignored in the second half.

    By position in the first half, `gold` is a column, OUTSIDE or UNKNOWN. Slot s of unit u has the features
    `keys[offsets[u * SLOTS + s]:...]`, and `rows` remembers where a learner keeps each. A sentence has a
    `start` and `stop`, a `corpus`, a `weight` and a `doc`. A corpus has `unmarked` types and a `style`.
    """

    layout: Layout
    traits: np.ndarray
    offsets: np.ndarray
    keys: np.ndarray
    rows: np.ndarray
    gold: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    corpus: np.ndarray
    weight: np.ndarray
    doc: np.ndarray
    unmarked: np.ndarray
    style: np.ndarray


def make_examples(
    documents: Sequence[LabelledDocument],
    corpus: np.ndarray,
    labellings: Sequence[Labelling],
    model: Model,
    caseless: bool,
    kb: Path | None,
) -> Examples:
    """`corpus` gives each document's labelling. The model's names came from `kb`."""
    tokenizer, types, thesis = Tokenizer(), model.manifest.types, model.manifest.preset == "thesis"
    tokens, docs = tokenize_labelled(tokenizer, documents), np.arange(len(documents))
    units, speech = Units(tokenizer, model.lexicon), parts_of_speech(tokens, documents) if thesis else None
    cases = [AS_WRITTEN] if thesis else [WHERE_IT_TELLS, IGNORED][: 1 + caseless]
    laid_out = [units.lay_out(tokens, docs, case, speech) for case in cases]
    offsets, keys = _word_features(units, thesis)
    if model.names.keys.any():
        names, any_case, folds = model.names, model.manifest.names_in_any_case, _folds(documents, kb)
        for layout, starts in laid_out:
            mark_names(tokens, tokenizer.words.stem, units.traits, names, any_case, starts, folds, layout)

    first = laid_out[0][0]
    gold = np.full(len(first.unit), OUTSIDE, np.int32)
    gold[first.unit != 0] = _gold_tags(tokens, documents, [labellings[c] for c in corpus], types, thesis)
    pads = PAD * np.arange(1, len(tokens.sentence_tokens))
    doc = np.repeat(docs, np.diff(tokens.doc_sentences))
    return Examples(
        Layout(*map(np.concatenate, zip(*(layout for layout, _ in laid_out), strict=True))),
        units.traits[: units.size],
        offsets,
        keys,
        np.full(len(keys), -1, np.int32),
        gold,
        tokens.sentence_tokens[:-1] + pads,
        tokens.sentence_tokens[1:] + pads,
        corpus[doc].astype(np.int64),
        np.array([labelling.weight for labelling in labellings])[corpus[doc]],
        doc,
        np.array([[not thesis and kind not in each.types for kind in types] for each in labellings]),
        np.array([each.own_style * (number + 1) for number, each in enumerate(labellings)]),
    )


def _folds(documents: Sequence[LabelledDocument], kb: Path | None) -> np.ndarray:
    if kb is None:
        return np.full(len(documents), -1, np.int8)
    from ner_core.linking import counted_folds

    return counted_folds(kb, [document.text for document in documents])


def _gold_tags(
    tokens: Tokens,
    documents: Sequence[LabelledDocument],
    labellings: Sequence[Labelling],
    types: Sequence[str],
    untyped: bool,
) -> np.ndarray:
    names = [outermost(document.entities) for document in documents]
    index = {kind: i for i, kind in enumerate(types)}
    kinds = np.array(
        [
            (0 if untyped else index[span.type]) if is_usable else -1
            for document, labelling, spans in zip(documents, labellings, names, strict=True)
            for span, is_usable in zip(spans, _usable(document.text, spans, labelling), strict=True)
        ],
        np.int64,
    )
    first, stop = Places.of(tokens).covering(
        *flat_bounds([[(s.start, s.end) for s in spans] for spans in names])
    )
    kinds, first, stop = kinds[first < stop], first[first < stop], stop[first < stop]
    # Names that the machine cannot write: across a sentence's end, over an address, or sharing a token.
    sentence_end = tokens.sentence_tokens[np.searchsorted(tokens.sentence_tokens, first, "right")]
    opaque = np.cumsum(np.append(0, tokens.flags & OPAQUE != 0))
    shared = np.append(first[1:] < stop[:-1], False)[: len(first)]
    unusable = (
        (kinds < 0) | (stop > sentence_end) | (opaque[stop] > opaque[first]) | shared | np.roll(shared, 1)
    )

    gold = np.full(len(tokens.word), OUTSIDE, np.int32)
    gold[ranges(first, stop)] = np.repeat(kinds * TAGS + INSIDE, stop - first)
    gold[stop - 1] = kinds * TAGS + END
    gold[first] = kinds * TAGS + np.where(stop - first == 1, SINGLE, BEGIN)
    gold[ranges(first[unusable], stop[unusable])] = UNKNOWN
    return gold


def _usable(text: str, spans: Sequence[Span], labelling: Labelling) -> Iterator[bool]:
    touched = np.zeros(len(text) * bool(labelling.unlabel), bool)
    for match in re.finditer(labelling.unlabel, text) if labelling.unlabel else ():
        touched[match.start() : match.end()] = True
    for span in spans:
        yield span.type in labelling.types and not (
            labelling.unlabel and touched[span.start : span.end].any()
        )


def _word_features(units: Units, thesis: bool) -> tuple[np.ndarray, np.ndarray]:
    offsets, keys = np.zeros(units.size * SLOTS + 1, np.int64), np.zeros(0, np.uint64)
    known = (units.tokenizer.words, units.lexicon, units.sources, thesis, feature_buffers(), units.traits)
    _list_features(*known, offsets, keys)
    keys = np.empty(offsets[-1], np.uint64)
    _list_features(*known, offsets, keys)
    return offsets, keys


@hot_kernel
def _list_features(
    words: Words,
    lexicon: Entries,
    sources: np.ndarray,
    thesis: bool,
    features: Features,
    traits: np.ndarray,
    offsets: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Fill `offsets`, and `keys` unless it is empty."""
    for unit in range(len(offsets) // SLOTS):
        describe_word(words, sources[unit], lexicon, thesis, features, traits[unit])
        for slot in range(SLOTS):
            first = offsets[unit * SLOTS + slot]
            offsets[unit * SLOTS + slot + 1] = first + features.counts[slot]
            for i in range(features.counts[slot] if len(keys) else 0):
                keys[first + i] = features.keys[slot, i]
