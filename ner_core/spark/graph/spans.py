"""Where mentions come from: the dictionary's rules, a tagger, or the input's own labels."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import SparkSession

from ner_core.corpora import LabelledDocument
from ner_core.corpora.document import UNTYPED
from ner_core.corpora.records import spans_from_entities
from ner_core.graph.in_memory import build_lexicon
from ner_core.graph.mentions import untyped
from ner_core.graph.passage import Passage
from ner_core.graph.seeds import Seeds
from ner_core.graph.typer import span_counts
from ner_core.resources import Resources, resolve
from ner_core.source import Source
from ner_core.spark.taggers import ShippedTagger, TaggerOptions, ship_tagger
from ner_core.tagging.labelled import Spans
from ner_core.text.passages import screen

GOLD = "gold_entities"


class SpanFinder(NamedTuple):
    """Small enough for a task's closure. `kind` is one of SPAN_SOURCES."""

    kind: str
    tagger: ShippedTagger | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it needs beside the text."""
        return (GOLD,) if self.kind == "gold" else ()

    @property
    def version(self) -> str | None:
        return self.tagger.version if self.tagger else None

    def reading(self, source: Source) -> Source:
        return replace(source, keep=(*source.keep, *(f"entities:{name}" for name in self.columns)))

    def find(self, batch: pa.RecordBatch) -> Spans | None:
        """None leaves it to the dictionary. Gold is the batch's last column; its types are not used."""
        if self.tagger:
            return _tagged_spans(self.tagger.load().tag_batch(batch["text"])["entities"])
        if self.kind == "gold":
            texts = screen(batch["text"]).texts(0, len(batch)).cast(pa.large_string())  # bad ones are empty
            columns = (each.to_pylist() for each in (batch["doc_id"], texts, batch.columns[-1]))
            return untyped(Spans.of([_gold_document(*row) for row in zip(*columns, strict=True)]))
        return None


def best_finder(spark: SparkSession, seeds: Seeds, resources: Resources) -> SpanFinder:
    """The tagger, unless the dictionary's rules have the higher span F1 on the labelled documents."""
    tagger, texts = span_finder(spark, "tagger", resources), seeds.texts()
    if not seeds.documents:
        return tagger
    passage = Passage(texts, build_lexicon([texts]))
    tagged = span_counts(seeds, passage, tagger.find(pa.record_batch({"text": texts})))
    return SpanFinder("dictionary") if span_counts(seeds, passage, None).f1 > tagged.f1 else tagger


def span_finder(spark: SparkSession, kind: str, resources: Resources) -> SpanFinder:
    """`resources` has the model for the kind "tagger"."""
    if kind != "tagger":
        return SpanFinder(kind)
    model_alone = resolve(resources.models, "none", verify=False)  # links change no span
    return SpanFinder(kind, ship_tagger(spark, model_alone, TaggerOptions(lang="ru", max_candidates=0)))


def _tagged_spans(entities: pa.ListArray) -> Spans:
    flat = entities.flatten()
    start, end, score = (flat.field(name).to_numpy() for name in ("start", "end", "score"))
    types = flat.field("type").dictionary_encode()
    rows = entities.value_parent_indices().to_numpy()
    return Spans(rows, start, end, types.indices.to_numpy(), score, tuple(types.dictionary.to_pylist()))


def _gold_document(doc_id: str, text: str, entities: Any) -> LabelledDocument:
    if isinstance(entities, str):  # JSON Lines and CSV keep a nested column as a string
        with suppress(ValueError):
            entities = json.loads(entities)
    entities = list(map(_of_no_type, entities)) if isinstance(entities, list) else entities
    spans = spans_from_entities(entities, text, f"The input's document {doc_id!r}") if text else ()
    return LabelledDocument(doc_id, text, spans)


def _of_no_type(entity: Any) -> Any:
    """The reader of labelled data asks for a type, and gold spans need none."""
    if isinstance(entity, dict):
        return {key: value for key, value in entity.items() if key.lower() != "type"} | {"type": UNTYPED}
    return [*entity[:2], UNTYPED] if isinstance(entity, list) and len(entity) > 1 else entity
