"""Time a Spark job less its start-up, in a process of its own, so that no cache has seen the text.

The process starts the JVM and a worker on each core, runs the job on ten documents for the cost that
every run has, and then runs it on the corpus.
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import psutil

from benchmarks.common import cores, note, run

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

SMALL_RUNS = 3


class Timing(NamedTuple):
    small: float  # seconds for ten documents, in a running session
    large: float
    worker_bytes: int  # the most that any Python worker held in memory

    @property
    def net(self) -> float:
        """Not a number where the corpus is too small to tell from the fixed cost."""
        return self.large - self.small if self.large > self.small else float("nan")


def time_job(
    job: str, small: Path, large: Path, options: Sequence[str] = (), *, one_core: bool = False
) -> Timing:
    """`job` is a key of JOBS. With `one_core`, the JVM and Python are both held to the same core."""
    command = [sys.executable, "-m", __name__, job, str(small), str(large), *options]
    timing = Timing(*json.loads(run(command, on_cores=cores()[:1] if one_core else None)))
    name = " ".join([job, large.name, *options, *(["on one core"] if one_core else [])])
    note(f"{name}: {timing.large:.2f} s, less {timing.small:.2f} s for ten documents")
    return timing


def _tag_corpus(spark: "SparkSession", source: str, output: str, options: list[str]) -> None:
    from ner_core.commands.tag_corpus import command

    command.main(["--input", source, "--output", output, *options], standalone_mode=False)


def _annotate(spark: "SparkSession", source: str, output: str, options: list[str]) -> None:
    from ner_core.spark import annotate

    annotate(spark.read.parquet(source)).drop("text").write.parquet(output)


def _copy(spark: "SparkSession", source: str, output: str, options: list[str]) -> None:
    documents = spark.read.parquet(source)
    documents.mapInArrow(lambda batches: batches, documents.schema).write.parquet(output)


JOBS: dict[str, Callable[..., None]] = {"tag_corpus": _tag_corpus, "annotate": _annotate, "copy": _copy}


def _measure(job: str, small: str, large: str, *options: str) -> Timing:
    from ner_core.spark.session import start

    seconds = []
    with tempfile.TemporaryDirectory() as scratch, start("benchmark") as spark, redirect_stdout(sys.stderr):
        _start_workers(spark)
        for number, source in enumerate([*[small] * SMALL_RUNS, large]):
            began = time.perf_counter()
            JOBS[job](spark, source, f"{scratch}/{number}", list(options))
            seconds.append(time.perf_counter() - began)
        return Timing(min(seconds[:-1]), seconds[-1], _peak_of_workers())


def _start_workers(spark: "SparkSession") -> None:
    """Ten documents are one task, which would leave the other workers to start inside the timed run."""
    from pyspark.sql.functions import lit

    from ner_core.spark import annotate

    rows = spark.range(len(cores()), numPartitions=len(cores()))
    annotate(rows.select(lit("Helen Carter flew to London.").alias("text"))).collect()


def _peak_of_workers() -> int:
    """Linux keeps each process's peak, and Spark keeps its workers until the session stops."""
    workers = [child for child in psutil.Process().children(recursive=True) if "python" in child.name()]
    statuses = "".join(Path(f"/proc/{worker.pid}/status").read_text() for worker in workers)
    return 1024 * max(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses)))


if __name__ == "__main__":
    print(json.dumps(_measure(*sys.argv[1:])))
