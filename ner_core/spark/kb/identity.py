"""Give every row of evidence its entity's id, the same in every source and in both languages."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from ner_core.linking.knowledge_base import SYNONYM, TABLE, TITLE_ID, TITLE_ID_INFIX, TRANSLATION, TYPES
from ner_core.linking.sources.evidence import REDIRECT

WIKIDATA_ID = r"^Q\d+$"
_RUSSIAN_PERSON = r"^(\p{Lu}[\p{L}-]+), (\p{Lu}[\p{L}-]+)( \p{Lu}[\p{L}-]+)*$"
DOMINANT_SHARE = 2 / 3


def is_settled() -> Column:
    """A row with a user's own id and no title: nothing here can change it, or learn from it."""
    return F.col("title").isNull() & F.col("id").isNotNull() & ~F.col("id").rlike(WIKIDATA_ID)


def follow_redirects(evidence: DataFrame) -> DataFrame:
    """A link to a redirect is a link to its target, and the redirect's own title a synonym."""
    is_redirect = F.col("source") == REDIRECT
    redirects = (
        evidence.where(is_redirect)
        .groupBy("lang", F.col("alias").alias("title"))
        .agg(F.min("title").alias("target"))
    )
    # Wikidata lists some items under a redirect, and they are not its target.
    title = F.when(F.col("id").isNull(), F.coalesce("target", "title")).otherwise(F.col("title"))
    return (
        evidence.join(redirects, ["lang", "title"], how="left")
        .withColumns({"title": title, "source": F.when(is_redirect, SYNONYM).otherwise(F.col("source"))})
        .select(evidence.columns)
    )


def identify_titles(evidence: DataFrame) -> DataFrame:
    """A title takes the id that any source gives it, or else an id made from it."""
    needs_id = F.col("id").isNull() & F.col("title").isNotNull()
    known = evidence.dropna(subset=["title", "id"]).groupBy("lang", "title")
    ids = known.agg(F.mode("id", deterministic=True).alias("known_id"))
    made = F.concat("lang", F.lit(TITLE_ID_INFIX), "title")
    identified = evidence.where(needs_id).join(ids, ["lang", "title"], how="left")
    return (
        identified.withColumn("id", F.coalesce("known_id", made))
        .select(evidence.columns)
        .union(evidence.where(~needs_id))
    )


def find_twins(claims: DataFrame) -> DataFrame:
    """id, twin: entities known only by a title, and the better-known entity that each of them is.

    Sources often share no key: one has a Russian title, another a Wikidata id with the same name.
    Two are taken for one only if the name clearly belongs to the twin, their types agree, and the
    twin has no title of its own in that language.
    """
    level = Window.partitionBy("name", "level")
    claims = claims.repartition("name")
    leaders = (
        claims.withColumn("share", F.col("weight") / F.sum("weight").over(level))
        .withColumn("top", F.min("level").over(Window.partitionBy("name")))
        .where((F.col("level") == F.col("top")) & (F.col("share") >= DOMINANT_SHARE))
        .select(
            "name",
            F.col("id").alias("twin"),
            F.col("langs").alias("twin_langs"),
            F.col("type").alias("twin_type"),
            F.col("weight").alias("twin_weight"),
        )
    )
    types_agree = F.coalesce(F.col("type") == F.col("twin_type"), F.lit(True))
    pairs = (
        claims.where(F.col("level") > 0)
        .join(leaders, "name", how="inner")
        .where((F.col("langs").bitwiseAND(F.col("twin_langs")) == 0) & types_agree)
    )
    pairs = _best(pairs, ["id"], F.desc("twin_weight"), F.asc("twin"))
    return _best(pairs, ["twin", "level"], F.desc("links"), F.asc("id")).select("id", "twin")


def merge_twins(evidence: DataFrame, twins: DataFrame) -> DataFrame:
    # A Russian title may be the twin of an English one, and that of a Wikidata id.
    onward = twins.select(F.col("id").alias("twin"), F.col("twin").alias("last"))
    twins = twins.join(onward, "twin", how="left").select("id", F.coalesce("last", "twin").alias("twin"))
    merged = evidence.join(twins, "id", how="left").withColumn("id", F.coalesce("twin", "id"))
    return merged.select(evidence.columns)


def claims_of(evidence: DataFrame) -> DataFrame:
    """name, id, weight, level (0 for a Wikidata id, 1 for an English title, 2 for a Russian one), and the
    entity's langs (a bit for each that it has a title in), type and links."""
    evidence = evidence.where(F.col("id").rlike(f"{WIKIDATA_ID}|{TITLE_ID}"))
    entities = evidence.groupBy("id").agg(
        F.bit_or(F.when(F.col("title").isNull(), 0).when(F.col("lang") == "en", 1).otherwise(2)).alias(
            "langs"
        ),
        likeliest_type([F.count_if(F.col("type") == type) for type in range(len(TYPES))]).alias("type"),
        F.sum("weight").alias("links"),
    )
    source = F.col("source")
    name = F.when((source == TRANSLATION) | ((source == TABLE) & F.col("title").isNull()), F.col("alias"))
    name = F.coalesce(name, F.regexp_replace("title", _RUSSIAN_PERSON, "$2 $1"), "label")
    level = F.when(F.col("id").startswith("Q"), 0).when(F.col("id").startswith("en"), 1).otherwise(2)
    return (
        evidence.select(F.translate(name, "Ёё", "Ее").alias("name"), "id", "weight")
        .where(F.col("name").rlike("[ А-я]"))  # one word in Latin letters has too many meanings
        .groupBy("name", "id")
        .agg((F.sum("weight") + 1).alias("weight"))
        .join(entities, "id", how="inner")
        .withColumn("level", level)
    )


def likeliest_type(votes: list[Column]) -> Column:
    """The type with most votes; null if there are none."""
    most = F.greatest(*votes)
    return F.when(most > 0, F.array_position(F.array(*votes), most) - 1).cast("int")


def _best(rows: DataFrame, group: list[str], *order: Column) -> DataFrame:
    place = F.row_number().over(Window.partitionBy(*group).orderBy(*order))
    return rows.withColumn("place", place).where(F.col("place") == 1).drop("place")
