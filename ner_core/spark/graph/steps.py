"""What the three jobs share: the corpus as passages on the executors, and the folders that they hand on."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from ner_core.errors import DataError, UsageError
from ner_core.graph.lexicon import Lexicon, read_lexicon, write_lexicon
from ner_core.graph.passage import Passage
from ner_core.schema import MAX_DOCUMENT_BYTES
from ner_core.source import Source
from ner_core.spark import storage
from ner_core.spark.parquet import ENCODED, encode, save, save_empty
from ner_core.spark.publishing import RECORD, Record, scratch
from ner_core.spark.shipping import code_digest, is_local
from ner_core.spark.sources import Documents
from ner_core.spark.sources.scans import count_cores, load

LEXICON = "_lexicon"
MAX_COLLECTED_BYTES = 300_000_000
PARTITIONS, PARTITIONS_A_CORE = "spark.sql.shuffle.partitions", 4

Step = Callable[[pa.RecordBatch], pa.RecordBatch]
PassageStep = Callable[[Passage, pa.RecordBatch], pa.RecordBatch]


def usable_texts(documents: Documents, *columns: str) -> DataFrame:
    """doc_id, text and these kept columns, of the rows that have a text to work on."""
    usable = F.octet_length("text").between(1, MAX_DOCUMENT_BYTES) & F.col("status").isNull()
    return documents.frame().where(usable).select("doc_id", "text", *columns)


def collect_texts(documents: Documents) -> list[str]:
    """For the experiments, which run in memory. Sorted, so that the files' layout changes nothing."""
    texts = usable_texts(documents).select("text")
    size = texts.agg(F.sum(F.octet_length("text"))).collect()[0][0] or 0
    if not 0 < size <= MAX_COLLECTED_BYTES:
        raise DataError(
            f"{documents.source.path} holds {size:,} bytes of text. The experiments take from 1 to "
            f"{MAX_COLLECTED_BYTES:,}."
        )
    return sorted(texts.toArrow()["text"].to_pylist())


def each_batch(rows: DataFrame | Documents, step: Step, schema: pa.Schema) -> DataFrame:
    """Documents come as `Documents.map` gives them, bad rows too: a passage has no tokens for those."""
    apply = rows.map if isinstance(rows, Documents) else rows.mapInArrow
    return apply(lambda batches: map(step, filter(len, batches)), from_arrow_schema(schema))


def on_passage(spark: SparkSession, lexicon: Lexicon, step: PassageStep) -> Step:
    """`step` gets a batch of documents both as a passage and as it is."""
    shared = spark.sparkContext.broadcast(lexicon)
    return lambda batch: step(Passage(batch["text"], shared.value), batch)


def each_passage(documents: Documents, lexicon: Lexicon, step: PassageStep, schema: pa.Schema) -> DataFrame:
    """One pass over the corpus."""
    return each_batch(documents, on_passage(documents.spark, lexicon, step), schema)


def input_paths(source: Source, *others: str | None) -> list[str]:
    """What an output folder must stay clear of."""
    return [path for path in (None if source.table else source.path, *others) if path]


@dataclass(frozen=True)
class Folder:
    """The tables of one job, published or still in its scratch folder."""

    spark: SparkSession
    place: storage.Place

    def write(self, name: str, table: DataFrame) -> DataFrame:
        """Returns the table as stored, so that whatever follows does not compute it again."""
        table.write.options(**storage.PLAIN_LOCAL_FILES).parquet((self.place / name).uri)
        return load(self.spark.read.schema(table.schema), [self.place / name], "parquet")

    def write_batches(self, name: str, documents: Documents, step: Step, schema: pa.Schema) -> DataFrame:
        """Like `write` of `each_batch`, but Arrow encodes the files: Spark is slow to encode lists."""
        columns = from_arrow_schema(schema)
        encoded = documents.map(lambda batches: encode(map(step, filter(len, batches)), columns), ENCODED)
        if not save(encoded, self.place / name):
            save_empty(columns, self.place / name)
        return self.read(name, schema)

    def read(self, name: str, schema: pa.Schema) -> DataFrame:
        return load(self.spark.read.schema(from_arrow_schema(schema)), [self.place / name], "parquet")

    def collect(self, name: str, schema: pa.Schema) -> pa.Table:
        """These columns of a table of bounded size. Arrow reads the files, which spares the driver's JVM."""
        tables = (file.read(schema.names).cast(schema) for file in self._files(name))
        return pa.concat_tables([schema.empty_table(), *tables])

    def count(self, name: str) -> int:
        return sum(file.metadata.num_rows for file in self._files(name))

    def _files(self, name: str) -> Iterator[parquet.ParquetFile]:
        for file in (self.place / name).children():
            if storage.is_data(file.place.name):
                with file.place.open() as data:
                    yield parquet.ParquetFile(data)

    def write_lexicon(self, lexicon: Lexicon) -> None:
        with tempfile.TemporaryDirectory() as folder:
            write_lexicon(Path(folder, LEXICON), lexicon)
            (self.place / LEXICON).write_bytes(Path(folder, LEXICON).read_bytes())

    def read_lexicon(self) -> Lexicon:
        return read_lexicon(Path(storage.local_copy(self.spark, (self.place / LEXICON).uri)))


@contextmanager
def few_partitions(spark: SparkSession) -> Iterator[None]:
    """On one machine, unless the user chose a number: with Spark's 200, every task writes 200 files."""
    with ExitStack() as undo:
        if is_local(spark) and spark.conf.get(PARTITIONS, None) is None:
            spark.conf.set(PARTITIONS, PARTITIONS_A_CORE * count_cores(spark))
            undo.callback(spark.conf.unset, PARTITIONS)
        yield


@contextmanager
def work_folder(spark: SparkSession, output: str) -> Iterator[Folder]:
    """For tables that are read twice: a cache would fix their partitions before Spark knows their size."""
    with scratch(spark, output) as uri:
        yield Folder(spark, storage.locate(spark, uri))


def open_output(spark: SparkSession, path: str, job: str) -> tuple[Folder, Record]:
    """A folder that `job` published, whole."""
    place = storage.locate(spark, path)
    try:
        record = json.loads((place / RECORD).read_bytes()) if (place / RECORD).exists() else {}
    except ValueError:
        record = {}
    if not isinstance(record, dict) or record.get("job") != job:
        raise UsageError(f"{path} is not an output of {job}. Run that job, or leave the option out.")
    if record.get("code_hash") != code_digest():  # its keys and features may not be this code's
        raise DataError(f"{path} was built by another version of ner-core. Run {job} again.")
    for name, size in record["files"].items():
        if (entry := (place / name).entry()) is None or entry.size != size:
            raise DataError(f"{place / name} is missing or has changed since {job} wrote it. Run it again.")
    return Folder(spark, place), record


def most_frequent(folder: Folder, name: str, schema: pa.Schema, limit: int, work: Folder) -> pa.Table:
    """Collect the table, or its `limit` rows with the highest `count`. The columns of `schema` break ties."""
    if folder.count(name) <= limit:
        return folder.collect(name, schema)
    table = load(folder.spark.read, [folder.place / name], "parquet")
    work.write(f"frequent-{name}", table.orderBy(F.desc("count"), *schema.names).limit(limit))
    return work.collect(f"frequent-{name}", schema)
