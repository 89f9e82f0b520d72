"""Choose the reader for each labelled file."""

import os
from collections.abc import Iterator
from pathlib import Path

from ner_core.corpora.columns import read_columns
from ner_core.corpora.document import LabelledDocument
from ner_core.corpora.files import list_files
from ner_core.corpora.records import read_records

RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet")


def read_labelled(path: str | os.PathLike[str], *, encoding: str | None = None) -> Iterator[LabelledDocument]:
    """The documents of a labelled file, folder or archive."""
    for file in list_files(Path(path), encoding):
        yield from read_records(file) if file.suffix in RECORD_SUFFIXES else read_columns(file)
