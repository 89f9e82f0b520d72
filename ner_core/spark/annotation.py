"""Tag a DataFrame's texts: the way in from Spark code."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from ner_core.errors import UsageError
from ner_core.resources import check_min_score, resolve
from ner_core.spark.taggers import TaggerOptions, ship_tagger
from ner_core.tables import require_column


def annotate(
    df: DataFrame,
    text_col: str = "text",
    *,
    models: Sequence[str | Path] | str | Path = (),
    kb: str | Path = "bundled",
    lang: str = "auto",
    min_score: float = 0.0,
    max_candidates: int | None = 5,
    tokens: bool = False,
) -> DataFrame:
    """Every row and column of `df`, with lang, n_tokens, version, status, error and entities added.

    The options are those of `ner_core.Tagger`; `tokens` adds that column too. The result is lazy, so
    each action on it tags again: write it or cache it first.
    """
    check_min_score(min_score)
    options = TaggerOptions(lang, min_score, max_candidates, tokens)
    given, added = df.schema.fields, options.result_fields()
    at = require_column(df.columns, text_col, source="The DataFrame", fix="Name it with text_col=.")
    _check_columns(given, added, given[at])
    resources = resolve(models, kb, lang)
    shipped = ship_tagger(df.sparkSession, resources, options)

    # By position, because mapInArrow trips over dots in names.
    names = [f"c{n}" for n in range(len(given) + len(added))]
    rows = df.toDF(*names[: len(given)])
    if isinstance(given[at].dataType, T.NullType):
        rows = rows.withColumn(names[at], F.col(names[at]).cast("string"))

    def tag(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        tagger = shipped.load()
        for batch in batches:
            result = tagger.tag_batch(batch.column(at), tokens=tokens)
            yield pa.RecordBatch.from_arrays([*batch.columns, *result.columns], names)

    fields = zip(names, [*rows.schema.fields, *added], strict=True)
    schema = T.StructType([T.StructField(name, f.dataType, metadata=f.metadata) for name, f in fields])
    return rows.mapInArrow(tag, schema).toDF(*(field.name for field in [*given, *added]))


def _check_columns(given: list[T.StructField], added: list[T.StructField], text: T.StructField) -> None:
    if not isinstance(text.dataType, T.StringType | T.BinaryType | T.NullType):
        raise UsageError(
            f'The column "{text.name}" holds {text.dataType.simpleString()}, not text. '
            "Cast it to string, or name another with text_col=."
        )
    for name in (field.name for field in given):
        if name.lower() in (field.name for field in added):
            raise UsageError(
                f'annotate adds a column "{name.lower()}", and the DataFrame has one. '
                f'Rename yours first: df.withColumnRenamed("{name}", "source_{name}").'
            )
