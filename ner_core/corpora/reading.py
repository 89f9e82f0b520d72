"""Find the labelled files under a path, and choose the reader for each."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ner_core.corpora.brat import read_brat
from ner_core.corpora.columns import read_columns
from ner_core.corpora.document import LabelledDocument
from ner_core.corpora.factrueval import read_factrueval
from ner_core.corpora.files import File, list_files
from ner_core.corpora.kaggle import has_header, read_kaggle
from ner_core.corpora.records import RECORD_SUFFIXES, read_records
from ner_core.errors import DataError

# The file that stands for a standoff document, and the files that it needs beside it.
STANDOFF = {".ann": (".txt",), ".objects": (".spans", ".txt")}
BESIDE_STANDOFF = (".txt", ".spans", ".tokens", ".coref", ".facts", ".conf", ".ini")
NOTES = ("readme", "license", "licence", "copying", "changelog", "citation")


def read_labelled(path: str | os.PathLike[str], *, encoding: str | None = None) -> Iterator[LabelledDocument]:
    """The documents of a labelled file, or of every one in a folder or an archive, in name order."""
    files = labelled_files(Path(path), encoding)
    empty = True
    spellings: dict[str, str] = {}
    for file, companions in files:
        for document in read_file(file, companions):
            empty = False
            yield _with_one_spelling(document, spellings)
    if empty:
        raise DataError(f"{path} holds no labelled documents.")


def labelled_files(path: Path, encoding: str | None) -> list[tuple[File, list[File]]]:
    """Each file that holds labels, with the files that a standoff format keeps beside it."""
    files = list_files(path, encoding)
    if len(files) == 1 and path.is_file():
        files = _standoff_set(path, encoding) or files
    by_path = {_key(file.path): file for file in files}
    skipped = (".md", *BESIDE_STANDOFF) if any(file.suffix in STANDOFF for file in files) else (".md",)
    return [
        (file, [_companion(file, suffix, by_path) for suffix in STANDOFF.get(file.suffix, ())])
        for file in files
        if len(files) == 1 or not (file.suffix in skipped or file.path.stem.lower() in NOTES)
    ]


def read_file(file: File, companions: list[File]) -> Iterator[LabelledDocument]:
    if file.suffix == ".ann":
        yield read_brat(file, *companions)
    elif file.suffix == ".objects":
        yield read_factrueval(file, *companions)
    elif file.suffix in RECORD_SUFFIXES:
        yield from read_records(file)
    elif file.suffix in (".csv", ".tsv", ".txt") and has_header(file):
        yield from read_kaggle(file)
    else:
        yield from read_columns(file)


def _with_one_spelling(document: LabelledDocument, spellings: dict[str, str]) -> LabelledDocument:
    """`Loc` after `LOC` is a slip, not a new type. `spellings` keeps the first of each."""
    types = [spellings.setdefault(span.type.casefold(), span.type) for span in document.entities]
    if types == [span.type for span in document.entities]:
        return document
    spans = (replace(span, type=kind) for span, kind in zip(document.entities, types, strict=True))
    return replace(document, entities=tuple(spans))


def _standoff_set(path: Path, encoding: str | None) -> list[File]:
    """All the files of the standoff document that `path` is a part of, if it is."""
    for main, others in STANDOFF.items():
        if path.suffix in (main, *others) and path.with_suffix(main).is_file():
            paths = (path.with_suffix(suffix) for suffix in (main, *others))
            return [file for each in paths if each.is_file() for file in list_files(each, encoding)]
    return []


def _companion(file: File, suffix: str, by_path: dict[PurePosixPath, File]) -> File:
    wanted = file.path.with_suffix(suffix)
    if wanted not in by_path:
        raise DataError(f"{file.name} needs {wanted.name} beside it.")
    return by_path[wanted]


def _key(path: PurePosixPath) -> PurePosixPath:
    return path.with_suffix(path.suffix.lower())
