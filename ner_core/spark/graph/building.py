"""`build_graph`: the mentions with their incidences, the name-to-phrase graphs and the mention graph."""

from dataclasses import replace

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from ner_core.errors import DataError, UsageError
from ner_core.graph.lexicon import Lexicon
from ner_core.graph.mentions import find_mentions
from ner_core.graph.neighbours import link_blocks
from ner_core.graph.passage import Passage
from ner_core.graph.settings import BLOCK_SIZE
from ner_core.graph.tables import EDGES, MENTIONS
from ner_core.graph.word_clusters import clusters_digest
from ner_core.resources import Resources
from ner_core.source import Source
from ner_core.spark.graph import dictionary
from ner_core.spark.graph.spans import SpanFinder, span_finder
from ner_core.spark.graph.steps import (
    Folder,
    few_partitions,
    input_paths,
    on_passage,
    open_output,
    usable_texts,
    work_folder,
)
from ner_core.spark.publishing import Record, publish
from ner_core.spark.sources import Documents, read_documents

JOB = "build_graph"


def build_graph(
    spark: SparkSession,
    source: Source,
    output: str,
    spans: str,
    tagger: Resources,
    dictionary_path: str | None,
) -> Record:
    """Write mentions/, neighbours/ and name_phrases/. Returns the counts."""
    with (
        publish(spark, output, job=JOB, inputs=input_paths(source, dictionary_path)) as run,
        few_partitions(spark),
    ):
        finder, folder = span_finder(spark, spans, tagger), Folder(spark, run.place)
        documents = read_documents(spark, finder.reading(source))
        with work_folder(spark, output) as work:
            lexicon = find_lexicon(documents, work, finder, dictionary_path)
        mentions = write_graph(documents, folder, finder, lexicon)
        folder.write("name_phrases", _name_phrases(mentions))
        folder.write_lexicon(lexicon)
        counts = {name: folder.count(name) for name in ("mentions", "neighbours", "name_phrases")}
        run.record |= {
            "input": documents.describe(),
            "reading": _reading(documents),
            "texts": _fingerprint(documents, finder),
            "spans": spans,
            "version": finder.version,
            "word_clusters": clusters_digest(),
            "counts": counts,
        }
    return counts


def find_lexicon(
    documents: Documents, folder: Folder, finder: SpanFinder, dictionary_path: str | None
) -> Lexicon:
    """That of a published dictionary; without one, it is built in `folder`."""
    if dictionary_path:
        return open_output(folder.spark, dictionary_path, dictionary.JOB)[0].read_lexicon()
    return dictionary.build_lexicon(documents, folder, for_names=finder.kind == "dictionary")


def write_graph(documents: Documents, folder: Folder, finder: SpanFinder, lexicon: Lexicon) -> DataFrame:
    """Write mentions/ and neighbours/, and return the mentions."""

    def step(passage: Passage, rows: pa.RecordBatch) -> pa.RecordBatch:
        return find_mentions(passage, rows["doc_id"], finder.find(rows))

    mentions = folder.write_batches("mentions", documents, on_passage(folder.spark, lexicon, step), MENTIONS)
    folder.write("neighbours", _neighbours(mentions))
    return mentions


def check_graph(folder: Folder, record: Record, documents: Documents, finder: SpanFinder) -> None:
    """A published graph must be that of these documents and these spans."""
    if record["version"] != finder.version:
        raise UsageError(f"The graph {folder.place} has the spans of another model. Give the same --model.")
    if record["word_clusters"] != clusters_digest():
        raise DataError(f"The graph {folder.place} was built with another bundled model. Run {JOB} again.")
    untouched = record["reading"] and record["reading"] == _reading(documents)
    if not untouched and record["texts"] != _fingerprint(documents, finder):
        what = "texts or entities" if finder.columns else "texts"
        raise UsageError(
            f"The graph {folder.place} was built from other {what} than those of {documents.source.path}. "
            f"Run {JOB} on this input, or leave --graph out."
        )


def in_blocks(mentions: DataFrame) -> DataFrame:
    """Adds `block`: a name's mentions, or about BLOCK_SIZE of them, so that no name can stall a task."""
    sizes = mentions.groupBy("name").count().where(F.col("count") > BLOCK_SIZE)
    part = F.coalesce(F.col("mention") % F.ceil(F.col("count") / BLOCK_SIZE), F.lit(0))
    return mentions.join(F.broadcast(sizes), "name", "left").withColumn("block", F.xxhash64("name", part))


def _neighbours(mentions: DataFrame) -> DataFrame:
    rows = in_blocks(mentions).select("block", "mention", "context")
    blocks = rows.repartition("block").sortWithinPartitions("block", "mention")
    return blocks.mapInArrow(link_blocks, from_arrow_schema(EDGES))


def _name_phrases(mentions: DataFrame) -> DataFrame:
    """W_L and W_R: how often a name has a phrase on that side."""
    sides = mentions.unpivot("name", ["left", "right"], "side", "phrase").where(F.col("phrase").isNotNull())
    return sides.groupBy("side", "name", "phrase").count()


def _reading(documents: Documents) -> str | None:
    """The same while the same files are read in the same way, which spares a pass. A table has none."""
    files = documents.describe()["hash"]
    return files and f"{files} {replace(documents.source, keep=())}"


def _fingerprint(documents: Documents, finder: SpanFinder) -> str:
    """The same for the same texts, and gold spans stored in the same way, in any order and any files."""
    row = F.xxhash64("text", *(F.col(name).cast("string") for name in finder.columns))
    return str(usable_texts(documents, *finder.columns).agg(F.sum(row.cast("decimal(38)"))).collect()[0][0])
