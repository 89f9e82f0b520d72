"""One night of `tag_corpus`: read, tag once, count, check and publish."""

import hashlib
import json
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession
from pyspark.sql import types as T

from ner_core.analysis.summary import Summary
from ner_core.errors import DataError, NerCoreError
from ner_core.resources import Resources
from ner_core.schema import BAD_STATUSES, OK
from ner_core.source import TEXT, Source
from ner_core.spark import parquet
from ner_core.spark.publishing import Record, Run, publish
from ner_core.spark.report import RunCounter
from ner_core.spark.shipping import code_digest
from ner_core.spark.sources import Documents, read_documents
from ner_core.spark.taggers import TaggerOptions, ship_tagger

JOB = "tag_corpus"
REPORT = "_report.html"
NAMES_SHOWN = 8

Tag = Callable[[pa.RecordBatch], pa.RecordBatch]


@dataclass(frozen=True)
class Policy:
    """When a night is refused or skipped."""

    max_bad_share: float = 0.05
    allow_empty: bool = False
    force: bool = False


class Outcome(NamedTuple):
    folder: str
    summary: Summary
    seconds: float
    skipped: bool = False

    def describe(self, date: str | None = None) -> str:
        """The few lines that a job prints."""
        folder, summary, seconds, skipped = self
        if skipped:
            return (
                f"{date}: skipped, as the input, models and settings are unchanged (--force tags it again)."
            )
        languages = ", ".join(f"{lang} {count:,}" for lang, count in summary.languages.items())
        untagged = ", ".join(
            f"{count:,} {status}" for status, count in summary.statuses.items() if status != OK
        )
        names = ", ".join(f"{name} ({type}) {count:,}" for name, type, count in summary.top[:NAMES_SHOWN])
        documents = f"{summary.documents:,} documents" + (f" ({languages})" if languages else "")
        found = f"{summary.tokens:,} tokens, {summary.mentions:,} names, {summary.linked:,} linked"
        lines = [
            (f"{date}: " if date else "") + f"{documents}, {found}, in {seconds:.1f} s",
            untagged and f"Not tagged: {untagged}",
            names and f"Most frequent: {''.join(c if c.isprintable() else ' ' for c in names)}",
            f"Wrote {folder} (see _report.html there)",
        ]
        return "\n  ".join(filter(None, lines))


def tag_corpus(
    spark: SparkSession,
    source: Source,
    output: str,
    resources: Resources,
    options: TaggerOptions,
    policy: Policy,
    date: str | None = None,
) -> Outcome:
    """Replace `output`, or the night `date` in it, with the tagged documents of `source`."""
    started = time.monotonic()
    with publish(spark, output, job=JOB, date=date, inputs=[] if source.table else [source.path]) as run:
        documents = read_documents(spark, source, allow_empty=policy.allow_empty, usual=run.usual_schema())
        run.record |= _provenance(documents, resources, options, policy)
        if date and not policy.force and (summary := _if_unchanged(run)):
            _check(summary, source, policy)
            run.cancel()
            return Outcome(str(run.target), summary, time.monotonic() - started, skipped=True)
        tagger = ship_tagger(spark, resources, options)

        def tag(batch: pa.RecordBatch) -> pa.RecordBatch:
            return tagger.load().tag_batch(batch["text"], tokens=options.tokens)

        summary = write_output(run, documents, tag, options, policy)
    return Outcome(str(run.target), summary, time.monotonic() - started)


def write_output(
    run: Run,
    documents: Documents,
    tag: Tag,
    options: TaggerOptions,
    policy: Policy,
    unwritten: Collection[str] = (),
) -> Summary:
    """Write the output table, its counts and its report.

    `tag` runs on the executors. It gets doc_id, text, status, error and the kept columns, and returns
    `schema.result_schema`. The kept columns named in `unwritten` are for `tag` alone.
    """
    started = time.monotonic()
    schema = _output_schema(documents, options, unwritten)
    run.declare_columns(schema)
    planned = time.monotonic()
    summary = _write(run, documents, tag, schema)
    timings = {"planning": planned - started, "tagging": time.monotonic() - planned}
    _check(summary, documents.source, policy)
    if not summary.documents:
        _check_empty(run, documents.source, policy)
    run.record["timings"] = {step: round(seconds, 3) for step, seconds in timings.items()}
    run.record["counts"] = summary.to_json()
    run.write_text(REPORT, _report(summary, run.date, run.night_before()))
    return summary


