"""Scans of Parquet, ORC and catalog tables, which Spark reads itself."""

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
from ner_core.schema import MAX_DOCUMENT_BYTES, TOO_LONG
from ner_core.source import Source
from ner_core.spark.places import Entry, Place
from ner_core.spark.quoting import quoted
from ner_core.spark.sources.columns import Columns, folder_pattern, match_columns
from ner_core.spark.sources.parsing import BATCH_BYTES, kept_name
from ner_core.spark.sources.scans import FILE_COST, USUAL_COMPRESSION, Scan, count_tasks, load, reader

FOOTER_THREADS = 8
_PLAIN_TYPES = {pa.string(): T.StringType(), pa.large_string(): T.StringType(), pa.int64(): T.LongType()}


class _Footer(NamedTuple):
    file: Entry
    fields: tuple[tuple[str, pa.DataType], ...]
    rows: int
    pieces: list[int]  # uncompressed bytes of text in each row group or stripe
    is_filled: bool  # its statistics show that no row is blank throughout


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

    try:
        with file.place.open() as data:
            if format == "orc":
                stripes = orc.ORCFile(data)
                schema, rows = stripes.schema, stripes.nrows
                pieces = [USUAL_COMPRESSION * file.size // max(1, stripes.nstripes)] * stripes.nstripes
                is_filled = False
            else:
                table = parquet.ParquetFile(data)
                schema, rows = table.schema_arrow, table.metadata.num_rows
                groups = [table.metadata.row_group(n) for n in range(table.num_row_groups)]
                pieces = [group.total_byte_size for group in groups]
                is_filled = all(map(_has_filled_column, groups))
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{file.place} cannot be read as {format}: {str(error).splitlines()[0]}") from None
    if rows:
        match_columns(schema.names, source, str(file.place))
    return _Footer(file, tuple(zip(schema.names, schema.types, strict=True)), rows, pieces, is_filled)


def _has_filled_column(group: Any) -> bool:
    for statistics in (group.column(n).statistics for n in range(group.num_columns)):
        if statistics is not None and statistics.has_min_max and statistics.null_count == 0:
            least = statistics.min_raw
            if not isinstance(least, bytes) or least[:1] > b" ":
                return True
    return False


def _scan(
    spark: SparkSession, footers: list[_Footer], format: str, source: Source, root: Place, cores: int
) -> Scan:
    pieces = [piece for footer in footers for piece in footer.pieces]
    size = sum(pieces) + FILE_COST * len(footers)
    stored = sum(footer.file.size + FILE_COST for footer in footers)
    longest_rows = max(sum(footer.pieces) // footer.rows for footer in footers)
    scanner = reader(
        spark,
        task_bytes=stored // count_tasks(size, cores) + FILE_COST,
        file_cost=FILE_COST,
        batch_rows=min(4096, BATCH_BYTES // 8 // (longest_rows + 1) + 1),
    )
    fields = footers[0].fields
    names = [name for name, _ in fields]
    found = match_columns(names, source, str(footers[0].file.place))
    needed = dict(fields[at] for at in (found.id, found.text, *found.extras) if at is not None)
    is_filled = all(footer.is_filled for footer in footers)
    if is_filled and all(type in _PLAIN_TYPES for type in needed.values()):  # saves Spark a job to infer them
        scanner.schema(
            T.StructType([T.StructField(name, _PLAIN_TYPES[type]) for name, type in needed.items()])
        )
    table = load(scanner, [footer.file.place for footer in footers], format)
    if not is_filled:  # a row whose every field is blank is not a document
        table = table.where(reduce(or_, map(_is_filled, table.schema.fields)))
    path = _unescaped(F.col("_metadata.file_path"))
    name = F.substring(F.regexp_replace(path, "^[^:]*:(//[^/]*)?", ""), len(root.path.rstrip("/")) + 2, 2**30)
    row = F.col("_metadata.row_index") + 1 if format == "parquet" else None
    frame = _documents(
        table, match_columns(table.columns, source, str(footers[0].file.place)), source, name, row, path
    )
    return Scan(frame, frame.schema, size, max(pieces))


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
    size = F.length(text)
    over = size > MAX_DOCUMENT_BYTES
    return table.select(
        doc_id.alias("doc_id"),
        F.when(~over, text).alias("text"),
        F.when(over, TOO_LONG).alias("status"),
        F.when(
            over, F.format_string(f"%,d bytes, over the limit of {MAX_DOCUMENT_BYTES // 2**20} MB", size)
        ).alias("error"),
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
