"""What the readers of sources share: listing files, and the layout of their evidence."""

import bz2
import gzip
from collections.abc import Sequence
from typing import IO, Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from ner_core.corpora.files import damage_named
from ner_core.errors import DataError
from ner_core.linking.sources.evidence import EVIDENCE, PAGE, Evidence, cut_short
from ner_core.spark import storage
from ner_core.spark.sources.scans import FILE_COST, SMALLEST_TASK, count_cores, count_tasks, load, reader
from ner_core.spark.storage import Entry

EVIDENCE_TYPE, PAGE_TYPE = from_arrow_schema(EVIDENCE), from_arrow_schema(PAGE)
HEAD_BYTES = 1 << 16
_DECOMPRESSORS: dict[str, Any] = {"bz2": bz2.open, "gz": gzip.open}
_USUAL_COMPRESSION = 8


def list_files(spark: SparkSession, path: str) -> list[Entry]:
    """The files of a path, a folder or a glob."""
    _, matches = storage.expand(storage.locate(spark, path))
    files = list(storage.walk(matches))
    if not files:
        raise DataError(f"{path} {'holds no files' if matches else 'does not exist'}.")
    if not any(file.size for file in files):
        raise DataError(f"{path} is empty.")
    return files


def read_head(file: Entry) -> bytes:
    """The start of a file, decompressed."""
    decompress = _DECOMPRESSORS.get(file.place.name.lower().rpartition(".")[2])
    with damage_named(str(file.place)), file.place.open() as raw:
        data: IO[bytes] = decompress(raw) if decompress else raw
        try:
            return data.read(HEAD_BYTES)
        except EOFError:
            raise DataError(cut_short(str(file.place), "its compressed data stops early")) from None


def read_pieces(spark: SparkSession, files: Sequence[Entry], separator: str = "\n") -> DataFrame:
    """file, value: the files cut at `separator`. Plain and bzip2 files are shared out among tasks."""
    size = sum(file.size for file in files)
    tasks = count_tasks(size * _USUAL_COMPRESSION, count_cores(spark))
    scanner = reader(
        spark, task_bytes=max(size // tasks + FILE_COST, SMALLEST_TASK // 8), file_cost=FILE_COST
    )
    pieces = load(scanner.option("lineSep", separator), [file.place for file in files], "text")
    return pieces.select(
        F.col("_metadata.file_path").alias("file"), F.make_valid_utf8("value").alias("value")
    )


def as_evidence(frame: DataFrame, **columns: Column) -> DataFrame:
    """Lay the given columns out as evidence; the others take their defaults."""
    defaults = {name: F.lit(value) for name, value in Evidence._field_defaults.items()}
    return frame.select(
        *((defaults | columns)[field.name].cast(field.dataType).alias(field.name) for field in EVIDENCE_TYPE)
    )
