"""On an executor: lines of bytes from Spark in, batches of documents out."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.errors import DataError, NerCoreError
from ner_core.schema import BROKEN_RECORD, INVALID_UTF8, MAX_DOCUMENT_BYTES, TOO_LONG, TOO_LONG_ERROR
from ner_core.source import UTF8, Source
from ner_core.spark.sources.records import Record, read_records
from ner_core.spark.sources.uniform import Rows, UniformStart

BATCH_BYTES = 2 * 2**20
BATCH_ROWS = 50_000
QUOTED_CHARS = 80
Row = tuple[Any, ...]  # doc_id, text, status, error, then the kept values


@dataclass(frozen=True)
class Parser:
    """Reads files of one format. `root` is the folder that made-up ids are relative to."""

    source: Source
    format: str
    root: str
    whole: bool  # each file reaches one task, so lines can be numbered
    separator: bytes  # where Spark cut the file; empty if it did not
    types: tuple[pa.DataType, ...]  # of the kept columns

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """`batches` have the columns file, block (the byte where this task's stretch starts) and value."""
        rows: list[Row] = []
        size = 0
        for path, chunks in self._files(batches):
            start = UniformStart(chunks, self.format, self.source, self.types, numbered=self.whole)
            if self.separator == b"\n" and self.source.codec == UTF8:
                yield from (self._uniform_batch(path, found) for found in start)
            for record in self._records(path, start.rest(), start.lines_read):
                rows.append(row := self._row(path, record, start.lines_read))
                size += len(row[1] or b"")
                if size >= BATCH_BYTES or len(rows) >= BATCH_ROWS:
                    yield self._batch(rows)
                    rows, size = [], 0
        if rows:
            yield self._batch(rows)

    def records(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Record]:
        for path, chunks in self._files(batches):
            yield from self._records(path, chunks, 0)

    def _records(self, path: str, chunks: Iterator[bytes], lines_before: int) -> Iterator[Record]:
        raw = _Rejoined(chunks, self.separator, self.source.codec)
        stream = io.TextIOWrapper(io.BufferedReader(raw), self.source.codec, "surrogateescape", newline="")
        try:
            yield from read_records(
                stream, self.format, self.source, path, whole=self.whole and not lines_before
            )
        except UnicodeError:
            raise DataError(f"{path} is not {self.source.encoding} text. Check --encoding.") from None

    def _files(self, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[str, Iterator[bytes]]]:
        for (uri, block), chunks in groupby(self._chunks(batches), key=itemgetter(0, 1)):
            if self.whole and block:
                raise NerCoreError(f"Spark split {uri}, which must be read whole.")
            yield unquote(urlsplit(uri).path), map(itemgetter(2), chunks)

    def _chunks(self, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[str, int, bytes]]:
        for batch in batches:
            files, blocks, values = batch.columns
            changes = pc.or_(pc.not_equal(files[1:], files[:-1]), pc.not_equal(blocks[1:], blocks[:-1]))
            starts = [0, *(at + 1 for at in pc.indices_nonzero(changes).to_pylist())] if len(files) else []
            for start, stop in zip(starts, [*starts[1:], len(files)], strict=False):
                yield (
                    files[start].as_py(),
                    blocks[start].as_py(),
                    self.separator.join(values[start:stop].to_pylist()),
                )

    def _row(self, path: str, record: Record, lines_before: int) -> Row:
        number, id, text, extras, problem = record
        data = status = None
        if isinstance(id, float) and id.is_integer():  # pandas writes 7 so once any id is missing
            id = int(id)
        if problem:
            status, problem = BROKEN_RECORD, f"{problem}: {text[:QUOTED_CHARS]}"
        elif text is not None:
            try:
                data = _as_string(text).encode()
            except UnicodeError:
                status, problem = INVALID_UTF8, f"not valid {self.source.encoding} text. Check --encoding."
            if data and len(data) > MAX_DOCUMENT_BYTES:
                status, problem = TOO_LONG, TOO_LONG_ERROR
                data = None
        if id is None or id == "" or problem:
            place = self._name(path) + (f":{number + lines_before}" if number and self.whole else "")
            if id is None or id == "":
                # Where a file is split depends on the cluster, so there the id comes from the content.
                id = (
                    place
                    if self.whole
                    else f"{place}#{hashlib.sha256(ascii(text).encode()).hexdigest()[:16]}"
                )
            problem = problem and f"{place}: {problem}"
        return id, data, status, problem, *extras

    def _name(self, path: str) -> str:
        return path.removeprefix(self.root).lstrip("/")

    def _batch(self, rows: list[Row]) -> pa.RecordBatch:
        ids, texts, statuses, errors, *extras = zip(*rows, strict=True)
        kept = [
            _strings(v) if t == pa.string() else pa.array(v, t)
            for v, t in zip(extras, self.types, strict=True)
        ]
        return document_batch(_strings(ids), _binaries(texts), _strings(statuses), _strings(errors), *kept)

    def _uniform_batch(self, path: str, rows: Rows) -> pa.RecordBatch:
        ids, lines, texts, extras = rows
        if ids is None:
            ids = pc.binary_join_element_wise(self._name(path), pa.array(lines).cast(pa.string()), ":")
        nothing = pa.nulls(len(texts), pa.string())
        return document_batch(ids, texts.cast(pa.binary()), nothing, nothing, *extras)


def document_batch(*columns: pa.Array) -> pa.RecordBatch:
    names = ["doc_id", "text", "status", "error", *map(kept_name, range(len(columns) - 4))]
    return pa.RecordBatch.from_arrays(list(columns), names)


def kept_name(position: int) -> str:
    """Users' column names may hold dots and backticks, so inside the job they go by position."""
    return f"kept_{position}"


def valid_strings(values: pa.Array) -> pa.Array:
    """Invalid bytes in a string would make the whole output unreadable to pandas."""
    strings = values.cast(pa.string())
    try:
        strings.validate(full=True)
    except pa.ArrowInvalid:
        stored = strings.view(pa.binary()).to_pylist()
        return _strings([None if data is None else data.decode(errors="replace") for data in stored])
    return strings


def _as_string(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _strings(values: Sequence[Any]) -> pa.Array:
    return _binaries([None if value is None else _mended(_as_string(value)) for value in values]).view(
        pa.string()
    )


def _mended(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _binaries(values: Sequence[bytes | None]) -> pa.Array:
    """As `pa.array`, which would import pandas: longer than a small job's whole work."""
    present = np.packbits([value is not None for value in values], bitorder="little")
    offsets = np.cumsum([0, *(len(value or b"") for value in values)], dtype=np.int32)
    buffers = [present, offsets, b"".join(filter(None, values))]
    return pa.Array.from_buffers(pa.binary(), len(values), list(map(pa.py_buffer, buffers)))


class _Rejoined(io.RawIOBase):
    """A file's bytes again, from the pieces that Spark cut it into."""

    def __init__(self, chunks: Iterator[bytes], separator: bytes, codec: str) -> None:
        self._pieces = self._with_separators(chunks, separator, codec)
        self._rest = memoryview(b"")

    @staticmethod
    def _with_separators(chunks: Iterator[bytes], separator: bytes, codec: str) -> Iterator[bytes]:
        size = 0
        for number, chunk in enumerate(chunks):
            yield (piece := separator + chunk if number else chunk)
            size += len(piece)
        if size % 2 and codec.startswith(("utf-16", "utf-32")):
            yield separator  # Spark dropped a last one, which here was part of a character

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._rest:
            if (piece := next(self._pieces, None)) is None:
                return 0
            self._rest = memoryview(piece)
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
