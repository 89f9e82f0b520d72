"""Training on Spark: partitions make examples once, then learn and mix their weights each epoch."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from pyspark import RDD, Broadcast, StorageLevel
from pyspark.sql import Row, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from ner_core.corpora import LabelledDocument, Span
from ner_core.corpora.document import respelled
from ner_core.corpora.records import documents_from_records
from ner_core.spark import storage
from ner_core.spark.places import LocalPlace, Place
from ner_core.spark.publishing import scratch
from ner_core.spark.shipping import Shipped, ship
from ner_core.spark.sources.scans import load
from ner_core.tagging.examples import Examples, make_examples
from ner_core.tagging.learning import learn_epoch
from ner_core.tagging.mixing import Rows, changed, changes, mixed
from ner_core.tagging.model import Model
from ner_core.tagging.plan import Census, Plan, base_spellings, make_plan
from ner_core.tagging.settings import Corpus, Settings
from ner_core.tagging.training import Epoch, aside_step, fit
from ner_core.tagging.weights import Weights

_SHARD_CHARACTERS = 4_000_000  # what a task holds as examples at one time
_DOCUMENTS_A_FILE = 5_000
_BOUNDS = pa.list_(pa.list_(pa.int32()))
# Labelled Parquet has no place for the sentences, tokens and parts of speech that column formats give.
_STORED = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "entities": pa.list_(pa.struct({"start": pa.int32(), "end": pa.int32(), "type": pa.string()})),
        "sentences": _BOUNDS,
        "tokens": _BOUNDS,
        "pos": pa.list_(pa.string()),
    }
)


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
    output: str | Path = "model",
    dev: Iterable[LabelledDocument] = (),
    on_epoch: Callable[[Epoch], None] | None = None,
) -> Model:
    """Like `tagging.train`. Executors read the corpora whose `paths` are Parquet.

    The others stream into scratch files, beside `output` or in the user's folder on a cluster's file system.
    """
    is_local = isinstance(storage.locate(spark, output), LocalPlace)
    with scratch(spark, output if is_local else Path(output).name) as uri:
        folder = storage.locate(spark, uri)
        read = [
            _documents(spark, corpus, paths[number] if paths else None, folder / f"corpus-{number}")
            for number, corpus in enumerate(corpora)
        ]
        return _train(spark, corpora, read, settings, partitions, dev, on_epoch)


def _train(
    spark: SparkSession,
    corpora: Sequence[Corpus],
    documents: Sequence["RDD[LabelledDocument]"],
    settings: Settings,
    partitions: int,
    dev: Iterable[LabelledDocument],
    on_epoch: Callable[[Epoch], None] | None,
) -> Model:
    context, spellings = spark.sparkContext, base_spellings(settings)
    read = [each.map(partial(_keyed, number)) for number, each in enumerate(documents)]
    entries = context.union(read).repartitionAndSortWithinPartitions(partitions, lambda key: key[0]).values()
    counted = entries.mapPartitions(_censuses).collect()
    censuses = [
        Census.total([census for at, census in counted if at == number]).respelled(spellings)
        for number in range(len(corpora))
    ]
    entries = entries.map(lambda entry: entry._replace(document=respelled(entry.document, spellings)))
    held_out = [respelled(document, spellings) for document in dev]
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
        return fit(plan, settings, learn, held_out, aside, on_epoch)
    finally:
        shards.unpersist()


def _documents(
    spark: SparkSession, corpus: Corpus, path: str | None, folder: Place
) -> "RDD[LabelledDocument]":
    if path and _is_parquet(spark, path):
        rows = spark.read.option("recursiveFileLookup", True).parquet(path).rdd
        return rows.mapPartitions(partial(_from_rows, path))
    folder.make_folder()
    documents, written = iter(corpus.documents), 0
    while batch := list(islice(documents, _DOCUMENTS_A_FILE)):
        file = pa.BufferOutputStream()
        parquet.write_table(pa.Table.from_pylist(list(map(_to_stored, batch)), _STORED), file)
        (folder / f"part-{written}.parquet").write_bytes(file.getvalue().to_pybytes())
        written += 1
    return load(spark.read.schema(from_arrow_schema(_STORED)), [folder], "parquet").rdd.map(_from_stored)


def _to_stored(document: LabelledDocument) -> dict[str, object]:
    spans = [(span.start, span.end, span.type) for span in document.entities]
    return {name: getattr(document, name) for name in _STORED.names} | {"entities": spans}


def _from_stored(row: Row) -> LabelledDocument:
    sentences, tokens = (
        None if bounds is None else tuple((start, end) for start, end in bounds)
        for bounds in (row.sentences, row.tokens)
    )
    spans = tuple(Span(*span) for span in row.entities)
    return LabelledDocument(row.id, row.text, spans, sentences, tokens, row.pos and tuple(row.pos))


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
