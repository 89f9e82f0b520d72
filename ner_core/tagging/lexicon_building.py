"""A lexicon from word vectors and plain text. No labels go into it."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.errors import DataError
from ner_core.memory import grown
from ner_core.tagging import lexicon as lex
from ner_core.tagging.lookup import make_entries
from ner_core.tagging.model import Entries
from ner_core.tagging.vectors import Vectors
from ner_core.text.buffers import strings_array
from ner_core.text.passages import chunks, screen
from ner_core.text.spelling import CYRILLIC, HAS_DIGIT, HAS_LOWER, HAS_UPPER, OPAQUE
from ner_core.text.tokens import Tokenizer

MAX_WORDS = 290_000
CLUSTERS = (64, 256, 1024, 4096)
_FITTED_WORDS, _DIMENSIONS, _ITERATIONS = 100_000, 128, 10
_CAPITAL_SHARES = (0.02, 0.1, 0.35, 0.65, 0.9, 0.98)
_COUNT_LEVELS = (3, 10, 100)
_NAME_GRAMMEMES = ("Name", "Surn", "Patr", "Geox", "Orgn", "Trad", "Abbr")


class _Counts(NamedTuple):
    """By word of the tokenizer: all its uses, and those where its case tells something."""

    total: np.ndarray
    telling: np.ndarray


def build_lexicon(vectors: Vectors, texts: Iterable[pa.Array]) -> Entries:
    """`texts` gives each word's usual case and picks the words worth keeping. It may be empty."""
    tokenizer = Tokenizer()
    listed = tokenizer.tokenize(strings_array(vectors.words, pa.large_binary()))
    whole = np.flatnonzero(np.diff(listed.doc_tokens) == 1)
    counts = _count(tokenizer, texts)
    flags, stems = tokenizer.words.flags[: tokenizer.size], tokenizer.words.stem[: tokenizer.size]
    keys, word, group = np.unique(
        tokenizer.words.lower[: tokenizer.size], return_index=True, return_inverse=True
    )
    vector = np.full(len(keys), -1)
    vector[group[listed.word[listed.doc_tokens[whole]]][::-1]] = whole[::-1]
    total = np.bincount(group, counts.total)

    wanted = (
        (flags[word] & OPAQUE == 0)
        & ((vector >= 0) | (total >= 2))
        & ((flags[word] & HAS_DIGIT == 0) | (total >= 5))
    )
    kept = np.flatnonzero(wanted)
    kept = kept[np.lexsort((vector[kept], -total[kept]))][:MAX_WORDS]
    has_vector = vector[kept] >= 0
    if has_vector.sum() < 2 * CLUSTERS[0]:
        raise DataError(
            f"Only {has_vector.sum()} of the vectors belong to single words. That is too few to cluster."
        )
    clusters = _clusters(vectors.matrix[vector[kept][has_vector]])
    values = np.zeros((len(kept), lex.FIRST_CLUSTER + clusters.shape[1]), np.uint16)
    values[:, lex.CASING] = _casing(group, flags, counts.telling)[kept]
    values[has_vector, lex.FIRST_CLUSTER :] = clusters + 1
    russian = np.flatnonzero(flags[word[kept]] & CYRILLIC)
    values[russian, lex.MORPHOLOGY] = _morphology([tokenizer.spelling(w) for w in word[kept][russian]])
    return _with_stems(keys[kept], values, stems[word[kept]], russian)


def _count(tokenizer: Tokenizer, texts: Iterable[pa.Array]) -> _Counts:
    total, telling = np.zeros((2, tokenizer.size))
    for batch in map(screen, texts):
        for first, stop in chunks(batch.offsets):
            tokens = tokenizer.tokenize(batch.texts(first, stop))
            # Case tells after a lower-case word, and anywhere within two words of one: not in a headline.
            small = np.append([False, False], tokens.flags & (HAS_UPPER | HAS_LOWER) == HAS_LOWER)
            tells = small[1:-1] | (small[:-2] & (np.roll(tokens.flags, 1) & HAS_UPPER != 0))
            tells[tokens.sentence_tokens[:-1]] = False
            total = grown(total, tokenizer.size) + np.bincount(tokens.word, minlength=tokenizer.size)
            telling = grown(telling, tokenizer.size) + np.bincount(
                tokens.word[tells], minlength=tokenizer.size
            )
    return _Counts(total, telling)


def _casing(group: np.ndarray, flags: np.ndarray, telling: np.ndarray) -> np.ndarray:
    uses = np.bincount(group, telling * (flags & (HAS_UPPER | HAS_LOWER) != 0))
    capital = np.bincount(group, telling * (flags & HAS_UPPER != 0))
    acronym = np.bincount(group, telling * (flags & (HAS_UPPER | HAS_LOWER) == HAS_UPPER))
    level = 1 + np.searchsorted(_CAPITAL_SHARES, capital / np.maximum(uses, 1))
    count = np.searchsorted(_COUNT_LEVELS, uses, "right")
    return (uses > 0) * (level | count << lex.COUNT_SHIFT | lex.ACRONYM * (2 * acronym > capital))


def _clusters(matrix: np.ndarray) -> np.ndarray:
    """Each row's clusters. They are fitted on the first rows, the commonest words."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import normalize

    points = normalize(matrix.astype(np.float32))
    reduce = PCA(min(_DIMENSIONS, *points.shape), random_state=0).fit(points[:_FITTED_WORDS])
    points = normalize(reduce.transform(points))
    fitted, options = points[:_FITTED_WORDS], {"init": "random", "max_iter": _ITERATIONS, "random_state": 0}
    means = (KMeans(min(size, len(fitted) // 2), n_init=1, **options).fit(fitted) for size in CLUSTERS)
    return np.stack([each.predict(points) for each in means], axis=1)


def _morphology(words: list[str]) -> list[int]:
    """A code for the likeliest part of speech and case, with the kinds of name that the word may be."""
    if not words:
        return []
    from pymorphy3 import MorphAnalyzer

    analyzer, codes = MorphAnalyzer(), []
    for word in words:
        tags = analyzer.tag(word.lower())
        names = [
            grammeme for grammeme in _NAME_GRAMMEMES if any(grammeme in tag.grammemes for tag in tags[:3])
        ]
        mark = f"{tags[0].POS} {tags[0].case} {tags[0].animacy} {names} {analyzer.word_is_known(word)}"
        codes.append(zlib.crc32(mark.encode()) % 0xFFFF + 1)
    return codes


def _with_stems(keys: np.ndarray, rows: np.ndarray, stems: np.ndarray, russian: np.ndarray) -> Entries:
    """Adds an entry for the stem of each Russian name, copied from its commonest form with a vector."""
    values = rows[russian]
    is_name = (values[:, lex.CASING] & lex.CAPITAL_LEVELS >= lex.USUALLY_CAPITAL) & (
        values[:, lex.FIRST_CLUSTER] > 0
    )
    distinct, first = np.unique(stems[russian[is_name]], return_index=True)
    more = np.array([lex.stem_key(stem) for stem in distinct], np.uint64)
    return make_entries(np.concatenate([keys, more]), np.concatenate([rows, values[is_name][first]]))
