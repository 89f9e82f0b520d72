"""Train the ranker on linked documents."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ner_core.corpora import LabelledDocument, Span
from ner_core.corpora.document import outermost, plain_title
from ner_core.errors import DataError
from ner_core.linking import columns
from ner_core.linking.features import FEATURES
from ner_core.linking.knowledge_base import TITLE_ID_INFIX, KnowledgeBase
from ner_core.linking.linker import Linker
from ner_core.linking.ranker import Ranker
from ner_core.linking.topics import topic_words
from ner_core.names import Normalizer, group_mentions
from ner_core.text import Mentions, Tokenizer, Tokens
from ner_core.text.buffers import ranges, strings_array
from ner_core.text.language import RUSSIAN, detect_languages
from ner_core.text.places import Places

UNITS = 12
EPOCHS = 20
BATCH_SUBJECTS = 256
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.02
MIN_SUBJECTS = 500
_DOCUMENTS_A_BATCH = 1000


class Examples(NamedTuple):
    """Subject s has `sizes[s]` rows. `right` is the share of its mentions for which a row is right."""

    features: np.ndarray
    right: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray


def examples_of(kb: KnowledgeBase, documents: Sequence[LabelledDocument]) -> Iterator[Examples]:
    """The knowledge base must not have been counted from these documents."""
    yield from _examples_of(kb, documents)
    yield from _examples_of(_as_from_tables(kb), documents)


def _as_from_tables(kb: KnowledgeBase) -> KnowledgeBase:
    """Without what only documents can tell, so that the ranker also learns to do without."""
    names, entities = kb.tables.names.copy(), kb.tables.entities.copy()
    names["seen"] = names["linked"] = entities["pages"] = entities["types"][::2] = 0
    entities["topic"] *= topic_words().clues[entities["topic"]] == entities["title_words"][:, 0]
    return kb._replace(tables=kb.tables._replace(names=names, entities=entities))


def _examples_of(kb: KnowledgeBase, documents: Sequence[LabelledDocument]) -> Iterator[Examples]:
    tokenizer = Tokenizer()
    normalizer = Normalizer(tokenizer)
    linker = Linker(kb._replace(ranker=_untrained(np.random.default_rng(0))._asdict()), tokenizer)
    for start in range(0, len(documents), _DOCUMENTS_A_BATCH):
        batch = documents[start : start + _DOCUMENTS_A_BATCH]
        is_russian = detect_languages(_tokenize(tokenizer, batch)) == RUSSIAN
        for lang, wanted in ("en", ~is_russian), ("ru", is_russian):
            chosen = [document for document, keep in zip(batch, wanted, strict=True) if keep]
            tokens = _tokenize(tokenizer, chosen)
            mentions, types, spans = _gold_mentions(tokens, chosen)
            if spans:
                normals = normalizer.normal_forms(tokens, mentions, types, lang)
                heads = group_mentions(tokenizer, tokens, mentions, types, normals)
                names, passage = linker.read(tokens, mentions, types, lang, normals, heads)
                subjects, scored = linker.score(names, passage, keep_features=True)
                features = scored.features.transpose(0, 2, 1).reshape(-1, FEATURES)[: len(scored.support)]
                yield _labelled(
                    kb, subjects, scored.support["entity"].astype(np.int64), features, heads, spans
                )


def fit(parts: Sequence[Examples]) -> Ranker:
    """Maximise the probability of the right candidate, or of none, by AdamW (Loshchilov and Hutter 2019)."""
    count = sum(len(part.sizes) for part in parts)
    if count < MIN_SUBJECTS:
        raise DataError(
            f"Only {count} names of the ranker's documents are known from other sources, and "
            f"training needs {MIN_SUBJECTS}. Give more documents, or keep the bundled ranker."
        )
    examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    random = np.random.default_rng(0)
    ranker = _untrained(random)
    means, squares = ([np.zeros_like(array) for array in ranker] for _ in range(2))
    starts = np.cumsum(examples.sizes) - examples.sizes
    batches = [
        batch
        for _ in range(EPOCHS)
        for batch in np.array_split(random.permutation(count), count // BATCH_SUBJECTS)
    ]
    for step, batch in enumerate(batches, 1):
        sizes = examples.sizes[batch]
        rows = ranges(starts[batch], starts[batch] + sizes)
        gradients = _gradients(
            ranker, Examples(examples.features[rows], examples.right[rows], sizes, examples.weights[batch])
        )
        rate = LEARNING_RATE * (1 - step / len(batches))
        for array, gradient, mean, square in zip(ranker, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            array -= rate * (mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8) + WEIGHT_DECAY * array)
    return ranker


def _untrained(random: np.random.Generator) -> Ranker:
    hidden, output = random.normal(0, 0.2, (UNITS, FEATURES)), random.normal(0, 0.2, UNITS + 1)
    return Ranker(hidden.astype(np.float32), np.zeros(UNITS, np.float32), output.astype(np.float32))


def _gradients(ranker: Ranker, batch: Examples) -> Ranker:
    subject = np.repeat(np.arange(len(batch.sizes)), batch.sizes)
    hidden = np.maximum(batch.features @ ranker.hidden.T + ranker.bias, 0)
    odds = np.exp(np.minimum(hidden @ ranker.output[:-1] + ranker.output[-1], 50))
    probability = odds / (1 + np.bincount(subject, odds))[subject]
    error = ((probability - batch.right) * batch.weights[subject] / len(batch.sizes)).astype(np.float32)
    inner = np.outer(error, ranker.output[:-1]) * (hidden > 0)
    return Ranker(inner.T @ batch.features, inner.sum(axis=0), np.append(error @ hidden, error.sum()))


def _tokenize(tokenizer: Tokenizer, documents: Sequence[LabelledDocument]) -> Tokens:
    return tokenizer.tokenize(strings_array([document.text for document in documents]))


def _gold_mentions(
    tokens: Tokens, documents: Sequence[LabelledDocument]
) -> tuple[Mentions, tuple[str, ...], list[Span]]:
    placed = [(at, span) for at, document in enumerate(documents) for span in outermost(document.entities)]
    types = tuple(sorted({span.type for _, span in placed}))
    rows = [(at, span.start, span.end, types.index(span.type)) for at, span in placed]
    doc, start, end, type = np.array(rows, np.int32).reshape(-1, 4).T
    first, stop = (each.astype(np.int32) for each in Places.of(tokens).covering(doc, start, end))
    kept = np.flatnonzero(first < stop)
    mentions = Mentions(doc[kept], first[kept], stop[kept], type[kept], np.ones(len(kept), np.float32))
    return mentions, types, [placed[at][1] for at in kept]


def _labelled(
    kb: KnowledgeBase,
    subjects: np.ndarray,
    entities: np.ndarray,
    features: np.ndarray,
    heads: np.ndarray,
    spans: list[Span],
) -> Examples:
    id_column = columns.entity_strings(kb.tables, entities, columns.ID)
    ids, names = id_column.to_pylist(), columns.entity_strings(kb.tables, entities, columns.NAME).to_pylist()
    names = list(map(plain_title, names))  # as the gold's are; an alias table's may have underscores
    only_title = pc.match_substring(id_column, TITLE_ID_INFIX).to_pylist()
    first, sizes = subjects["row"], subjects["rows"]
    right, usable = np.zeros(len(entities), np.float32), sizes > 0
    for head, span in zip(heads, spans, strict=True):
        rows = range(first[head], first[head] + sizes[head])
        matches = [row for row in rows if ids[row] == span.entity_id or names[row] == span.entity_name]
        right[matches] += 1 / (max(len(matches), 1) * subjects["mentions"][head])
        # Where the gold has only an id and a candidate only a title, nobody can say whether they are one.
        if not matches and span.entity_id and not span.entity_name and any(only_title[row] for row in rows):
            usable[head] = False
    kept = np.repeat(usable, sizes)
    return Examples(features[kept], right[kept], sizes[usable], np.sqrt(subjects["mentions"][usable]))
