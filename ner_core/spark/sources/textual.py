"""Scans of JSON, CSV and text files. Spark reads and decompresses; `Parser` does the rest."""

import bz2
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from ner_core.schema import MAX_DOCUMENT_BYTES, TOO_LONG, TOO_LONG_ERROR
from ner_core.source import Source
from ner_core.spark.places import Entry, Place
from ner_core.spark.sources.parsing import Parser
from ner_core.spark.sources.records import Record, is_one_json_value, read_records, text_extras
from ner_core.spark.sources.scans import (
    FILE_COST,
    MB,
    SMALLEST_TASK,
    USUAL_COMPRESSION,
    Scan,
    count_tasks,
    document_schema,
    load,
    reader,
)
from ner_core.tables import SAMPLE_CHARS

COMPRESSIONS = (".gz", ".bz2", ".deflate")
SAMPLE_RECORDS = 100
_JSON_TYPES: dict[frozenset[str], T.DataType] = {
    frozenset({"bool"}): T.BooleanType(),
    frozenset({"int"}): T.LongType(),
    frozenset({"float"}): T.DoubleType(),
    frozenset({"int", "float"}): T.DoubleType(),
    frozenset({"strings"}): T.ArrayType(T.StringType()),
}


def scan_textual(
    spark: SparkSession, files: list[Entry], format: str, source: Source, root: Place, cores: int
) -> list[Scan]:
    """The kept columns are strings; `with_types` gives those of JSON their own types."""
    scans = []
    if format == "text" and not source.lines:
        # Spark would pass over an empty file, and run out of memory on a huge one.
        if unread := [file for file in files if not 0 < file.size <= 2 * MAX_DOCUMENT_BYTES]:
            scans.append(_unread_files(spark, unread, source, root))
        files = [file for file in files if 0 < file.size <= 2 * MAX_DOCUMENT_BYTES]
    groups: dict[str, list[Entry]] = {}
    for file in files:
        if file.size:
            groups.setdefault(_way_to_read(file, format, source), []).append(file)
    return scans + [_scan(spark, group, format, way, source, root, cores) for way, group in groups.items()]


def _way_to_read(file: Entry, format: str, source: Source) -> str:
    if format == "text" and not source.lines:
        return "document"
    is_wide = "\n\n".encode(source.codec)[-2:] != b"\n\n"  # UTF-16 and the like
    if format != "json" or _text_size(file) <= SMALLEST_TASK or is_wide:
        return "lines"
    head = _head(file).decode(source.codec, "replace")
    if is_one_json_value(head):
        return "array"
    if _is_compressed(file):
        return "lines"
    # Only lines that carry their own ids can be shared out, since nobody could number them.
    sample = io.StringIO(head.rpartition("\n")[0])
    records = [r for r in read_records(sample, format, source, str(file.place), whole=False) if not r.problem]
    if records and all(record.id is not None for record in records):
        # A field that is misnamed shows only in the whole file.
        columns = zip(*((record.text, *record.extras) for record in records), strict=True)
        if all(any(value is not None for value in column) for column in columns):
            return "split"
    return "lines"


def _head(file: Entry) -> bytes:
    """Nothing if the file is unreadable, which Spark will report."""
    opener: Any = {"gz": gzip.open, "bz2": bz2.open}.get(file.place.name.rpartition(".")[2], nullcontext)
    with suppress(OSError, EOFError, zlib.error), file.place.open() as stored, opener(stored) as data:
        return data.read(SAMPLE_CHARS) + data.readline(MB)
    return b""


