"""Linked documents: reading labelled files, turning links into evidence, and counting link probabilities."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import ner_core
from ner_core.corpora import read_labelled
from ner_core.errors import DataError
from ner_core.linking.knowledge_base import read_knowledge_base
from ner_core.linking.link_counts import count_links
from ner_core.linking.sources.evidence import PAGE, to_batch
from ner_core.linking.sources.links import labelled_pages, link_evidence
from ner_core.spark import storage
from ner_core.spark.kb.inputs import EVIDENCE_TYPE
from ner_core.spark.shipping import Shipped
from ner_core.spark.storage import Place

DOCUMENTS_A_FILE = 1000


def write_labelled(spark: SparkSession, path: str, encoding: str, folder: Place, prefix: str) -> np.ndarray:
    """Write a labelled corpus into `folder` as rows of PAGE. Returns the documents' keys."""
    documents = read_labelled(storage.local_copy(spark, path), encoding=encoding)
    keys: list[int] = []
    links = 0
    folder.make_folder()
    while chunk := list(islice(documents, DOCUMENTS_A_FILE)):
        pages, file = list(labelled_pages(chunk)), pa.BufferOutputStream()
        parquet.write_table(pa.table(to_batch(pages, PAGE)), file)
        (folder / f"{prefix}-{len(keys)}.parquet").write_bytes(file.getvalue().to_pybytes())
        keys += [page.key for page in pages]
        links += sum(len(page.links) for page in pages)
    if not links:
        raise DataError(f'{path} has no links: none of its entities has an "entity_id" or an "entity_name".')
    return np.array(keys, np.int64)


def evidence_of(pages: DataFrame, *, tag: bool) -> DataFrame:
    def convert(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        tagger = ner_core.Tagger(kb="none") if tag else None
        for batch in batches:
            yield link_evidence(batch, tagger.tag_batch(batch["text"])["entities"] if tagger else None)

    return pages.mapInArrow(convert, EVIDENCE_TYPE)


def link_counts(pages: DataFrame, kb: Shipped) -> DataFrame:
    """name, seen, linked: for each name of `kb`, the documents that have it and those that link it."""

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        tables = read_knowledge_base(kb.path(), verify=False).tables
        return (count_links(tables, batch["text"], batch["links"]) for batch in batches)

    counts = pages.select("text", "links").mapInArrow(count, "name long, seen long, linked long")
    return counts.groupBy("name").agg(F.sum("seen").alias("seen"), F.sum("linked").alias("linked"))
