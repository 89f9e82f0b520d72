"""Seeds, as labelled documents or a list of known names, and the labels that they give to mentions."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.corpora import LabelledDocument, read_labelled
from ner_core.corpora.files import File, list_files
from ner_core.corpora.kaggle import TAG, WORD
from ner_core.errors import DataError
from ner_core.graph.arrays import positions
from ner_core.graph.lexicon import Lexicon
from ner_core.graph.passage import Passage
from ner_core.graph.settings import MAX_SEED_CHARACTERS, MAX_TYPES, UNLABELLED
from ner_core.tables import find_column, find_layout, read_rows, require_column
from ner_core.text.buffers import strings_array
from ner_core.text.name_keys import span_keys
from ner_core.text.spelling import QUOTE


class Seeds(NamedTuple):
    """Either `documents`, or `names` as pairs of a name and its type. `origin` is for messages."""

    origin: str
    types: tuple[str, ...]
    documents: Sequence[LabelledDocument] = ()
    names: Sequence[tuple[str, str]] = ()

    def texts(self) -> pa.Array:
        return strings_array([document.text for document in self.documents], pa.large_string())


class KnownNames(NamedTuple):
    """A list of names under two keys, each with its class: lemmas, and stems where lemmas are guesses."""

    lemmas: pa.Array = pa.array([], pa.string())
    lemma_labels: np.ndarray = np.zeros(0, int)
    stems: pa.Array = pa.array([], pa.int64())
    stem_labels: np.ndarray = np.zeros(0, int)

    def labels(self, mentions: pa.Table | pa.RecordBatch) -> np.ndarray:
        by_lemma = np.append(self.lemma_labels, UNLABELLED)[positions(mentions["name"], self.lemmas)]
        by_stem = np.append(self.stem_labels, UNLABELLED)[positions(mentions["stems"], self.stems)]
        return np.where(by_lemma != UNLABELLED, by_lemma, by_stem)


def read_seeds(path: str | Path, encoding: str | None = None) -> Seeds:
    """A table with the columns name and type, or anything that `read_labelled` reads."""
    files = list_files(Path(path), encoding)
    if len(files) == 1 and (names := _read_names(files[0])) is not None:
        return Seeds(str(path), _types((type for _, type in names), str(path)), names=names)
    return document_seeds(list(read_labelled(path, encoding=encoding)), str(path))


def document_seeds(documents: Sequence[LabelledDocument], origin: str) -> Seeds:
    if (size := sum(len(document.text) for document in documents)) > MAX_SEED_CHARACTERS:
        raise DataError(
            f"The documents in {origin} have {size:,} characters, over the limit of {MAX_SEED_CHARACTERS:,}. "
            "With so many labels, use train_model."
        )
    types = _types((span.type for document in documents for span in document.entities), origin)
    return Seeds(origin, types, documents=documents)


def known_names(seeds: Seeds, lexicon: Lexicon) -> KnownNames:
    """Keys for a list's names, so that they match in any case form. A name given two types is no seed."""
    if not seeds.names:
        return KnownNames()
    passage = Passage(pa.array([name for name, _ in seeds.names]), lexicon, any_language=True)
    unquoted = np.flatnonzero(~passage.has(QUOTE))
    listed, at, counts = np.unique(passage.doc[unquoted], return_index=True, return_counts=True)
    first, stop = unquoted[at], unquoted[at + counts - 1] + 1
    labels = np.array([seeds.types.index(type) for _, type in seeds.names])[listed]
    # The stem of one known word says too little: Иванов and Иваново share it.
    guessed = passage.classes.unknown[first] | (stop - first > 1)
    stems = span_keys(passage.tokenizer, passage.tokens, first[guessed], stop[guessed]).view(np.int64)
    lemmas = passage.lemmas(first, stop)
    return KnownNames(*_unambiguous(lemmas, labels), *_unambiguous(pa.array(stems), labels[guessed]))


def _unambiguous(keys: pa.Array, labels: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    first = positions(keys, keys)
    kept = np.setdiff1d(first, first[labels != labels[first]])
    return keys.take(kept), labels[kept]


def _read_names(file: File) -> list[tuple[str, str]] | None:
    """None if the file is some other kind of table."""
    if file.suffix not in (".csv", ".tsv", ".txt"):
        return None
    text = file.text()
    layout = find_layout(text, ("name", "type", *WORD, *TAG))
    found = [find_column(layout.columns, *names) is not None for names in (["name"], ["type"], WORD, TAG)]
    if not all(found[:2]) and (file.suffix != ".csv" or all(found[2:])):
        return None
    fix = "A list of seeds starts with the line name,type."
    name, type = (require_column(layout.columns, c, source=file.name, fix=fix) for c in ("name", "type"))
    pairs = []
    for line, cells in read_rows(text, layout, file.name):
        pairs.append((cells[name].strip(), cells[type].strip()))
        if not all(pairs[-1]):
            raise DataError(f"{file.name}, line {line}: a seed needs both a name and a type.")
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for _, each in sorted(pairs, key=lambda pair: pair[1]):
        spellings[_type_key(each)][each] += 1
    return [(each, spellings[_type_key(kind)].most_common(1)[0][0]) for each, kind in pairs]


def _type_key(name: str) -> str:
    """What two spellings of one type share."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _types(labels: Iterable[str], origin: str) -> tuple[str, ...]:
    types = tuple(sorted(set(labels)))
    if not types:
        raise DataError(f"The seeds in {origin} label no names. Label some, of two types or more.")
    if len(types) == 1:
        raise DataError(f"The seeds in {origin} have only one class, {types[0]}. Add names of another type.")
    if len(types) > MAX_TYPES:
        raise DataError(
            f"The seeds in {origin} have {len(types):,} types ({', '.join(types[:3])}, ...), over the limit "
            f"of {MAX_TYPES}. Are the names and the types swapped?"
        )
    return types
