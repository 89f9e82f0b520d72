"""Which documents a job reads, and which of their columns it keeps."""

import codecs
from dataclasses import dataclass
from typing import NamedTuple

from ner_core.errors import UsageError
from ner_core.schema import result_schema

TABLE_PREFIX = "table:"
FORMATS = {
    "parquet": (".parquet", ".parq", ".pq"),
    "orc": (".orc",),
    "json": (".jsonl", ".ndjson", ".json"),
    "csv": (".csv", ".tsv", ".tab"),
    "text": (".txt", ".text"),
}
TEXT = "text"
UTF8 = "utf-8-sig"  # the codec that passes over a byte-order mark
RESERVED = ("doc_id", "date", *result_schema(tokens=True).names)


class Kept(NamedTuple):
    column: str  # in the input
    name: str  # in the output


@dataclass(frozen=True)
class Source:
    """`path` is a file, a folder, a glob or `table:NAME`. Each of `keep` is `COLUMN` or `COLUMN:NEW_NAME`."""

    path: str
    id_col: str | None = None
    text_col: str = TEXT
    keep: tuple[str, ...] = ()
    format: str | None = None
    encoding: str = "utf-8"
    lines: bool = False
    where: str | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise UsageError(f'"{self.encoding}" is not an encoding. Try utf-8 or windows-1251.') from None
        if self.where and not self.table:
            raise UsageError(f"--where filters a catalog table, given as --input {TABLE_PREFIX}NAME.")
        taken = set(RESERVED)
        for column, name in self.kept:
            if name.lower() in taken or (name.lower() == TEXT and column.lower() not in self._text_names):
                raise UsageError(
                    f'The output already has a column "{name}". '
                    f"Rename yours: --keep {column}:source_{column}."
                )
            taken.add(name.lower())

    @property
    def table(self) -> str | None:
        return self.path.removeprefix(TABLE_PREFIX) if self.path.startswith(TABLE_PREFIX) else None

    @property
    def id_names(self) -> tuple[str, ...]:
        return (self.id_col,) if self.id_col else ("id", "doc_id")

    @property
    def column_names(self) -> list[str]:
        """Every name that a header may be recognised by."""
        return [self.text_col, *self.id_names, *(column for column, _ in self.extras)]

    @property
    def codec(self) -> str:
        name = codecs.lookup(self.encoding).name
        return UTF8 if name == "utf-8" else name

    @property
    def kept(self) -> list[Kept]:
        pairs = [[part.strip() for part in spec.split(":", 1)] for spec in self.keep]
        return [Kept(pair[0], pair[-1] or pair[0]) for pair in pairs]

    @property
    def extras(self) -> list[Kept]:
        """The kept columns that must be read besides the id and the text."""
        others = [kept for kept in self.kept if kept.name.lower() != TEXT]
        return [Kept(self.text_col if c.lower() == TEXT else c, name) for c, name in others]

    @property
    def _text_names(self) -> tuple[str, str]:
        return TEXT, self.text_col.lower()
