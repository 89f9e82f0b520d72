"""Find the labelled files under a path, and choose the reader for each."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ner_core.corpora.brat import read_brat
from ner_core.corpora.columns import has_tags, read_columns
from ner_core.corpora.document import LabelledDocument, respelled
from ner_core.corpora.factrueval import read_factrueval
from ner_core.corpora.files import File, list_files
from ner_core.corpora.kaggle import has_header, read_kaggle
from ner_core.corpora.records import RECORD_SUFFIXES, read_records
from ner_core.errors import DataError, UsageError

# The file that stands for a standoff document, and the files that it needs beside it.
STANDOFF = {".ann": (".txt",), ".objects": (".spans", ".txt")}
BESIDE_STANDOFF = (".spans", ".tokens", ".coref", ".facts", ".conf", ".ini")
NOTES = ("readme", "license", "licence", "copying", "changelog", "citation")


def read_labelled(path: str | os.PathLike[str], *, encoding: str | None = None) -> Iterator[LabelledDocument]:
    """The documents of a labelled file, or of every one in a folder or an archive, in name order."""
    if "://" in str(path):
        raise UsageError(f"{path} is a URI, and this labelled data is read from local files. Copy it here.")
    files = labelled_files(Path(path), encoding)
    empty = True
    spellings: dict[str, str] = {}
    for file, companions in files:
        for document in read_file(file, companions):
            empty = False
            yield respelled(document, spellings)
    if empty:
        raise DataError(f"{path} holds no labelled documents.")


def labelled_files(path: Path, encoding: str | None) -> list[tuple[File, list[File]]]:
    """Each file that holds labels, with the files that a standoff format keeps beside it."""
    files = list_files(path, encoding)
    if len(files) == 1 and path.is_file():
        files = _standoff_set(path, encoding) or files
    by_path = {_key(file.path): file for file in files}
    standoff = [file.path for file in files if file.suffix in STANDOFF]
    texts, folders = {path.with_suffix(".txt") for path in standoff}, {path.parent for path in standoff}
    skipped = (".md", *BESIDE_STANDOFF) if standoff else (".md",)

    def holds_labels(file: File) -> bool:
        if file.suffix in skipped or file.path.stem.lower() in NOTES or _key(file.path) in texts:
            return False
        # Among standoff documents, another .txt is often a list of them or one not yet annotated.
        return file.suffix != ".txt" or file.path.parent not in folders or has_tags(file) or has_header(file)

    return [
        (file, [_companion(file, suffix, by_path) for suffix in STANDOFF.get(file.suffix, ())])
        for file in files
        if len(files) == 1 or holds_labels(file)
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
