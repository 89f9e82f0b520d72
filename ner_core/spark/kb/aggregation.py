"""From identified evidence to the three tables that `linking.packing` lays out."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from ner_core.linking.knowledge_base import EVERY_FOLD, FOLDS, MAX_PAGES, PER, TITLE_ID, TRANSLATION, TYPES
from ner_core.linking.packing import VOTE_COLUMNS
from ner_core.linking.sources.evidence import DISAMBIGUATION, MAPPING
from ner_core.linking.sources.keying import key_names
from ner_core.linking.sources.variants import IMPLIED, TYPE_BY_TITLE, implied_names
from ner_core.spark.kb.identity import WIKIDATA_ID, likeliest_type

_KEYED = "key long, entity long, count double, sources int, spellings int, words int, folds int"
_FULL_NAME_BONUS = 100  # a person's surname is commoner than the full name, and a worse label


def entities_of(evidence: DataFrame, min_count: float) -> DataFrame:
    """One row an entity: the columns that `pack` and `implied_names` take."""
    source, title, label = F.col("source"), F.col("title"), F.col("label")
    is_english = (F.col("lang") == "en").cast("int")
    # An English title is the best name, then a Russian one, a label, and last of all an alias.
    rank = F.when(title.isNotNull(), 4 + is_english).when(label.isNotNull(), 2 + is_english).otherwise(0)
    names = (
        evidence.dropna(subset="id")
        .repartition("id")
        .groupBy("id", F.coalesce(title, label, "alias").alias("name"), rank.alias("rank"), "freebase_id")
        .agg(
            F.sum("weight").alias("weight"),
            *(F.count_if(F.col("type") == at).alias(column) for at, column in enumerate(VOTE_COLUMNS)),
            F.bit_or(F.when(source != MAPPING, _folds()).otherwise(0)).alias("folds"),
            F.bool_or(source == DISAMBIGUATION).alias("is_list"),
            F.bool_or((source == TRANSLATION) | (F.col("lang") == "ru")).alias("in_russian"),
        )
    )
    is_full_name = (F.col(VOTE_COLUMNS[PER]) > 0) & F.col("name").contains(" ")
    weight = F.col("weight") * F.when(is_full_name, _FULL_NAME_BONUS).otherwise(1)
    merit = F.struct(
        F.col("name").isNotNull(), "rank", weight, ~F.col("name").rlike("[А-я]"), F.length("name"), "name"
    )
    entities = names.groupBy("id").agg(
        F.coalesce(F.max(merit)["name"], "id").alias("name"),
        F.collect_set(F.when(F.col("rank") >= 4, F.col("name"))).alias("titles"),
        F.min("freebase_id").alias("freebase_id"),
        F.sum("weight").alias("popularity"),
        *(F.sum(column).alias(column) for column in VOTE_COLUMNS),
        F.bit_or("folds").alias("folds"),
        F.bool_or("is_list").alias("is_list"),
        F.bool_or("in_russian").alias("in_russian"),
    )
    is_wiki = F.col("id").rlike(f"{WIKIDATA_ID}|{TITLE_ID}")
    needs_guess = is_wiki & (F.greatest(*VOTE_COLUMNS) == 0) & (F.size("titles") > 0)
    by_title = {
        VOTE_COLUMNS[type]: F.when(needs_guess, F.col("name").rlike(pattern).cast("long")).otherwise(
            F.col(VOTE_COLUMNS[type])
        )
        for type, pattern in TYPE_BY_TITLE.items()
    }
    type = likeliest_type([F.col(column) for column in VOTE_COLUMNS])
    kept = (F.col("folds") != 0) & ~F.col("is_list") & (F.col("popularity") >= min_count)
    return (
        entities.where(kept)
        .withColumns(by_title)
        .select(
            _entity(),
            *("id", "name", "titles", "freebase_id", "popularity", "folds", *VOTE_COLUMNS),
            type.alias("type"),
            (~F.col("in_russian") & F.col("id").rlike(WIKIDATA_ID) & (type < len(TYPES) - 1)).alias(
                "needs_sound"
            ),
        )
    )


def candidates_of(evidence: DataFrame, entities: DataFrame) -> DataFrame:
    """One row for each name's key and entity, from the aliases given and those that titles imply."""

    def imply(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return map(implied_names, batches)

    def key(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return map(key_names, batches)

    given = evidence.where((F.col("source") > 0) & F.col("alias").isNotNull()).select(
        "alias", "source", _entity(), F.col("weight").alias("count"), _folds().alias("folds")
    )
    titled = entities.where(F.size("titles") > 0).drop("id", "name", "freebase_id", *VOTE_COLUMNS)
    names = given.union(titled.mapInArrow(imply, from_arrow_schema(IMPLIED)))
    return (
        names.mapInArrow(key, _KEYED)
        .groupBy("key", "entity")
        .agg(
            F.sum("count").cast("float").alias("count"),
            *(F.bit_or(column).alias(column) for column in ("sources", "spellings", "folds")),
            F.min("words").alias("words"),
        )
    )


def pages_of(evidence: DataFrame) -> DataFrame:
    """For each entity, the documents with the lowest keys among those that link it: a MinHash sample."""
    links = evidence.dropna(subset="page").select(_entity(), "page", "topic").repartition("entity").distinct()
    place = F.row_number().over(Window.partitionBy("entity").orderBy("page"))
    return links.withColumn("place", place).where(F.col("place") <= MAX_PAGES).drop("place")


def _entity() -> Column:
    return F.xxhash64("id").alias("entity")


def _folds() -> Column:
    return F.coalesce(F.expr(f"shiftleft(1, int(page % {FOLDS}))"), F.lit(EVERY_FOLD))
