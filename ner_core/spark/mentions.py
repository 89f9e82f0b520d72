"""The output table as a flat, lazy Spark table of mentions."""

import os

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from ner_core.analysis.selection import DEFAULT_COLUMNS, DOCUMENT_COLUMNS, Names, Night, Selection
from ner_core.spark.quoting import quoted


def read_mentions(
    spark: SparkSession,
    path: str | os.PathLike[str],
    *,
    since: Night | None = None,
    until: Night | None = None,
    types: Names | None = None,
    min_score: float = 0.0,
    columns: Names = DEFAULT_COLUMNS,
    keep: Names = (),
) -> DataFrame:
    """The table of `ner_core.analysis.read_mentions`, which describes the options."""
    selection = Selection.of(since, until, types, min_score, columns, keep)
    # Only kept columns can differ from night to night.
    documents = spark.read.parquet(os.fspath(path), mergeSchema=bool(selection.keep))
    names = selection.flat_columns(os.fspath(path), documents.columns)
    if selection.since:
        documents = documents.where(F.col("date") >= selection.since)
    if selection.until:
        documents = documents.where(F.col("date") <= selection.until)
    mentions = _flatten(documents, selection)
    if selection.min_score:
        mentions = mentions.where(F.col("score") >= F.lit(selection.min_score).cast("float"))
    if selection.types is not None:
        mentions = mentions.where(F.upper("type").isin(selection.types))
    return mentions.select(*map(quoted, names))


def _flatten(documents: DataFrame, selection: Selection) -> DataFrame:
    stored = {name: name for name in DOCUMENT_COLUMNS if name in documents.columns} | selection.kept
    return documents.select(
        *(quoted(name).alias(flat_name) for name, flat_name in stored.items()),
        F.xxhash64("_metadata.file_path", "_metadata.row_index").alias("doc_key"),
        # Zipping single fields lets Spark skip the others in Parquet; exploding `entities` reads them all.
        F.inline(F.arrays_zip(*(F.col(f"entities.{field}").alias(field) for field in selection.fields))),
    )
