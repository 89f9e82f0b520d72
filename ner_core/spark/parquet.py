"""Parquet encoded by Arrow in the Python workers, and written by Spark.

Spark's own encoder walks nested rows one value at a time, which costs more than tagging them. So
each task encodes its file itself, and Spark's text writer only carries the bytes to the file system,
with Hadoop's credentials, retries and commit protocol. That writer ends every row with a separator:
the bytes are cut where they hold that separator anyway, and a Parquet file ends with it ("PAR1").
The bytes travel as a Spark string, which is never checked for UTF-8.
"""

import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import DataFrame
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from ner_core.spark.places import Entry, Place
from ner_core.spark.storage import PLAIN_LOCAL_FILES

ENCODED = T.StructType([T.StructField("bytes", T.BinaryType())])
ROW_GROUP_BYTES = 12 * 2**20  # in memory, where a worker has 600 MB for everything
_SEPARATOR = b"1"
_PIECE_BYTES = 2**18  # the JVM copies a piece several times, and small copies stay in the cache
_SPARK_SCHEMA_KEY = "org.apache.spark.sql.parquet.row.metadata"
_THREADS = 8
_VARIED = ("doc_id", "text", "normal")


def encode(batches: Iterable[pa.RecordBatch], schema: T.StructType) -> Iterator[pa.RecordBatch]:
    """One task's rows as one Parquet file, in pieces laid out as `ENCODED`; no file if there are no rows."""
    sink, writer = io.BytesIO(), None
    for group in _row_groups(batches):
        writer = writer or _writer(sink, group.schema, schema)
        writer.write_table(group)
        del group  # or it would be held while the next one gathers
        yield from _drain(sink)
    if writer:
        writer.close()
        yield from _drain(sink)


def save(encoded: DataFrame, folder: Place) -> int:
    """Write what `encode` gave in each task. Returns the number of rows that the files' footers state."""
    options = {"lineSep": _SEPARATOR.decode(), "compression": "none", "maxRecordsPerFile": "0"}
    writer = encoded.selectExpr("cast(bytes as string)").write.format("text").mode("append")
    writer.options(**PLAIN_LOCAL_FILES, **options).save(folder.uri)
    files = [entry for entry in folder.children() if entry.place.name.endswith(".txt")]
    with ThreadPoolExecutor(_THREADS) as pool:
        return sum(pool.map(_name_and_count, files))


def save_empty(schema: T.StructType, folder: Place) -> None:
    sink = io.BytesIO()
    _writer(sink, to_arrow_schema(schema), schema).close()
    (folder / "part-00000.parquet").write_bytes(sink.getvalue())


def _name_and_count(file: Entry) -> int:
    if not file.size:  # Spark's first task writes a file even if it has no rows
        file.place.delete()
        return 0
    named = file.place.parent / f"{file.place.name.removesuffix('.txt')}.parquet"
    file.place.rename(named)
    with named.open() as data:
        stored = parquet.ParquetFile(data)
        # A byte lost or changed on the way would shift the last pages, and reading them would fail.
        stored.read_row_group(stored.num_row_groups - 1, columns=stored.schema_arrow.names[:1])
        return stored.metadata.num_rows


def _writer(sink: io.BytesIO, schema: pa.Schema, in_spark: T.StructType) -> parquet.ParquetWriter:
    """Statistics within lists, and dictionaries of what seldom repeats, would double the time."""
    leaves = [leaf for field in schema for leaf in _leaves(field.name, field.type)]
    repeating = [
        path for path, type in leaves if pa.types.is_string(type) and path.rpartition(".")[2] not in _VARIED
    ]
    flat = [path for path, _ in leaves if path in schema.names and path != "text"]
    writer = parquet.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        use_dictionary=repeating,
        write_statistics=flat,
        store_schema=False,
        write_batch_size=2**14,
    )
    writer.add_key_value_metadata({_SPARK_SCHEMA_KEY: in_spark.json()})
    return writer


def _leaves(path: str, type: pa.DataType) -> Iterator[tuple[str, pa.DataType]]:
    if pa.types.is_list(type):
        yield from _leaves(f"{path}.list.element", type.value_type)
    elif pa.types.is_struct(type):
        for field in type:
            yield from _leaves(f"{path}.{field.name}", field.type)
    else:
        yield path, type


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        if batch.num_rows:
            waiting.append(batch)
            size += batch.nbytes
        if size >= ROW_GROUP_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _drain(sink: io.BytesIO) -> Iterator[pa.RecordBatch]:
    """Take everything up to the last separator, which Spark puts back."""
    data, start = sink.getvalue(), 0
    last = data.rfind(_SEPARATOR)
    while start <= last:
        stop = data.find(_SEPARATOR, min(start + _PIECE_BYTES, last))
        bounds = pa.py_buffer(np.array([0, stop - start], np.int32))
        cell = pa.Array.from_buffers(pa.binary(), 1, [None, bounds, pa.py_buffer(data)[start:stop]])
        yield pa.RecordBatch.from_arrays([cell], ENCODED.names)
        start = stop + 1
    sink.seek(0)
    sink.truncate()
    sink.write(data[start:])