def _scan(
    spark: SparkSession, files: list[Entry], format: str, way: str, source: Source, root: Place, cores: int
) -> Scan:
    sizes = list(map(_text_size, files))
    size = sum(sizes) + FILE_COST * len(files)
    task_bytes = (sum(file.size for file in files) + FILE_COST * len(files)) // count_tasks(
        size, cores
    ) + FILE_COST
    if way != "split":
        task_bytes = max(task_bytes, *(file.size + 1 for file in files))
    # An array may be one line of any length, so it is cut after each object instead.
    separator = {"document": "", "array": "},"}.get(way, "\n")
    scanner = reader(spark, task_bytes=task_bytes, file_cost=FILE_COST)
    scanner.options(**({"lineSep": separator} if separator else {"wholetext": "true"}))
    lines = load(scanner, [file.place for file in files], "text")
    frame = lines.selectExpr("_metadata.file_path", "_metadata.file_block_start", "cast(value as binary)")
    types = [T.StringType() for _ in source.extras]
    parser = Parser(
        source, format, root.path, way != "split", separator.encode(), (pa.string(),) * len(types)
    )
    return Scan(frame, document_schema(types), size, task_bytes if way == "split" else max(sizes), parser)


def with_types(scans: list[Scan], usual: list[T.DataType | None]) -> list[Scan]:
    """Give the kept fields of JSON their types: that of other nights if it fits, else that of the values."""
    parsed = [
        (scan.frame, scan.parse)
        for scan in scans
        if isinstance(scan.parse, Parser) and scan.parse.format == "json"
    ]
    if not usual or not parsed or len(parsed) < len(scans) or all(type == T.StringType() for type in usual):
        return scans
    # Any value can be kept as a string, so the whole input is read only if a column starts otherwise.
    frame, parser = parsed[0]
    kinds = _kinds(frame, parser, SAMPLE_RECORDS)
    if not all("str" in found for found in kinds):
        for frame, parser in parsed:
            kinds = [a | b for a, b in zip(kinds, _kinds(frame, parser, None), strict=True)]
    types = [_json_type(found, wanted) for found, wanted in zip(kinds, usual, strict=True)]
    arrow_types = tuple(map(to_arrow_type, types))
    return [
        scan._replace(schema=document_schema(types), parse=replace(parser, types=arrow_types))
        for scan, (_, parser) in zip(scans, parsed, strict=True)
    ]


def _json_type(kinds: frozenset[str], usual: T.DataType | None) -> T.DataType:
    if usual == T.StringType() or any(type == usual and kinds <= fits for fits, type in _JSON_TYPES.items()):
        return usual or T.StringType()
    return _JSON_TYPES.get(kinds, T.StringType())


def _kinds(frame: DataFrame, parser: Parser, limit: int | None) -> list[frozenset[str]]:
    def look(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        records = parser.records(batches)
        found = {pair for record in islice(records, limit) for pair in _kinds_in(record)}
        yield pa.record_batch({"found": pa.array([f"{at} {kind}" for at, kind in found], pa.string())})

    looked = frame.mapInArrow(look, "found string")
    pairs = [row.found.split() for row in (looked.take(len(parser.types)) if limit else looked.collect())]
    return [frozenset(kind for at, kind in pairs if int(at) == n) for n in range(len(parser.types))]


def _kinds_in(record: Record) -> Iterator[tuple[int, str]]:
    return ((at, _kind(value)) for at, value in enumerate(record.extras) if value is not None)


def _kind(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "strings"
    # Larger numbers would lose digits beside a float.
    return "str" if isinstance(value, int) and abs(value) > 2**53 else type(value).__name__


def _unread_files(spark: SparkSession, files: list[Entry], source: Source, root: Place) -> Scan:
    rows = []
    for place, _, size, _ in files:
        name = place.path.removeprefix(root.path).lstrip("/")
        problem = (TOO_LONG, f"{name}: {TOO_LONG_ERROR}") if size else (None, None)
        text = None if size else ""
        rows.append((name, None if size else b"", *problem, *text_extras(source, place.path, text)))
    schema = document_schema([T.StringType() for _ in source.extras])
    return Scan(spark.createDataFrame(rows, schema).coalesce(1), schema, 0, 0)


def _is_compressed(file: Entry) -> bool:
    return file.place.name.endswith(COMPRESSIONS)


def _text_size(file: Entry) -> int:
    return file.size * (USUAL_COMPRESSION if _is_compressed(file) else 1)
