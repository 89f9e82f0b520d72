"""List the input, scan each format in it, and hand the documents to a job."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from ner_core.errors import DataError
from ner_core.schema import INVALID_UTF8
from ner_core.source import FORMATS, Source
from ner_core.spark import storage
from ner_core.spark.places import Entry, Place
from ner_core.spark.sources.columnar import scan_columnar, scan_table
from ner_core.spark.sources.parsing import kept_name
from ner_core.spark.sources.scans import (
    LARGEST_TASK,
    SMALLEST_TASK,
    Scan,
    Transform,
    count_cores,
    count_tasks,
    document_schema,
    must_load_alone,
)
from ner_core.spark.sources.textual import COMPRESSIONS, scan_textual, with_types

FILES_IN_RECORD = 100
WORST_IMBALANCE = 1.3  # a shuffle costs about this much, relative to tagging alone


@dataclass(frozen=True)
class Documents:
    """The input as it was when listed. `usual` gives the types that kept columns have on other nights."""

    spark: SparkSession
    source: Source
    root: Place | None
    files: list[Entry]
    usual: T.StructType

    def describe(self) -> dict[str, Any]:
        """For _run.json. The hash covers every file's name, size and time; a table has none."""
        listing = [{"path": str(f.place), "bytes": f.size, "changed_ns": f.changed_ns} for f in self.files]
        return {
            "path": self.source.path,
            "file_count": len(listing),
            "bytes": sum(file.size for file in self.files),
            "hash": None if self.source.table else hashlib.sha256(ascii(listing).encode()).hexdigest(),
            "first_files": listing[:FILES_IN_RECORD],
        }

    def frame(self) -> DataFrame:
        """doc_id, the kept columns, text, status, error. A row with a status is bad, and has no text."""
        text = F.col("text").cast("string")
        invalid = ~F.is_valid_utf8(text)
        kept = [F.col(kept_name(at)).alias(name) for at, (_, name) in enumerate(self.source.extras)]
        return self._in_session([scan.documents() for scan in self.scans]).select(
            "doc_id",
            *kept,
            F.try_validate_utf8(text).alias("text"),
            F.when(invalid, INVALID_UTF8).otherwise(F.col("status")).alias("status"),
            F.when(invalid, "not valid UTF-8").otherwise(F.col("error")).alias("error"),
        )

    def kept_types(self) -> dict[str, T.DataType]:
        fields = self.scans[0].schema.fields[4:]
        return {name: field.dataType for (_, name), field in zip(self.source.extras, fields, strict=True)}

    def map(self, function: Transform, schema: T.StructType) -> DataFrame:
        """Run `function` once a task on batches laid out as `Scan.schema`, in the call that parses them."""
        frames = [
            scan.frame.mapInArrow(_after(scan.parse, function) if scan.parse else function, schema)
            for scan in self.scans
        ]
        return self._in_session(frames)

    @cached_property
    def scans(self) -> list[Scan]:
        """At least one, all with the same columns, and shuffled only if some cores would idle otherwise."""
        usual = {field.name: field.dataType for field in self.usual}
        types = [usual.get(name) for _, name in self.source.extras]
        cores = count_cores(self.spark)
        scans = (
            with_types(self._scan_files(cores), types) if self.root else [scan_table(self.spark, self.source)]
        )
        if not scans:
            schema = document_schema(type or T.StringType() for type in types)
            return [Scan(self._no_rows(schema), schema, 0, 0)]
        size = sum(scan.size for scan in scans)
        fair = min(WORST_IMBALANCE * size / cores, 4 * LARGEST_TASK)
        lopsided = cores > 1 and max(scan.largest_piece for scan in scans) > max(fair, 2 * SMALLEST_TASK)
        if not lopsided and all(
            scan.schema.simpleString() == scans[0].schema.simpleString() for scan in scans
        ):
            return scans
        frame = self._in_session([scan.documents() for scan in self._alike(scans)])
        if lopsided:
            frame = frame.repartition(count_tasks(size, cores), F.xxhash64("doc_id", "text"))
        return [Scan(frame, frame.schema, size, 0)]

    def _scan_files(self, cores: int) -> list[Scan]:
        assert self.root is not None
        groups: dict[tuple[str, str], list[Entry]] = {}
        for file in self.files:
            alone = file.place.path if must_load_alone(file.place) else ""
            groups.setdefault((self.source.format or _format_of(file.place), alone), []).append(file)
        scans = []
        for (format, _), files in groups.items():
            scan = scan_columnar if format in ("parquet", "orc") else scan_textual
            scans += scan(self.spark, files, format, self.source, self.root, cores)
        return scans

    @staticmethod
    def _alike(scans: list[Scan]) -> list[Scan]:
        """Where files disagree on a kept column's type, and not as kinds of number, make it a string."""
        columns = zip(*(scan.schema.fields for scan in scans), strict=True)
        mixed = [
            fields[0].name
            for fields in columns
            if len({field.dataType.simpleString() for field in fields}) > 1
            and not all(isinstance(field.dataType, T.NumericType) for field in fields)
        ]
        casts = {name: F.col(name).cast("string") for name in mixed}
        return [scan._replace(frame=scan.documents().withColumns(casts), parse=None) for scan in scans]

    def _in_session(self, frames: list[DataFrame]) -> DataFrame:
        """A union belongs to its first frame's session, and that must be the job's, not a scan's."""
        return reduce(DataFrame.union, frames, self._no_rows(frames[0].schema))

    def _no_rows(self, schema: T.StructType) -> DataFrame:
        return (
            self.spark.range(0).select(*(F.lit(None).cast(f.dataType).alias(f.name) for f in schema)).limit(0)
        )


def read_documents(
    spark: SparkSession, source: Source, *, allow_empty: bool = False, usual: T.StructType | None = None
) -> Documents:
    """List the input. Nothing is read until the documents are asked for."""
    if source.table:
        return Documents(spark, source, None, [], usual or T.StructType())
    root, matches = storage.expand(storage.locate(spark, source.path))
    files = list({file.place.path: file for file in storage.walk(matches)}.values())
    if not files and not allow_empty:
        raise DataError(f"The input {source.path} {'holds no files' if matches else 'does not exist'}.")
    for file in files:
        if not storage.is_data(file.place.name):
            raise DataError(
                f'Spark cannot read {file.place}, whose name starts with "{file.place.name[0]}". Rename it.'
            )
    return Documents(spark, source, root, files, usual or T.StructType())


def _format_of(file: Place) -> str:
    # Hadoop decompresses by a lower-case extension only.
    plain = (file.name.rpartition(".")[0] if file.name.endswith(COMPRESSIONS) else file.name).lower()
    for format, extensions in FORMATS.items():
        if plain.endswith(extensions):
            return format
    raise DataError(
        f"{file} has no extension that says how to read it. Give --format ({', '.join(FORMATS)}), "
        "or leave it out with a glob such as --input 'folder/*.jsonl'."
    )


def _after(first: Transform, second: Transform) -> Transform:
    return lambda batches: second(first(batches))