def _provenance(documents: Documents, resources: Resources, options: TaggerOptions, policy: Policy) -> Record:
    listing, settings = documents.describe(), asdict(documents.source) | options._asdict()
    # The path is left out: the listing names the same files however it was spelled.
    deciding = [
        listing["hash"],
        resources.version,
        sorted(resources.digests.items()),
        code_digest(),
        settings | {"path": None},
    ]
    return {
        "version": resources.version,
        "model_hashes": resources.digests,
        "settings": settings | asdict(policy),
        "input": listing,
        "fingerprint": listing["hash"] and hashlib.sha256(json.dumps(deciding).encode()).hexdigest(),
    }


def _if_unchanged(run: Run) -> Summary | None:
    """The counts of the night as it stands, if tagging it again would give the same."""
    last, fingerprint = run.replaced, run.record["fingerprint"]
    if last and fingerprint and last.get("fingerprint") == fingerprint and run.is_intact():
        return Summary.from_json(last["counts"])
    return None


def _output_schema(documents: Documents, options: TaggerOptions, unwritten: Collection[str]) -> T.StructType:
    types = documents.kept_types()
    kept = [
        T.StructField(name, types.get(name, T.StringType()))
        for _, name in documents.source.kept
        if name not in unwritten
    ]
    result = options.result_fields()
    lists = [field for field in result if isinstance(field.dataType, T.ArrayType)]
    plain = [field for field in result if field not in lists]
    return T.StructType([T.StructField("doc_id", T.StringType()), *plain, *kept, *lists])


def _write(run: Run, documents: Documents, tag: Tag, schema: T.StructType) -> Summary:
    counter = RunCounter(documents.spark)
    extras = [name for _, name in documents.source.extras]

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        tagged = (_output_rows(batch, tag(batch), extras, schema.names) for batch in batches)
        return parquet.encode(counter.watch(tagged), schema)

    stored = parquet.save(documents.map(task, parquet.ENCODED), run.place)
    summary = counter.summary()
    if stored != summary.documents:
        raise NerCoreError(f"{summary.documents:,} documents were tagged but {stored:,} stored. Run again.")
    if not stored:  # a folder with no file has no schema, and no reader opens it
        parquet.save_empty(schema, run.place)
    return summary


def _output_rows(
    batch: pa.RecordBatch, result: pa.RecordBatch, extras: list[str], names: list[str]
) -> pa.RecordBatch:
    doc_id, text, status, error, *kept = batch.columns
    columns = dict(
        zip(["doc_id", *extras, *result.schema.names], [doc_id, *kept, *result.columns], strict=True)
    )
    if status.null_count < len(status):  # rows that the reader found bad, and passed on without a text
        columns["status"] = pc.coalesce(status.cast(pa.string()), columns["status"])
        columns["error"] = pc.coalesce(error.cast(pa.string()), columns["error"])
    if any(name.lower() == TEXT for name in names):
        valid = pc.if_else(pc.is_in(columns["status"], pa.array(BAD_STATUSES)), None, text).cast(pa.string())
        columns |= {name: valid for name in names if name.lower() == TEXT}
    return pa.RecordBatch.from_arrays([columns[name] for name in names], names)


def _check(summary: Summary, source: Source, policy: Policy) -> None:
    if not summary.documents and not policy.allow_empty:
        raise DataError(
            f"The input {source.path} holds no documents. If that is expected, give --allow-empty."
        )
    if summary.documents and summary.bad / summary.documents > policy.max_bad_share:
        causes = ", ".join(
            f"{n:,} {status}" for status, n in summary.statuses.items() if status in BAD_STATUSES
        )
        example = next(row for row in summary.bad_rows if row.status in BAD_STATUSES)
        raise DataError(
            f"{summary.bad:,} of {summary.documents:,} rows of {source.path} are bad ({causes}), above "
            f"--max-bad-share {policy.max_bad_share:g}, so nothing was published. "
            f"For example {example.doc_id!r}: {example.error!r}"
        )


def _check_empty(run: Run, source: Source, policy: Policy) -> None:
    """An empty night must not wipe out a full one, nor set the types of columns that it has never seen."""
    standing = (run.replaced or {}).get("counts", {}).get("documents", 0)
    if standing and not policy.force:
        raise DataError(
            f"The input {source.path} is missing or empty, but {run.target} holds {standing:,} documents, "
            "and is kept. Give --force to replace them with none."
        )
    if run.date and source.extras and not source.table and not run.usual_schema().names:
        raise DataError(
            f"The input {source.path} is missing or empty, and no other night gives the types of the kept "
            f"columns ({', '.join(name for _, name in source.extras)}). Run a night that has documents first."
        )


def _report(summary: Summary, date: str | None, before: Record | None) -> str:
    from ner_core.analysis.report import render_report  # workers import this module, and need no templates

    previous = Summary.from_json(before["counts"]) if before and "counts" in before else None
    return render_report(summary, night=date, previous=previous, previous_night=(before or {}).get("date"))
