"""Parse blocks of clean UTF-8 lines with Arrow, with no Python for each row.

Short documents would otherwise take longer to read than to tag. At the first block that holds anything
unusual the rest of the file goes to `records`, which accounts for it row by row.
"""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.errors import DataError
from ner_core.schema import MAX_DOCUMENT_BYTES
from ner_core.source import Source
from ner_core.spark.sources.columns import Columns, match_columns
from ner_core.tables import SAMPLE_CHARS, column_key, find_layout

SMALLEST_BLOCK = 256 * 1024  # so that tiny files are gathered into batches instead
SAMPLE_RECORDS = 50


class Rows(NamedTuple):
    """`lines` counts from 0 at the block's start; it is needed only where there are no `ids`."""

    ids: pa.Array | None
    lines: np.ndarray
    texts: pa.Array
    extras: list[pa.Array]


class _Unusual(Exception):
    pass


class UniformStart:
    """The clean start of a file whose `blocks` are whole lines, less the last line feed.

    `numbered` is false for a stretch from the middle of a file, whose lines nobody can number.
    """

    def __init__(
        self,
        blocks: Iterator[bytes],
        format: str,
        source: Source,
        types: tuple[pa.DataType, ...],
        *,
        numbered: bool,
    ) -> None:
        self._blocks, self._source, self._types, self._numbered = blocks, source, types, numbered
        self._parse: Callable[[bytes], Rows] = {"json": self._json, "csv": self._csv, "text": self._text}[
            format
        ]
        self._is_csv = format == "csv"
        self._header: list[bytes] = []  # a CSV file's first line, once it is passed
        self._unread: list[bytes] = []
        self.lines_read = 0  # not counting the header

    def __iter__(self) -> Iterator[Rows]:
        """Rows whose `lines` are their numbers in the file."""
        for block in self._blocks:
            self._unread = [block := b"\n".join([*self._unread, block])]
            if not SMALLEST_BLOCK <= len(block) <= MAX_DOCUMENT_BYTES:
                return
            end = _last_record_end(block) if self._is_csv else len(block)
            whole = b"\n".join([*self._header, block[:end]])
            try:
                _require(end > 0 and whole.count(b"\r") == whole.count(b"\r\n") + whole.endswith(b"\r"))
                rows = self._parse(whole)
                _require(self._numbered or rows.ids is not None)
                for column in (rows.texts, *rows.extras, *([] if rows.ids is None else [rows.ids])):
                    column.validate(full=True)
            except (
                _Unusual,
                pa.ArrowException,
                DataError,
                ValueError,
                OverflowError,
                RecursionError,
                csv.Error,
            ):
                return
            self._header = [whole[: whole.index(b"\n")]] if self._is_csv else []
            self._unread = [block[end + 1 :]] if end < len(block) else []
            yield rows._replace(lines=rows.lines + self.lines_read + 1)
            self.lines_read += whole.count(b"\n") + 1 - len(self._header)

    def rest(self) -> Iterator[bytes]:
        """What is left of the file, under its header."""
        return chain(self._header, self._unread, self._blocks)

    def _text(self, block: bytes) -> Rows:
        _require(not self._source.extras)
        lines = pc.utf8_rtrim(pc.split_pattern(_one(block), "\n").flatten(), "\r")
        filled = np.flatnonzero(~_is_blank(lines))
        return Rows(None, filled, lines.take(filled), [])

    def _json(self, block: bytes) -> Rows:
        from pyarrow import json as arrow_json

        sample = [json.loads(line) for line in block.split(b"\n", SAMPLE_RECORDS)[:SAMPLE_RECORDS]]
        _require(all(isinstance(record, dict) for record in sample))
        fields = list(pa.infer_type(sample))
        columns = self._match([field.name for field in fields])
        wanted = {columns.id: pa.string(), columns.text: pa.string()}
        wanted |= dict(zip(columns.extras, self._types, strict=True))
        for at, type in wanted.items():
            # A whole number that is wanted as a string is spelled the same after a cast.
            if at is not None and (fields[at].type, type) != (pa.int64(), pa.string()):
                fields[at] = fields[at].with_type(type)

        def read(fields: list[pa.Field], others: str) -> pa.Table:
            reading = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
            parsing = arrow_json.ParseOptions(pa.schema(fields), unexpected_field_behavior=others)
            return arrow_json.read_json(pa.BufferReader(block), reading, parsing)

        table = None if None in wanted else read([fields[at] for at in wanted if at is not None], "ignore")
        if table is None or any(column.null_count for column in table.columns):
            table = read(fields, "error")  # what is missing must not be there under another spelling
        _require(table.num_rows == block.count(b"\n") + 1)
        return self._rows(lambda at: table[fields[at].name], columns, np.arange(table.num_rows))

    def _csv(self, block: bytes) -> Rows:
        from pyarrow import csv as arrow_csv

        layout = find_layout(block[:SAMPLE_CHARS].decode(errors="replace"), self._source.column_names)
        _require((layout.lines_above, layout.header_lines) == (0, 1) and len(layout.columns) > 1)
        columns, separator = self._match(list(layout.columns)), re.escape(layout.separator)
        header = next(
            csv.reader(io.StringIO(block[: block.index(b"\n")].decode()), delimiter=layout.separator)
        )
        _require(header == list(layout.columns))
        # Arrow forgives quotes out of place, which is how rows swallow each other.
        field = rf'("([^"]|"")*"|[^"{separator}\r\n][^{separator}\r\n]*)?'
        _require(
            pc.match_substring_regex(_one(block), rf"\A{field}(({separator}|\r?\n){field})*\r?\z")[0].as_py()
        )
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(block) + 1),
            arrow_csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(header, pa.string())),
        )
        _require(columns.id is not None or table.num_rows == block.count(b"\n"))
        _require(not pc.any(pc.equal(table[columns.text], header[columns.text])).as_py())  # a repeated header
        return self._rows(table.column, columns, np.arange(table.num_rows) + 1)

    def _match(self, names: list[str]) -> Columns:
        _require(len({column_key(name) for name in names}) == len(names))
        return match_columns(names, self._source, "")

    def _rows(self, column: Callable[[int], pa.ChunkedArray], columns: Columns, lines: np.ndarray) -> Rows:
        def read(at: int | None, type: pa.DataType) -> pa.Array:
            assert at is not None
            return column(at).combine_chunks().cast(type)

        texts = read(columns.text, pa.string())
        ids = None if columns.id is None else read(columns.id, pa.string())
        _require(not _is_blank(texts if ids is None else ids).any())  # it may be no document at all
        return Rows(
            ids, lines, texts, [read(*kept) for kept in zip(columns.extras, self._types, strict=True)]
        )


def _require(condition: bool) -> None:
    if not condition:
        raise _Unusual


def _one(block: bytes) -> pa.Array:
    return pa.array([block], pa.binary()).cast(pa.string())


def _is_blank(strings: pa.Array) -> np.ndarray:
    lengths = pc.binary_length(pc.utf8_ltrim_whitespace(strings)).fill_null(0)
    return lengths.to_numpy() == 0


def _last_record_end(block: bytes) -> int:
    """The end of the last line that is not inside quotes."""
    end, quotes = len(block), block.count(b'"')
    while quotes % 2:
        start = max(block.rfind(b"\n", 0, end), 0)
        end, quotes = start, quotes - block.count(b'"', start, end)
    return end
