"""Scans of Parquet, ORC and catalog tables."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from ner_core.errors import DataError, UsageError
from ner_core.schema import MAX_DOCUMENT_BYTES, TOO_LONG, TOO_LONG_ERROR
from ner_core.source import Source
from ner_core.spark.places import Entry, LocalPlace, Place
from ner_core.spark.quoting import quoted
from ner_core.spark.sources.columns import Columns, folder_pattern, match_columns
from ner_core.spark.sources.parsing import BATCH_BYTES, kept_name
from ner_core.spark.sources.row_groups import RowGroup, RowGroupReader, shared_out
from ner_core.spark.sources.scans import (
    FILE_COST,
    USUAL_COMPRESSION,
    Scan,
    count_tasks,
    document_schema,
    load,
    reader,
)

FOOTER_THREADS = 8
_PLAIN_TYPES = {pa.string(): T.StringType(), pa.large_string(): T.StringType(), pa.int64(): T.LongType()}


class _Footer(NamedTuple):
    file: Entry
    fields: tuple[tuple[str, pa.DataType], ...]
    rows: int
    pieces: list[RowGroup]  # or stripes
    filled: set[str]  # the columns whose statistics show no null or blank value


def scan_columnar(
    spark: SparkSession, files: list[Entry], format: str, source: Source, root: Place, cores: int
) -> list[Scan]:
    """One scan for each set of columns, since Spark would read a file that lacks one as nulls."""
    with ThreadPoolExecutor(FOOTER_THREADS) as pool:
        footers = list(pool.map(lambda file: _read_footer(file, format, source), files))
    groups: dict[tuple[tuple[str, pa.DataType], ...], list[_Footer]] = {}
    for footer in footers:
        if footer.rows:
            groups.setdefault(footer.fields, []).append(footer)
    return [_scan(spark, group, format, source, root, cores) for group in groups.values()]


def scan_table(spark: SparkSession, source: Source) -> Scan:
    try:
        table = spark.table(str(source.table))
        table = table.where(source.where) if source.where else table
        names = table.columns
    except AnalysisException as error:
        raise UsageError(f"{source.path} cannot be read: {str(error).splitlines()[0]}") from None
    frame = _documents(table, match_columns(names, source, source.path), source, F.lit(source.table), None)
    return Scan(frame, frame.schema, 0, 0)


def _read_footer(file: Entry, format: str, source: Source) -> _Footer:
    from pyarrow import orc, parquet

    path = file.place.path
    try:
        with file.place.open() as data:
            if format == "orc":
                stripes = orc.ORCFile(data)
                schema, rows = stripes.schema, stripes.nrows
                size = USUAL_COMPRESSION * file.size // max(1, stripes.nstripes)
                pieces = [RowGroup(path, n, 0, size) for n in range(stripes.nstripes)]
                filled = set()
            else:
                table = parquet.ParquetFile(data)
                schema, rows = table.schema_arrow, table.metadata.num_rows
                every = enumerate(map(table.metadata.row_group, range(table.num_row_groups)))
                groups = {number: group for number, group in every if group.num_rows}
                guess = USUAL_COMPRESSION * file.size // max(1, len(groups))  # some writers give no size
                pieces = [
                    RowGroup(path, n, group.num_rows, group.total_byte_size or guess)
                    for n, group in groups.items()
                ]
                filled = set(schema.names).intersection(*map(_filled_columns, groups.values()))
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{file.place} cannot be read as {format}: {str(error).splitlines()[0]}") from None
    if rows:
        match_columns(schema.names, source, str(file.place))
    return _Footer(file, tuple(zip(schema.names, schema.types, strict=True)), rows, pieces, filled)


def _filled_columns(group: Any) -> Iterator[str]:
    for column in map(group.column, range(group.num_columns)):
        statistics = column.statistics
        if statistics is not None and statistics.has_min_max and statistics.null_count == 0:
            least = statistics.min_raw
            if not isinstance(least, bytes) or least[:1] > b" ":
                yield column.path_in_schema


def _scan(
    spark: SparkSession, footers: list[_Footer], format: str, source: Source, root: Place, cores: int
) -> Scan:
    pieces = [piece for footer in footers for piece in footer.pieces]
    size = sum(piece.size for piece in pieces) + FILE_COST * len(footers)
    largest = max(piece.size for piece in pieces)
    tasks = count_tasks(size, cores)
    if isinstance(root, LocalPlace) and (fields := _ready_fields(footers, source)):
        read = RowGroupReader(tuple(name for name, _ in fields), shared_out(pieces, tasks))
        schema = document_schema(_PLAIN_TYPES[type] for _, type in fields[2:])
        return Scan(spark.range(len(read.tasks), numPartitions=len(read.tasks)), schema, size, largest, read)
    frame = _read_by_spark(spark, footers, format, source, root, tasks)
    return Scan(frame, frame.schema, size, largest)


def _ready_fields(footers: list[_Footer], source: Source) -> list[tuple[str, pa.DataType]]:
    """The id, the text and the kept columns, if they can be used as they are stored. Otherwise none."""
    fields = footers[0].fields
    found = match_columns([name for name, _ in fields], source, str(footers[0].file.place))
    places = (found.id, found.text, *found.extras)
    wanted = [fields[at] for at in places if at is not None and fields[at][1] in _PLAIN_TYPES]
    if len(wanted) < len(places) or wanted[1][1] == pa.int64():
        return []
    return wanted if all(wanted[0][0] in footer.filled for footer in footers) else []


def _read_by_spark(
    spark: SparkSession, footers: list[_Footer], format: str, source: Source, root: Place, tasks: int
) -> DataFrame:
    stored = sum(footer.file.size + FILE_COST for footer in footers)
    longest_rows = max(sum(piece.size for piece in footer.pieces) // footer.rows for footer in footers)
    scanner = reader(
        spark,
        task_bytes=stored // tasks + FILE_COST,
        file_cost=FILE_COST,
        batch_rows=min(4096, BATCH_BYTES // 4 // (longest_rows + 1) + 1),
    )
    table = load(scanner, [footer.file.place for footer in footers], format)
    if not all(footer.filled for footer in footers):  # a row whose every field is blank is not a document
        table = table.where(reduce(or_, map(_is_filled, table.schema.fields)))
    path = _unescaped(F.col("_metadata.file_path"))
    name = F.substring(F.regexp_replace(path, "^[^:]*:(//[^/]*)?", ""), len(root.path.rstrip("/")) + 2, 2**30)
    row = F.col("_metadata.row_index") + 1 if format == "parquet" else None
    return _documents(
        table, match_columns(table.columns, source, str(footers[0].file.place)), source, name, row, path
    )


def _documents(
    table: DataFrame,
    columns: Columns,
    source: Source,
    name: Column,
    row: Column | None,
    path: Column | None = None,
) -> DataFrame:
    fields = table.schema.fields
    text_field = fields[columns.text]
    if isinstance(text_field.dataType, T.ArrayType | T.MapType | T.StructType):
        raise DataError(
            f'The column "{text_field.name}" of {source.path} holds {text_field.dataType.simpleString()}, '
            "not text. Name another with --text-col."
        )
    text = quoted(text_field.name).cast("string").cast("binary")
    made_up = (
        F.concat_ws("#", name, F.left(F.sha2(text, 256), F.lit(16)))
        if row is None
        else F.concat_ws(":", name, row)
    )
    doc_id = made_up if columns.id is None else F.coalesce(_id_string(fields[columns.id]), made_up)
    extras = [
        _unescaped(F.regexp_extract(name if path is None else path, folder_pattern(kept.column), 1))
        if at is None
        else _valid(fields[at])
        for kept, at in zip(source.extras, columns.extras, strict=True)
    ]
    over = F.length(text) > MAX_DOCUMENT_BYTES
    return table.select(
        doc_id.alias("doc_id"),
        F.when(~over, text).alias("text"),
        F.when(over, TOO_LONG).alias("status"),
        F.when(over, TOO_LONG_ERROR).alias("error"),
        *(column.alias(kept_name(at)) for at, column in enumerate(extras)),
    )


def _unescaped(text: Column) -> Column:
    """As urllib's `unquote`: a plus, or a % that starts no escape, stays as it is."""
    return F.url_decode(
        F.replace(F.regexp_replace(text, "%(?![0-9A-Fa-f]{2})", "%25"), F.lit("+"), F.lit("%2B"))
    )


