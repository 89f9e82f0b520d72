"""Users' own tables: aliases of entities, and ids of titles."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from ner_core.errors import DataError
from ner_core.linking.knowledge_base import MAX_ID_CHARS, TABLE, TYPE_OF
from ner_core.linking.sources.evidence import MAPPING, PROBLEM
from ner_core.source import FORMATS
from ner_core.spark.kb.inputs import as_evidence, list_files, read_head
from ner_core.spark.sources import Source, read_documents
from ner_core.spark.storage import Entry
from ner_core.tables import find_column, find_layout, require_column

COLUMNS = ("alias", "entity_id", "entity_name", "count", "type", "lang", "freebase_id")
_MAX_FREEBASE_BYTES = 255
_MAX_COUNT = 1e15
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")  # what UTF-16 or a binary file shows when read as UTF-8


def read_aliases(spark: SparkSession, path: str, encoding: str) -> DataFrame:
    """alias with entity_id, entity_name or both. A row without a count counts once."""
    fix = "An alias table needs alias and entity_id; a table that gives titles their ids goes with --titles."
    rows = _read(spark, path, encoding, "alias", ("entity_id", "entity_name"), fix)
    count = F.col("count").try_cast("double")
    problem = F.when(
        F.col("entity_id").isNull() & F.col("entity_name").isNull() & F.col("alias").isNotNull(),
        F.format_string('the alias "%s" has no entity_id.', "alias"),
    ).when(
        F.col("count").isNotNull() & ~F.coalesce(count.between(0, _MAX_COUNT), F.lit(False)),
        F.format_string(
            'the count "%s" of "%s" is not a plain number of 0 or more, such as 1200.', "count", "alias"
        ),
    )
    return _evidence(rows, path, problem, TABLE, alias=F.col("alias"), weight=F.coalesce(count, F.lit(1.0)))


def read_titles(spark: SparkSession, path: str, encoding: str) -> DataFrame:
    """entity_name with its entity_id."""
    fix = "--titles takes entity_name and entity_id."
    rows = _read(spark, path, encoding, "entity_name", ("entity_id",), fix)
    return _evidence(rows, path, F.lit(None), MAPPING)


def _format(file: Entry) -> str:
    return "parquet" if file.place.name.lower().endswith(FORMATS["parquet"]) else "csv"


def _header(file: Entry, encoding: str) -> Sequence[str]:
    if _format(file) == "parquet":
        try:
            with file.place.open() as data:
                return parquet.read_schema(data).names
        except pa.ArrowException as error:
            raise DataError(f"{file.place} cannot be read as Parquet: {error}") from None
    header = find_layout(
        read_head(file).decode(Source("", encoding=encoding).codec, "replace"), COLUMNS
    ).columns
    if _CONTROL.search("".join(header)):
        raise DataError(f"{file.place} is not {encoding} text. Name its encoding with --encoding.")
    return header


def _read(
    spark: SparkSession, path: str, encoding: str, main: str, one_of: Sequence[str], fix: str
) -> DataFrame:
    """The rows of every file, each by its own header, which must have `main` and `one_of` the others."""
    alike: dict[Source, list[Entry]] = {}
    for file in list_files(spark, path):
        if not file.size:
            continue
        header, where = _header(file, encoding), str(file.place)
        require_column(header, main, source=where, fix=fix)
        require_column(header, *one_of, source=where, fix=fix)
        present = (name for name in COLUMNS if find_column(header, name, source=where) is not None)
        keep = tuple(f"{name}:its_{name}" for name in present if name != main)
        source = Source(path, text_col=main, keep=keep, format=_format(file), encoding=encoding)
        alike.setdefault(source, []).append(file)
    return reduce(DataFrame.union, (_cells(spark, source, files) for source, files in alike.items()))


def _cells(spark: SparkSession, source: Source, files: list[Entry]) -> DataFrame:
    """Every one of COLUMNS as a trimmed string, null where blank or absent, and `error`."""
    cells = {column: F.col(name).cast("string") for column, name in source.kept}
    cells[source.text_col] = F.col("text")
    blank = F.lit(" \t\r\n\u00a0")
    return (
        replace(read_documents(spark, source), files=files)
        .frame()
        .select(
            "error",
            *(
                (F.nullif(F.btrim(cells[name], blank), F.lit("")) if name in cells else F.lit(None))
                .cast("string")
                .alias(name)
                for name in COLUMNS
            ),
        )
    )


def _evidence(rows: DataFrame, path: str, problem: Column, source: int, **columns: Column) -> DataFrame:
    too_long = (F.greatest(*map(F.length, ("alias", "entity_id", "entity_name"))) > MAX_ID_CHARS) | (
        F.octet_length("freebase_id") > _MAX_FREEBASE_BYTES
    )
    start = F.left(F.coalesce("alias", "entity_name"), F.lit(40))
    problem = F.coalesce(
        "error",
        problem,
        F.when(
            too_long,
            F.format_string(f'the row of "%s" has a name or id of over {MAX_ID_CHARS} characters.', start),
        ),
    )
    # `lang` says which Wikipedia has the title. Where it is missing, the script does.
    script = F.when(F.col("entity_name").rlike("[А-яЁё]"), "ru").otherwise("en")
    types = F.create_map(*(F.lit(item) for pair in TYPE_OF.items() for item in pair))
    good = {
        "lang": F.when(
            F.lower("lang").isin("en", "ru") & F.lit(source == MAPPING), F.lower("lang")
        ).otherwise(script),
        "title": F.col("entity_name"),
        "id": F.col("entity_id"),
        "type": F.try_element_at(types, F.upper("type")),
        "freebase_id": F.col("freebase_id"),
    } | columns
    good["alias"] = F.coalesce(F.concat(F.lit(f"{path}: "), problem), columns.get("alias", F.lit(None)))
    return as_evidence(rows, source=F.when(problem.isNull(), source).otherwise(PROBLEM), **good)
