"""Local Parquet that needs no converting, which the workers read themselves.

Through the JVM each byte of text is copied five times or more, and that takes a tenth of the job.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa
from pyarrow import parquet

from ner_core.errors import DataError
from ner_core.spark.sources.parsing import BATCH_BYTES, document_batch, valid_strings
from ner_core.spark.sources.scans import FILE_COST

# Repeated texts are stored once, so rows may be far longer than a footer implies: read few at a time.
_READ_BYTES, _MOST_ROWS = 2**18, 4096


class RowGroup(NamedTuple):
    path: str
    number: int
    rows: int
    size: int  # uncompressed


@dataclass(frozen=True)
class RowGroupReader:
    """`columns` names the id, the text and the kept columns. Each of `tasks` has some row groups."""

    columns: tuple[str, ...]
    tasks: Sequence[Sequence[RowGroup]]

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """`batches` have one column, with numbers of tasks."""
        groups = (group for batch in batches for task in batch[0].to_pylist() for group in self.tasks[task])
        waiting: list[pa.RecordBatch] = []
        size = 0
        for path, of_file in groupby(groups, attrgetter("path")):
            for rows in self._read(path, of_file):
                waiting.append(rows)
                size += rows.nbytes
                if size >= BATCH_BYTES:
                    yield self._documents(waiting)
                    waiting, size = [], 0
        if waiting:
            yield self._documents(waiting)

    def _read(self, path: str, groups: Iterable[RowGroup]) -> Iterator[pa.RecordBatch]:
        try:
            with parquet.ParquetFile(path, buffer_size=_READ_BYTES, pre_buffer=False) as file:
                for _, number, rows, size in groups:
                    if number >= file.num_row_groups or file.metadata.row_group(number).num_rows != rows:
                        raise DataError(f"{path} changed while it was being read. Run again.")
                    step = min(_MOST_ROWS, _READ_BYTES * rows // size + 1)
                    yield from file.iter_batches(step, [number], list(set(self.columns)), use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{path} cannot be read: {str(error).splitlines()[0]}") from None

    def _documents(self, pieces: list[pa.RecordBatch]) -> pa.RecordBatch:
        ids, texts, *kept = (pa.concat_arrays([piece[name] for piece in pieces]) for name in self.columns)
        nothing = pa.nulls(len(ids), pa.string())
        kept = [column if pa.types.is_integer(column.type) else valid_strings(column) for column in kept]
        return document_batch(valid_strings(ids), texts.cast(pa.binary()), nothing, nothing, *kept)


def shared_out(groups: Sequence[RowGroup], count: int) -> list[list[RowGroup]]:
    """Up to `count` tasks of about equal size. Groups are dealt in turn, as files differ in their work."""
    tasks: list[list[RowGroup]] = [[] for _ in groups[:count]]
    loads = [(0, task) for task in range(len(tasks))]
    for group in groups:
        load, task = loads[0]
        tasks[task].append(group)
        heapq.heapreplace(loads, (load + group.size + FILE_COST, task))
    return tasks
