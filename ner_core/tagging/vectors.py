"""Word vectors to build a lexicon from: a text file, a spaCy pipeline, or Natasha's Navec."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.errors import DataError, UsageError


class Vectors(NamedTuple):
    """`matrix[i]` belongs to `words[i]`. Of words that differ only in case, the first counts."""

    words: list[str]
    matrix: np.ndarray


def read_vectors(source: str) -> Vectors:
    """`source` is "navec", "spacy:NAME", or a file in the text format of word2vec, fastText or GloVe."""
    if source == "navec":
        return _navec()
    if source.startswith("spacy:"):
        return _spacy(source.removeprefix("spacy:"))
    return _text(Path(source))


def _navec() -> Vectors:
    from natasha import NewsEmbedding

    navec = NewsEmbedding()
    return Vectors(navec.vocab.words, navec.pq.unpack())


def _spacy(name: str) -> Vectors:
    import spacy

    vocab = spacy.load(name, exclude=["tok2vec", "tagger", "parser", "lemmatizer", "ner"]).vocab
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
        text = pa.input_stream(path).read().decode("utf-8-sig")
        lines = [line.strip().replace("\t", " ") for line in text.split("\n") if line.strip()]
        # word2vec and fastText start with the number of words and of dimensions.
        lines = lines[len(lines[0].split()) == 2 :]
        width = len(lines[0].split()) - 1
        parts = [line.rsplit(" ", width) for line in lines]
        matrix = np.array([np.array(part[1:], np.float32) for part in parts])
    except (ValueError, IndexError) as error:
        raise DataError(
            f"{path} is not UTF-8 text with a word and its numbers on each line: {error}"
        ) from error
    if width < 2 or not np.isfinite(matrix).all():
        raise DataError(f"{path} needs two or more finite numbers after each word.")
    return Vectors([part[0] for part in parts], matrix)