def _is_filled(field: T.StructField) -> Column:
    column = quoted(field.name)
    return F.btrim(column, F.lit(" \t\r\n")) != "" if field.dataType == T.StringType() else column.isNotNull()


def _id_string(field: T.StructField) -> Column:
    column = quoted(field.name)
    if isinstance(field.dataType, T.DoubleType | T.FloatType):
        # pandas stores whole numbers as floats once one is missing, and Spark would print 1.2345678E7.
        whole = column.try_cast("long")
        return F.when(
            ~F.isnan(column), F.when(whole == column, whole.cast("string")).otherwise(column.cast("string"))
        )
    if isinstance(field.dataType, T.BinaryType):
        return F.coalesce(F.try_validate_utf8(column.cast("string")), F.lower(F.hex(column)))
    return F.nullif(F.make_valid_utf8(column.cast("string")), F.lit(""))


def _valid(field: T.StructField) -> Column:
    """Invalid bytes in a string would make the whole output unreadable to pandas."""
    column = quoted(field.name)
    if field.dataType == T.ArrayType(T.StringType()):
        return F.transform(column, lambda item: F.make_valid_utf8(item))
    if isinstance(field.dataType, T.NullType):
        return column.cast("string")
    return F.make_valid_utf8(column) if isinstance(field.dataType, T.StringType) else column
