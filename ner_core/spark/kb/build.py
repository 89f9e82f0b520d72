"""The steps of a build, with Parquet files in a scratch folder between them."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from ner_core.errors import DataError
from ner_core.linking.knowledge_base import ANCHOR, KnowledgeBase, Tables, write_knowledge_base
from ner_core.linking.link_counts import add_link_counts
from ner_core.linking.packing import VOTE_COLUMNS, pack
from ner_core.linking.sources import mediawiki
from ner_core.linking.sources.evidence import DUMP_END, EVIDENCE, PROBLEM, to_batch
from ner_core.spark import storage
from ner_core.spark.kb import aggregation, alias_tables, documents, dumps, identity
from ner_core.spark.kb.inputs import EVIDENCE_TYPE, PAGE_TYPE, list_files
from ner_core.spark.shipping import ship


@dataclass(frozen=True)
class Recipe:
    """The sources of a knowledge base, as paths, and what to keep of them."""

    aliases: Sequence[str] = ()
    titles: Sequence[str] = ()
    documents: Sequence[str] = ()
    wikipedia: Sequence[str] = ()
    wikidata: Sequence[str] = ()
    crosswikis: Sequence[str] = ()
    places: bool = False
    encoding: str = "utf-8"
    names_only: bool = False
    min_count: float = 0
    tagger: bool = True
    require_id: Sequence[str] = ()

    def describe(self) -> dict[str, object]:
        """For the manifest. Folders are left out: they differ between machines and may be private."""
        return {
            key: [PurePath(path).name for path in value] if isinstance(value, list | tuple) else value
            for key, value in asdict(self).items()
        }


class _Saved(NamedTuple):
    folder: storage.Place
    schema: StructType


class Builder:
    """Reads the sources once; `build` then counts a knowledge base from all documents or from some."""

    def __init__(self, spark: SparkSession, recipe: Recipe, scratch_uri: str) -> None:
        self._spark, self._recipe = spark, recipe
        self._scratch = storage.locate(spark, scratch_uri)
        self._saved = 0
        self._ends: dict[str, str] = {}
        self._keys = np.zeros(0, np.int64)
        self._pages = self._read_pages()
        self._evidence = self._identify(self._read_evidence())

    def build(self, without: Sequence[int] = ()) -> KnowledgeBase | None:
        """`without` has the keys of documents to leave out. None if no name of any entity is left."""
        evidence, pages = self._evidence, self._pages
        if len(without):
            left_out = F.broadcast(self._spark.createDataFrame(pa.table({"page": np.asarray(without)})))
            evidence = evidence.join(left_out, "page", how="left_anti")
            pages = pages and pages.join(left_out, F.col("key") == F.col("page"), how="left_anti")
        entities = self._save(aggregation.entities_of(evidence, self._recipe.min_count))
        entity_rows = self._fetch(
            entities, ["entity", "id", "name", "freebase_id", "popularity", *VOTE_COLUMNS]
        )
        candidates = self._collect(aggregation.candidates_of(evidence, self._load(entities)))
        if not len(entity_rows) or not len(candidates):
            return None
        tables = pack(candidates, entity_rows, self._collect(aggregation.pages_of(evidence)))
        del candidates, entity_rows
        if not len(tables.candidates):
            return None
        if pages:
            add_link_counts(tables.names, self._count_links(pages, tables))
        manifest = {"recipe": self._recipe.describe()}
        return KnowledgeBase(tables, np.setdiff1d(self._keys, np.array(without, np.int64)), {}, manifest)

    def _read_pages(self) -> DataFrame | None:
        spark, recipe, folder = self._spark, self._recipe, self._scratch / "pages"
        if files := [file for path in recipe.wikipedia for file in list_files(spark, path)]:
            self._ends |= {file.place.path: mediawiki.CLOSING_TAG for file in files}
            dumps.read_mediawiki(spark, files).write.parquet(folder.uri)
        for at, path in enumerate(recipe.documents):
            keys = documents.write_labelled(spark, path, recipe.encoding, folder, f"labelled-{at}")
            self._keys = np.append(self._keys, keys)
        return spark.read.schema(PAGE_TYPE).parquet(folder.uri) if files or recipe.documents else None

    def _read_evidence(self) -> DataFrame:
        spark, recipe = self._spark, self._recipe
        frames = [alias_tables.read_aliases(spark, path, recipe.encoding) for path in recipe.aliases]
        frames += [alias_tables.read_titles(spark, path, recipe.encoding) for path in recipe.titles]
        if files := [file for path in recipe.wikidata for file in list_files(spark, path)]:
            self._ends |= {file.place.path: '"]"' for file in files if dumps.is_json_array(file)}
            frames.append(dumps.read_wikidata(spark, files))
        if files := [file for path in recipe.crosswikis for file in list_files(spark, path)]:
            frames.append(dumps.read_crosswikis(spark, files))
        if self._pages:
            frames.append(documents.evidence_of(self._pages, tag=recipe.tagger))
        if recipe.places:
            from ner_core.linking.sources.places import read_places  # its packages are an extra

            frames.append(spark.createDataFrame(pa.table(to_batch(read_places(), EVIDENCE)), EVIDENCE_TYPE))
        # Each source is written by itself, since its frame may belong to a session with its own settings.
        evidence = self._load(*map(self._save, frames))
        notes = evidence.where(F.col("source").isin(PROBLEM, DUMP_END)).orderBy("source", "alias")
        found = notes.select("source", "alias").take(len(self._ends) + 1)
        if found and found[0].source == PROBLEM:
            raise DataError(found[0].alias)
        dumps.check_ends(self._ends, {row.alias for row in found})
        if recipe.names_only:
            evidence = evidence.where(
                (F.col("source") != ANCHOR) | F.col("alias").rlike(r"^\S*\p{Lu}|^\p{L}.*\p{Lu}")
            )
        return evidence.where(F.col("source") != DUMP_END)

    def _identify(self, evidence: DataFrame) -> DataFrame:
        if evidence.where(F.col("id").isNull() & F.col("title").isNotNull()).isEmpty():
            return evidence
        settled, evidence = evidence.where(identity.is_settled()), evidence.where(~identity.is_settled())
        if self._recipe.wikipedia:
            evidence = identity.follow_redirects(evidence)
        evidence = self._keep(identity.identify_titles(evidence))
        twins = identity.find_twins(self._keep(identity.claims_of(evidence)))
        return self._keep(identity.merge_twins(evidence, self._keep(twins))).union(settled)

    def _count_links(self, pages: DataFrame, tables: Tables) -> pa.Table:
        names_alone = Tables(tables.buckets, tables.names, *(table[:0] for table in tables[2:]))
        with tempfile.TemporaryDirectory(prefix="ner-core-") as folder:
            path = Path(folder, "names.kb")
            write_knowledge_base(path, KnowledgeBase(names_alone, self._keys[:0], {}, {}))
            return self._collect(documents.link_counts(pages, ship(self._spark, path)))

    def _save(self, frame: DataFrame) -> _Saved:
        self._saved += 1
        saved = _Saved(self._scratch / f"step-{self._saved}", frame.schema)
        frame.write.parquet(saved.folder.uri)
        return saved

    def _load(self, *saved: _Saved) -> DataFrame:
        return self._spark.read.schema(saved[0].schema).parquet(*(each.folder.uri for each in saved))

    def _keep(self, frame: DataFrame) -> DataFrame:
        return self._load(self._save(frame))

    def _collect(self, frame: DataFrame) -> pa.Table:
        return self._fetch(self._save(frame), frame.columns)

    def _fetch(self, saved: _Saved, columns: list[str]) -> pa.Table:
        """Read the files here, since Spark's own `collect` would pass every row through its heap."""
        parts = []
        for file in saved.folder.children():
            if storage.is_data(file.place.name):
                with file.place.open() as data:
                    parts.append(parquet.ParquetFile(data).read(columns))
        return pa.concat_tables(parts)
