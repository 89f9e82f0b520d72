"""How every job writes: aside, with a record of the run, and never over what it did not make."""

import json
import platform
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql.types import StructType

from ner_core import __version__, store
from ner_core.errors import RefusedNightError, UsageError
from ner_core.spark import staging, storage
from ner_core.spark.hadoop import HadoopPlace
from ner_core.spark.places import Place
from ner_core.spark.shipping import code_digest

RECORD = "_run.json"
NIGHT_PREFIX = "date="
_FILE_MANAGERS_LITTER = (".DS_Store", "Thumbs.db")
# Not all of them: others may hold passwords.
_RECORDED = (
    *("spark.master", "spark.app.id", "spark.driver.memory"),
    *("spark.executor.instances", "spark.executor.cores", "spark.executor.memory"),
)

Record = dict[str, Any]


class Run:
    """A folder being written. `record` becomes its _run.json; `replaced` is that of the last run here."""

    def __init__(self, stage: staging.Stage, output: Place, job: str, date: str | None) -> None:
        self._stage, self._output, self._job = stage, output, job
        self.date, self.target, self.place = date, stage.target, stage.new
        self.record: Record = {}
        self.cancelled = False
        self.replaced = self._check_output()

    def is_intact(self) -> bool:
        """Whether the run being replaced still has every file that it wrote."""
        return self.replaced is not None and self.replaced["files"].items() <= _files_in(self.target).items()

    def cancel(self) -> None:
        """Leave the output as it is."""
        self.cancelled = True

    def declare_columns(self, schema: StructType) -> None:
        """Record the columns of the folder's own table, and refuse them if other nights have others."""
        self.record["columns"] = {field.name: field.dataType.jsonValue() for field in schema}
        self._check_columns()

    def write_text(self, name: str, text: str) -> None:
        (self._stage.new / name).write_bytes(text.encode(errors="replace"))

    def night_before(self) -> Record | None:
        """The record of the latest earlier night; without dates, that of the run being replaced."""
        if self.date is None:
            return self.replaced
        earlier = [night for night in self._other_nights() if night.name < self.target.name]
        return _latest_table_record(earlier)

    def usual_schema(self) -> StructType:
        """The columns that the other nights have: none if there is no other."""
        columns = (_latest_table_record(self._other_nights()) or {}).get("columns", {})
        return StructType.fromJson({"fields": [_field(*column) for column in columns.items()]})

    def finish(self, header: Record) -> None:
        self._stage.require_claim()
        record = header | self.record | {"files": _files_in(self._stage.new)}
        self.write_text(RECORD, json.dumps(record, indent=2, ensure_ascii=False, default=str) + "\n")
        # Hours may have passed since these were first checked.
        self._check_output()
        self._check_columns()
        self._stage.swap()

    def _other_nights(self) -> list[Place]:
        places = [entry.place for entry in self._output.children() if entry.is_folder] if self.date else []
        return [p for p in places if p.name.startswith(NIGHT_PREFIX) and p.name != self.target.name]

    def _check_output(self) -> Record | None:
        names = [entry.place.name for entry in self._output.children()]
        if self._output.name.startswith(NIGHT_PREFIX):
            date = self._output.name.removeprefix(NIGHT_PREFIX)
            raise UsageError(
                f"{self._output} is one night of a table. Give --output {self._output.parent} --date {date}."
            )
        if self.date is None and any(name.startswith(NIGHT_PREFIX) for name in names):
            raise UsageError(f"{self._output} holds dated nights. Give --date, or name another output.")
        if self.date is not None:
            if RECORD in names:
                raise UsageError(
                    f"{self._output} holds an undated table. Drop --date, or name another output."
                )
            others = [n for n in names if storage.is_data(n) and not n.startswith(NIGHT_PREFIX)]
            others += [n.name for n in self._other_nights()[-1:] if n.children() and not _read_record(n)]
            self._refuse_foreign(self._output, others)
        for place in (self._output, self.target):
            if (entry := place.entry()) and not entry.is_folder:
                raise UsageError(f"{place} is a file, and it is kept. Name a folder as the output.")
        record = _read_record(self.target)
        if record and record["job"] != self._job:
            raise RefusedNightError(
                f"{self.target} was written by {record['job']}, and it is kept. Name another output."
            )
        ours = {RECORD, *record["files"]} if record else set()
        self._refuse_foreign(self.target, [name for name in _files_in(self.target) if name not in ours])
        return record

    def _refuse_foreign(self, folder: Place, names: list[str]) -> None:
        if names := [name for name in names if not name.endswith(_FILE_MANAGERS_LITTER)]:
            refusal = RefusedNightError if folder is self.target else UsageError
            raise refusal(
                f"{folder} holds files that {self._job} did not write ({', '.join(names[:3])}"
                f"{', ...' if len(names) > 3 else ''}). Move them, or name another output."
            )

    def _check_columns(self) -> None:
        usual = {field.name: field.dataType.simpleString() for field in self.usual_schema()}
        schema = StructType.fromJson({"fields": [_field(*c) for c in self.record.get("columns", {}).items()]})
        ours = {field.name: field.dataType.simpleString() for field in schema}
        if usual and ours and usual != ours:
            clashes = [
                f"{name} is {usual.get(name, 'absent')[:40]} there and {ours.get(name, 'absent')[:40]} here"
                for name in usual | ours
                if usual.get(name) != ours.get(name)
            ]
            raise RefusedNightError(
                f"This night's columns clash with the other nights in {self._output}: {'; '.join(clashes)}. "
                "Use the same --keep and --tokens, or name another output."
            )


