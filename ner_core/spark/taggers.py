"""A tagger described on the driver, and loaded once in each Python worker."""

import functools
import gc
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructField

from ner_core.resources import Resources
from ner_core.schema import result_schema
from ner_core.spark.shipping import Shipped, ship, ship_package

if TYPE_CHECKING:
    from ner_core.pipeline import Tagger


class TaggerOptions(NamedTuple):
    """The options of `ner_core.Tagger` that are not files, and whether to list the tokens."""

    lang: str = "auto"
    min_score: float = 0.0
    max_candidates: int | None = 5
    tokens: bool = False

    def result_fields(self) -> list[StructField]:
        return from_arrow_schema(result_schema(self.tokens)).fields


class ShippedTagger(NamedTuple):
    """Small enough for a task's closure: the files travel apart, once an executor."""

    models: tuple[Shipped, ...]
    kb: Shipped | None
    version: str  # so that a worker loads a file again once it has been rebuilt
    options: TaggerOptions

    def load(self) -> "Tagger":
        return _load(self._replace(options=self.options._replace(tokens=False)))


def ship_tagger(spark: SparkSession, resources: Resources, options: TaggerOptions) -> ShippedTagger:
    ship_package(spark)
    models = tuple(ship(spark, path) for path in resources.models)
    kb = ship(spark, resources.kb) if resources.kb else None
    return ShippedTagger(models, kb, resources.version, options)


@functools.lru_cache(maxsize=2)
def _load(tagger: ShippedTagger) -> "Tagger":
    from ner_core.pipeline import Tagger

    lang, min_score, max_candidates, _ = tagger.options
    kb: Path | str = tagger.kb.path() if tagger.kb else "none"
    models = [model.path() for model in tagger.models]
    loaded = Tagger(
        models, kb=kb, lang=lang, min_score=min_score, max_candidates=max_candidates, verify=False
    )
    gc.freeze()  # Spark collects after every task, and would walk all of numba's objects each time
    return loaded
