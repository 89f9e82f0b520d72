"""Count what a run finds while it is being written, so that the report costs no second pass."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa
from pyspark import AccumulatorParam, TaskContext
from pyspark.sql import SparkSession

from ner_core.analysis.summary import Summary, Tally


class RunCounter:
    """Made on the driver; `watch` runs inside one `mapInArrow`; `summary` is read after the write."""

    def __init__(self, spark: SparkSession) -> None:
        self._counted = spark.sparkContext.accumulator(_Counted({}, Summary()), _CountOnce())

    def watch(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Pass on one task's batches of the output table, unchanged."""
        tally = Tally()
        for batch in batches:
            tally.add(batch)
            yield batch
        task = TaskContext.get()
        assert task is not None, "watch() runs on an executor"
        self._counted.add(_Counted({task.partitionId(): task.taskAttemptId()}, tally.summary()))

    def summary(self) -> Summary:
        return self._counted.value.summary


class _Counted(NamedTuple):
    attempts: dict[int, int]  # partition -> the attempt whose rows were counted
    summary: Summary


class _CountOnce(AccumulatorParam[_Counted]):
    """Spark may compute a partition twice, after losing an executor; only one attempt counts."""

    def zero(self, value: _Counted) -> _Counted:
        return _Counted({}, Summary())

    def addInPlace(self, total: _Counted, part: _Counted) -> _Counted:
        for partition, attempt in part.attempts.items():
            if total.attempts.setdefault(partition, attempt) != attempt:
                return total
        return _Counted(total.attempts, total.summary + part.summary)
