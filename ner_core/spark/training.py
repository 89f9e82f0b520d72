"""Training on Spark: partitions make examples once, then learn and mix their weights each epoch."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from pyspark import RDD, Broadcast, StorageLevel
from pyspark.sql import Row, SparkSession

from ner_core.corpora import LabelledDocument
from ner_core.corpora.records import documents_from_records
from ner_core.spark import storage
from ner_core.spark.shipping import Shipped, ship
from ner_core.tagging.examples import Examples, make_examples
from ner_core.tagging.learning import learn_epoch
from ner_core.tagging.mixing import Rows, changed, changes, mixed
from ner_core.tagging.model import Model
from ner_core.tagging.plan import Census, Plan, make_plan
from ner_core.tagging.settings import Corpus, Settings
from ner_core.tagging.training import Epoch, aside_step, fit
from ner_core.tagging.weights import Weights

_SHARD_CHARACTERS = 4_000_000  # what a task holds as examples at one time
_SENT_DOCUMENTS = 5_000


class _Entry(NamedTuple):
    """A document, with the number of its corpus and a hash of its text that spreads and orders them."""

    key: int
    corpus: int
    document: LabelledDocument


def train_on_spark(
    spark: SparkSession,
    corpora: Sequence[Corpus],
    settings: Settings,
    partitions: int,
    *,
    paths: Sequence[str] = (),
    dev: Iterable[LabelledDocument] = (),
    on_epoch: Callable[[Epoch], None] | None = None,
) -> Model:
    """Like `tagging.train`. Executors read the corpora whose `paths` are Parquet; others stream to them."""
    context = spark.sparkContext
    read = [
        _documents(spark, corpus, paths[number] if paths else None).map(partial(_keyed, number))
        for number, corpus in enumerate(corpora)
    ]
    entries = context.union(read).repartitionAndSortWithinPartitions(partitions, lambda key: key[0]).values()
    counted = entries.mapPartitions(_censuses).collect()
    censuses = [
        Census.total([census for at, census in counted if at == number]) for number in range(len(corpora))
    ]
    plan = make_plan(corpora, censuses, settings)
    is_aside = partial(_is_aside, plan.trusted, aside_step(plan))
    aside = entries.filter(is_aside).map(lambda entry: entry.document).collect()
    shared_plan, kb = context.broadcast(plan), ship(spark, plan.kb) if plan.kb else None
    shards = entries.mapPartitions(partial(_shards, shared_plan, kb, settings, is_aside))
    shards.persist(StorageLevel.DISK_ONLY)

    def learn(weights: Weights, epoch: int, waiting: bool) -> Weights:
        before = Rows(*weights.used())
        shared = context.broadcast(before)
        parts = shards.mapPartitionsWithIndex(
            partial(_learn_part, shared, settings, epoch, waiting, partitions)
        )
        pooled = parts.groupByKey(partitions).mapValues(partial(_mix, settings)).collect()
        shared.destroy()
        buckets = [rows for _, rows in sorted(pooled, key=lambda item: item[0])]
        return changed(before, Rows(*map(np.concatenate, zip(*buckets, strict=True))))

    try:
        return fit(plan, settings, learn, list(dev), aside, on_epoch)
    finally:
        shards.unpersist()


def _documents(spark: SparkSession, corpus: Corpus, path: str | None) -> "RDD[LabelledDocument]":
    if path and _is_parquet(spark, path):
        rows = spark.read.option("recursiveFileLookup", True).parquet(path).rdd
        return rows.mapPartitions(partial(_from_rows, path))
    context, documents = spark.sparkContext, iter(corpus.documents)
    sent = [context.emptyRDD()]
    while batch := list(islice(documents, _SENT_DOCUMENTS)):
        # Checkpointed, a batch lives on the executors and the driver lets go of it.
        part = context.parallelize(batch, 1).map(lambda document: document)
        part.localCheckpoint()
        part.count()
        sent.append(part)
    return context.union(sent)


def _from_rows(path: str, rows: Iterable[Row]) -> Iterator[LabelledDocument]:
    records = ((number, f"A row of {path}", row.asDict(recursive=True)) for number, row in enumerate(rows))
    return documents_from_records(records, path, path)


def _is_parquet(spark: SparkSession, path: str) -> bool:
    files = [file.place.name for file in storage.walk(storage.expand(storage.locate(spark, path))[1])]
    return bool(files) and all(name.lower().endswith(".parquet") for name in files)


def _keyed(corpus: int, document: LabelledDocument) -> tuple[tuple[int, int, str], _Entry]:
    key = zlib.crc32(document.text.encode(errors="replace"))
    return (key, corpus, document.id), _Entry(key, corpus, document)


def _is_aside(trusted: list[int], step: int, entry: _Entry) -> bool:
    return entry.corpus in trusted and (entry.key >> 8) % step == 0


def _batches(entries: Iterable[_Entry]) -> Iterator[list[_Entry]]:
    batch: list[_Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.document.text)
        if size >= _SHARD_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _censuses(entries: Iterable[_Entry]) -> Iterator[tuple[int, Census]]:
    for batch in _batches(entries):
        for corpus in {entry.corpus for entry in batch}:
            yield corpus, Census.of(entry.document for entry in batch if entry.corpus == corpus)


def _shards(
    shared: "Broadcast[Plan]",
    kb: Shipped | None,
    settings: Settings,
    is_aside: Callable[[_Entry], bool],
    entries: Iterable[_Entry],
) -> Iterator[tuple[Examples, np.ndarray]]:
    plan = shared.value
    for batch in _batches(entries):
        documents, corpus = [entry.document for entry in batch], np.array([entry.corpus for entry in batch])
        examples = make_examples(
            documents, corpus, plan.labellings, plan.model, settings.caseless > 0, kb.path() if kb else None
        )
        yield examples, np.flatnonzero([is_aside(entry) for entry in batch])


def _learn_part(
    shared: "Broadcast[Rows]",
    settings: Settings,
    epoch: int,
    waiting: bool,
    partitions: int,
    part: int,
    shards: Iterable[tuple[Examples, np.ndarray]],
) -> Iterator[tuple[int, tuple[int, Rows]]]:
    """One partition's changes, split by feature key so that they are mixed in parallel too."""
    weights, rng = Weights.of(*shared.value), np.random.default_rng([settings.seed, epoch, part])
    for examples, aside in shards:
        weights = learn_epoch(examples, weights, settings, rng, aside if waiting else aside[:0])
    change = changes(shared.value, weights)
    bucket = (change.keys >> np.uint64(32)) % np.uint64(partitions)
    return ((number, (part, change.where(bucket == number))) for number in range(partitions))


def _mix(settings: Settings, parts: Iterable[tuple[int, Rows]]) -> Rows:
    # In a fixed order, since sums of floats depend on it.
    ordered = [rows for _, rows in sorted(parts, key=lambda item: item[0])]
    return mixed(ordered, sum_history=settings.algorithm == "logistic")
