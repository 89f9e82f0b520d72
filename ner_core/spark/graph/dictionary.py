"""`build_dictionary`: the corpus's words, its significant n-grams, and its names and phrases."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from ner_core.errors import DataError
from ner_core.graph.lexicon import MAX_REJECTED, MAX_WORDS, Lexicon
from ner_core.graph.morphology import analyse
from ner_core.graph.ngrams import count_entries, count_ngrams
from ner_core.graph.passage import count_words
from ner_core.graph.settings import MIN_SIGNIFICANCE, significance
from ner_core.graph.tables import COUNTS, ENTRIES, NGRAMS, WORD_COUNTS, WORDS
from ner_core.source import Source
from ner_core.spark.graph.steps import (
    Folder,
    each_batch,
    each_passage,
    few_partitions,
    input_paths,
    most_frequent,
    work_folder,
)
from ner_core.spark.publishing import Record, publish
from ner_core.spark.sources import Documents, read_documents
from ner_core.spark.sources.scans import count_cores

JOB = "build_dictionary"


def build_dictionary(spark: SparkSession, source: Source, output: str, min_significance: float) -> Record:
    """Write names/, phrases/ and words/. Returns the counts."""
    with (
        publish(spark, output, job=JOB, inputs=input_paths(source)) as run,
        work_folder(spark, output) as work,
        few_partitions(spark),
    ):
        documents, folder = read_documents(spark, source), Folder(spark, run.place)
        lexicon, words = _build_words(documents, folder, work)
        lexicon, ngrams = _score_ngrams(documents, work, lexicon, words, min_significance)
        folder.write_lexicon(lexicon)
        entries = work.write(
            "entries", _entries(documents, lexicon).join(ngrams.drop("count"), "key", "left")
        )
        counts = {"tokens": lexicon.tokens}
        for kind, wanted in (("name", F.col("is_name")), ("phrase", ~F.col("is_name"))):
            table = entries.where(wanted).select(F.col("lemmas").alias(kind), "text", "count", "significance")
            folder.write(f"{kind}s", table.orderBy(F.desc("count"), kind))
            counts[f"{kind}s"] = folder.count(f"{kind}s")
        run.record |= {"input": documents.describe(), "min_significance": min_significance, "counts": counts}
    return counts


def build_lexicon(documents: Documents, work: Folder, *, for_names: bool) -> Lexicon:
    """The part of the dictionary that the graph needs. Only the finding of names needs the n-grams."""
    lexicon, words = _build_words(documents, work, work)
    return _score_ngrams(documents, work, lexicon, words, MIN_SIGNIFICANCE)[0] if for_names else lexicon


def _build_words(documents: Documents, folder: Folder, work: Folder) -> tuple[Lexicon, DataFrame]:
    """Each distinct word of the corpus goes through pymorphy3 once."""
    counted = each_batch(documents, lambda batch: count_words(batch["text"]), WORD_COUNTS)
    distinct = counted.groupBy("word").agg(*(F.sum(name).alias(name) for name in COUNTS))
    # Words are few bytes and much work, so Spark would leave them to too few tasks.
    analysed = each_batch(distinct.repartition(count_cores(folder.spark)), _analyse, WORDS)
    by_lemma = {name: F.sum(name).over(Window.partitionBy("lemma_key")) for name in COUNTS}
    words = folder.write("words", analysed.withColumn("word_count", F.col("count")).withColumns(by_lemma))
    tokens = words.agg(F.sum("word_count")).collect()[0][0]
    if not tokens:
        raise DataError(
            f"The input {documents.source.path} holds no Russian text, and this job reads no other. "
            "If it is not UTF-8, give --encoding."
        )
    # In one chunk, or Arrow would join the chunks again for every batch that takes rows.
    return Lexicon(most_frequent(folder, "words", WORDS, MAX_WORDS, work).combine_chunks(), tokens), words


def _analyse(counts: pa.RecordBatch) -> pa.RecordBatch:
    analysis = [column.combine_chunks() for column in analyse(counts["word"].to_pylist()).columns]
    return pa.record_batch([*analysis, *counts.select(COUNTS).columns], WORDS)


def _score_ngrams(
    documents: Documents, work: Folder, lexicon: Lexicon, words: DataFrame, min_significance: float
) -> tuple[Lexicon, DataFrame]:
    """An n-gram's significance is that of its weakest split in two."""
    found = each_passage(documents, lexicon, lambda passage, _: count_ngrams(passage), NGRAMS)
    totals = F.sum("count").alias("count"), F.first("splits").alias("splits")
    counted = work.write("counted", found.groupBy("key").agg(*totals))
    lemmas = words.select("lemma_key", "count").distinct()
    frequencies = counted.select("key", "count").union(lemmas)
    splits = counted.select("key", "count", F.inline("splits"))
    for side in ("left", "right"):
        splits = splits.join(frequencies.toDF(side, f"{side}_count"), side, "inner")
    score = significance(F.col("count"), F.col("left_count"), F.col("right_count"), lexicon.tokens)
    ngrams = work.write("ngrams", splits.groupBy("key", "count").agg(F.min(score).alias("significance")))
    work.write("weak", ngrams.where(F.col("significance") <= min_significance))
    rejected = most_frequent(work, "weak", pa.schema([NGRAMS.field("key")]), MAX_REJECTED, work)["key"]
    return replace(lexicon, rejected=np.sort(rejected.to_numpy()), min_significance=min_significance), ngrams


def _entries(documents: Documents, lexicon: Lexicon) -> DataFrame:
    """Each name and phrase with its count, and the way in which it is most often written."""
    found = each_passage(documents, lexicon, lambda passage, _: count_entries(passage), ENTRIES)
    entry = ("is_name", "key", "lemmas")
    forms = found.repartition("key").groupBy(*entry, "text").agg(F.sum("count").alias("count"))
    usual = F.max(F.struct("count", "text"))["text"]
    return forms.groupBy(*entry).agg(usual.alias("text"), F.sum("count").alias("count"))
