"""How Spark is to read a set of files: in what pieces, so that every core has work."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql import types as T

from ner_core.spark.places import Place
from ner_core.spark.shipping import is_local
from ner_core.spark.sources.parsing import kept_name
from ner_core.spark.storage import PLAIN_LOCAL_FILES

Transform = Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]]

MB = 2**20
SMALLEST_TASK, LARGEST_TASK = 4 * MB, 256 * MB  # in bytes of text; a task writes one file
TASKS_A_CORE = 3  # so that the last task to end leaves the other cores idle only briefly
SMALLEST_WAVE = 64 * MB  # of each task; below it, starting more tasks costs more than that saves
FILE_COST = 16 * 1024  # opening a file takes as long as tagging this much text
USUAL_COMPRESSION = 3
_GLOB_MARK = re.compile(r"[][{}*?\\]")


class Scan(NamedTuple):
    """Documents of one format: `frame` itself, or what `parse` makes of it in Python."""

    frame: DataFrame
    schema: T.StructType  # doc_id, text (binary), status, error, then the kept columns
    size: int  # bytes of text, roughly; 0 if unknown
    largest_piece: int  # the most that one task must read
    parse: Transform | None = None

    def documents(self) -> DataFrame:
        return self.frame.mapInArrow(self.parse, self.schema) if self.parse else self.frame


def document_schema(kept: Iterable[T.DataType]) -> T.StructType:
    types = {
        "doc_id": T.StringType(),
        "text": T.BinaryType(),
        "status": T.StringType(),
        "error": T.StringType(),
    }
    columns = [*types.items(), *((kept_name(at), type) for at, type in enumerate(kept))]
    return T.StructType([T.StructField(*column) for column in columns])


def count_cores(spark: SparkSession) -> int:
    """Executors may not have registered yet, so believe what was asked for too."""
    get = spark.sparkContext.getConf().get
    executors = get("spark.executor.instances") or get("spark.dynamicAllocation.maxExecutors") or 0
    asked = int(get("spark.cores.max") or int(executors) * int(get("spark.executor.cores") or 1))
    return max(spark.sparkContext.defaultParallelism, 0 if is_local(spark) else asked)


def count_tasks(size: int, cores: int) -> int:
    if size <= SMALLEST_TASK * cores:
        return max(1, min(cores, round(2 * size / SMALLEST_TASK)))
    waves = max(math.ceil(size / cores / LARGEST_TASK), min(TASKS_A_CORE, size // cores // SMALLEST_WAVE))
    return cores * waves


def reader(
    spark: SparkSession, *, task_bytes: int, file_cost: int, batch_rows: int = 4096
) -> DataFrameReader:
    """A reader that packs files into tasks of `task_bytes`, and cuts only files that are larger.

    Spark takes these from a session's settings when the query runs, so each scan has its own session.
    """
    session = spark.newSession()
    settings = {
        "files.maxPartitionBytes": task_bytes,
        "files.openCostInBytes": file_cost,
        "files.minPartitionNum": 1,
        "files.maxPartitionNum": 2**31 - 1,
        "parquet.columnarReaderBatchSize": batch_rows,
        "orc.columnarReaderBatchSize": batch_rows,
        "sources.parallelPartitionDiscovery.threshold": 2000,
    }
    for key, value in settings.items():
        session.conf.set(f"spark.sql.{key}", str(value))
    strict = {"ignoreCorruptFiles": "false", "ignoreMissingFiles": "false"}
    return session.read.options(**PLAIN_LOCAL_FILES, **strict)


def load(scanner: DataFrameReader, files: list[Place], format: str) -> DataFrame:
    """Read exactly these files, whatever brackets their names hold."""
    if len(files) == 1:
        # Only for one: among several, this option reads every file again for each name with a bracket.
        return scanner.option("__globPaths__", "false").load(files[0].uri, format)
    return scanner.load([file.authority + _GLOB_MARK.sub(r"\\\g<0>", file.path) for file in files], format)


def must_load_alone(file: Place) -> bool:
    """Hadoop takes a path with escaped marks for a glob, and its globs fail on a colon."""
    return ":" in file.path and bool(_GLOB_MARK.search(file.path))
