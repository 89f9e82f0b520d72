"""Word vectors to build a lexicon from: a text file, a spaCy pipeline, or Natasha's Navec."""

import io
import re
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.corpora.files import damage_named
from ner_core.errors import DataError, UsageError

NAVEC, SPACY_PREFIX = "navec", "spacy:"
_SIZES = re.compile(r" *\d+ +\d+")  # word2vec and fastText start with the number of words and of dimensions


class Vectors(NamedTuple):
    """`matrix[i]` belongs to `words[i]`. Of words that differ only in case, the first counts."""

    words: list[str]
    matrix: np.ndarray


def read_vectors(source: str) -> Vectors:
    """`source` is "navec", "spacy:NAME", or a file in the text format of word2vec, fastText or GloVe."""
    if source == NAVEC:
        return _navec()
    if source.startswith(SPACY_PREFIX):
        return _spacy(source.removeprefix(SPACY_PREFIX))
    return _text(Path(source))


def _package(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise UsageError(f"These vectors need {name} ({error}). Install it: pip install {name}") from None


def _navec() -> Vectors:
    navec = _package("natasha").NewsEmbedding()
    return Vectors(navec.vocab.words, navec.pq.unpack())


def _spacy(name: str) -> Vectors:
    vocab = _package("spacy").load(name, exclude=["tok2vec", "tagger", "parser", "lemmatizer", "ner"]).vocab
    words: dict[int, str] = {}
    for key, row in vocab.vectors.key2row.items():
        words.setdefault(row, vocab.strings[key])
    if not words:
        raise DataError(f"The spaCy pipeline {name} has no word vectors. Take a medium or large one.")
    return Vectors(list(words.values()), np.asarray(vocab.vectors.data)[list(words)])


def _text(path: Path) -> Vectors:
    if not path.is_file():
        raise UsageError(f'There is no vector file at {path}. Give a text file, "spacy:NAME" or "navec".')
    try:
        with (
            damage_named(str(path)),
            io.TextIOWrapper(pa.input_stream(path), "utf-8-sig", newline="\n") as lines,
        ):
            vectors = _parsed(lines)
    except ValueError as error:
        raise DataError(
            f"{path} is not UTF-8 text with a word and its numbers on each line: {error}"
        ) from error
    if vectors.matrix.shape[1] < 2 or not np.isfinite(vectors.matrix.sum(dtype=np.float64)):
        raise DataError(f"{path} needs two or more finite numbers after each word.")
    return vectors


def _parsed(lines: Iterable[str]) -> Vectors:
    """Only a plain space or a tab parts fields: a word may be a no-break space, or hold one."""
    words: list[str] = []
    numbers, width = bytearray(), 0
    for number, raw in enumerate(lines, 1):
        line = raw.replace("\t", " ").rstrip(" \r\n")
        if not line or (not words and _SIZES.fullmatch(line)):
            continue
        if not words:
            width = line.lstrip(" ").count(" ")
        word, *fields = line.rsplit(" ", width)
        if len(fields) != width:
            raise ValueError(f"line {number} has {len(fields)} numbers, and the first has {width}.")
        words.append(word.strip(" "))
        numbers += np.array(fields, np.float32).tobytes()
    return Vectors(words, np.frombuffer(numbers, np.float32).reshape(len(words), width))