@contextmanager
def publish(
    spark: SparkSession,
    output: str | Path,
    *,
    job: str,
    date: str | None = None,
    inputs: Sequence[str | Path] = (),
) -> Iterator[Run]:
    """Replace `output`, or one night in it, with what the block writes; an error leaves it as it was."""
    place = storage.locate(spark, output).real()
    _refuse_overlap(spark, place, inputs)
    started, clock = datetime.now(UTC), time.monotonic()
    with staging.stage(place, NIGHT_PREFIX + date if date else None) as stage:
        run = Run(stage, place, job, date)
        yield run
        if not run.cancelled:
            versions = {"ner_core": __version__, "spark": spark.version, "python": platform.python_version()}
            run.finish(
                {
                    "job": job,
                    "date": date,
                    "started": started.isoformat(timespec="seconds"),
                    "seconds": round(time.monotonic() - clock, 2),
                    "versions": versions,
                    "spark_settings": {
                        key: value for key in _RECORDED if (value := spark.conf.get(key, None))
                    },
                    "code_hash": code_digest(),
                }
            )


@contextmanager
def publish_file(spark: SparkSession, output: str | Path, format: store.Format) -> Iterator[Path]:
    """A local path for `store.write_arrays`, whose file then stands at `output` on any file system."""
    place = storage.locate(spark, output)
    if not isinstance(place, HadoopPlace):
        store.check_replaceable(place.path, format)
        yield Path(place.path)  # write_arrays itself writes aside and swaps
        return
    with staging.stage(place, None) as stage, tempfile.TemporaryDirectory() as folder:
        if entry := place.entry():
            store.check_replaceable(
                folder if entry.is_folder else storage.local_copy(spark, place.uri), format
            )
        path = Path(folder, place.name)
        yield path
        stage.new.delete()
        place.files.copyFromLocalFile(place.hadoop_path(f"file://{path}"), place.hadoop_path(stage.new.uri))
        stage.swap()


@contextmanager
def scratch(spark: SparkSession, output: str | Path) -> Iterator[str]:
    """A folder beside `output` that executors can reach. It is deleted at the end, or by the next run."""
    place = storage.locate(spark, output).real()
    with staging.stage(place, f"scratch-{uuid.uuid4().hex}") as stage:
        yield stage.new.uri


def _refuse_overlap(spark: SparkSession, output: Place, inputs: Sequence[str | Path]) -> None:
    for path in inputs:
        pattern = storage.locate(spark, path)
        for place in [pattern, *(entry.place for entry in storage.expand(pattern)[1])]:
            if place.holds(output) or output.holds(place):
                raise UsageError(
                    f"The output {output} overlaps the input {place}. Name a folder apart from it."
                )


def _read_record(folder: Place) -> Record | None:
    if not (folder / RECORD).exists():
        return None
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except ValueError:
        return None
    return record if isinstance(record, dict) and {"job", "files", "code_hash"} <= record.keys() else None


def _latest_table_record(nights: list[Place]) -> Record | None:
    records = map(_read_record, reversed(nights))
    return next((record for record in records if record and record.get("columns")), None)


def _files_in(folder: Place) -> dict[str, int]:
    files = storage.walk(folder.children(), hidden=True)
    return {file.place.path.removeprefix(f"{folder.path}/"): file.size for file in files}


def _field(name: str, type: Any) -> dict[str, Any]:
    return {"name": name, "type": type, "nullable": True, "metadata": {}}
