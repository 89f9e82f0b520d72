"""The main job, on real Spark."""

import datetime
import decimal
import gzip
import hashlib
import json

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from job_runs import DOCUMENTS, NEWS, files_in, read, record, tag, write_lines

from ner_core.errors import DataError, UsageError
from ner_core.schema import MAX_DOCUMENT_BYTES
from ner_core.spark import parquet
from ner_core.store import BUNDLED

pytestmark = pytest.mark.usefixtures("spark")
FIRST, SECOND, THIRD = "2026-03-01", "2026-03-02", "2026-03-03"


def test_the_table_is_what_the_python_tagger_gives_and_opens_everywhere(spark, tagger, tmp_path):
    out = tmp_path / "out"
    printed = tag(NEWS, out, "--tokens", "--keep", "text")
    texts = pa.array([document["text"] for document in DOCUMENTS])
    expected = zip(DOCUMENTS, tagger.tag_batch(texts, tokens=True).to_pylist(), strict=True)
    rows = read(out)
    assert rows == [{"doc_id": document["id"], "text": document["text"]} | row for document, row in expected]
    assert list(rows[0]) == [
        "doc_id",
        "lang",
        "n_tokens",
        "version",
        "status",
        "error",
        "text",
        "tokens",
        "entities",
    ]
    assert [row.asDict(True) for row in spark.read.parquet(str(out)).sort("doc_id").collect()] == rows
    assert len(pd.read_parquet(out)) == 10
    names = sum(len(row["entities"]) for row in rows)
    assert duckdb.sql(f"select sum(len(entities)) from '{out}/*.parquet'").fetchall() == [(names,)]
    assert {p.name for p in out.iterdir() if p.suffix != ".parquet"} == {
        "_SUCCESS",
        "_report.html",
        "_run.json",
    }

    run = record(out)
    assert (run["counts"]["languages"], run["counts"]["mentions"]) == ({"en": 5, "ru": 5}, names)
    assert run["version"] == rows[0]["version"] and len(run["model_hashes"]) >= 3
    assert run["input"]["bytes"] == NEWS.stat().st_size and run["settings"]["tokens"]
    assert "10 documents (en 5, ru 5)" in printed and "London (LOC)" in printed


def test_every_row_is_accounted_for_and_too_many_bad_ones_publish_nothing(tmp_path):
    feed, out = tmp_path / "in", tmp_path / "out"
    write_lines(
        feed / "a.jsonl",
        [{"id": 1, "text": None}, {"id": 2, "text": " \n"}, *[{"id": 3, "text": "Paris"}] * 2],
    )
    (feed / "b.jsonl").write_bytes(b'{"id": 4, "text": "caf\xe9"}\n\n{"id": 5, "te\n')
    pq.write_table(
        pa.table({"id": [6], "text": pa.array([b"\xff\xfe"]).view(pa.string())}), feed / "c.parquet"
    )
    with open(feed / "d.txt", "wb") as sparse:
        sparse.truncate(3 * MAX_DOCUMENT_BYTES)
    tag(feed, out, "--max-bad-share", 0.5, "--keep", "text")
    rows = read(out)
    assert [(row["doc_id"], row["status"], row["text"]) for row in rows] == [
        ("1", "empty", None),
        ("2", "empty", " \n"),
        ("3", "ok", "Paris"),
        ("3", "ok", "Paris"),
        ("4", "invalid_utf8", None),
        ("6", "invalid_utf8", None),
        ("b.jsonl:3", "broken_record", None),
        ("d.txt", "too_long", None),
    ]
    assert all(row["error"] and row["entities"] == [] for row in rows[4:])

    before = files_in(tmp_path)
    with pytest.raises(DataError, match=r"2 of 2 rows .* above --max-bad-share 0\.05"):
        tag(feed / "b.jsonl", out)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("name", ["cut.jsonl.gz", "cut.parquet"])
def test_an_unreadable_file_is_named(tmp_path, name):
    write_lines(tmp_path / "in" / "good.jsonl", DOCUMENTS)
    (tmp_path / "in" / name).write_bytes(gzip.compress(NEWS.read_bytes())[:-200])
    with pytest.raises(DataError, match=name):
        tag(tmp_path / "in", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_five_megabytes_with_no_full_stop_are_tagged_to_the_end(tmp_path):
    text = "and then the long road went on and on " * 140_000 + "until Helen Carter came to London"
    (tmp_path / "book.txt").write_text(text)
    tag(tmp_path / "book.txt", tmp_path / "out")
    (row,) = read(tmp_path / "out")
    assert (row["n_tokens"], row["entities"][-1]["end"]) == (len(text.split()), len(text))


def test_a_file_of_many_row_groups_arrives_whole(tmp_path):
    noise = [hashlib.shake_128(bytes([n])).digest(2**20) for n in range(40)]
    table = pa.table({"id": [f"{n:02}" for n in range(40)], "text": ["Paris"] * 40, "noise": noise})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=4)
    pieces = parquet.encode(table.to_batches(4), parquet.ENCODED)
    data = b"".join(piece[0][0].as_py() + b"1" for piece in pieces)
    assert pq.read_metadata(pa.BufferReader(data)).num_row_groups > 1
    assert pq.read_table(pa.BufferReader(data)) == table
    tag(tmp_path / "in.parquet", tmp_path / "out", "--keep", "noise")
    assert [row["noise"] for row in read(tmp_path / "out")] == noise


def test_kept_columns_keep_their_types(spark, tmp_path):
    kept = {
        "at": [datetime.datetime(2026, 3, 1, 12, tzinfo=datetime.UTC)],
        "price": [decimal.Decimal("1.50")],
        "a.b `c`": [[{"k": 1}]],
    }
    folder = tmp_path / "in" / "site=bbc%3A1+2"
    folder.mkdir(parents=True)
    pq.write_table(
        pa.table({"id": [7.0], "text": ["Paris"], "date": [datetime.date(2026, 3, 1)], **kept}),
        folder / "a.parquet",
    )
    tag(tmp_path / "in", tmp_path / "out", "--keep", ",".join(kept), "--keep", "date:day,site")
    table = pq.read_table(tmp_path / "out").select(["doc_id", "day", "site", *kept])
    assert table.to_pydict() == {
        "doc_id": ["7"],
        "day": [datetime.date(2026, 3, 1)],
        "site": ["bbc:1+2"],
        **kept,
    }
    assert spark.read.parquet(str(tmp_path / "out")).first()["price"] == kept["price"][0]


def test_nights_are_replaced_whole_skipped_when_unchanged_and_kept_apart(spark, tmp_path):
    feed, out = tmp_path / "in" / "{date}.jsonl", tmp_path / "out"
    write_lines(feed.with_name(f"{FIRST}.jsonl"), DOCUMENTS[:3])
    write_lines(feed.with_name(f"{THIRD}.jsonl"), DOCUMENTS[3:5])
    with pytest.raises(DataError, match=f"1 of 3 nights failed: {SECOND}"):
        tag(feed, out, "--date", f"{FIRST}..{THIRD}")
    third = files_in(out / f"date={THIRD}")

    write_lines(feed.with_name(f"{FIRST}.jsonl"), DOCUMENTS[5:6])
    printed = tag(feed, out, "--date", f"{FIRST}..{THIRD}", "--allow-empty")
    assert printed.count("skipped") == 1 and files_in(out / f"date={THIRD}") == third
    assert [(row["doc_id"], row["date"]) for row in read(out)] == [
        ("en-4", THIRD),
        ("en-5", THIRD),
        ("ru-1", FIRST),
    ]
    empty, full = (spark.read.parquet(str(out / f"date={date}")) for date in (SECOND, THIRD))
    assert empty.schema == full.schema
    assert FIRST in (out / f"date={THIRD}" / "_report.html").read_text()

    assert "skipped" not in tag(feed, out, "--date", THIRD, "--force")
    assert "skipped" not in tag(feed, out, "--date", THIRD, "--min-score", 0.5)
    next((out / f"date={THIRD}").glob("*.parquet")).unlink()
    assert "skipped" not in tag(feed, out, "--date", THIRD, "--min-score", 0.5)

    before = files_in(tmp_path)
    with pytest.raises(UsageError, match="tokens is absent there"):
        tag(feed, out, "--date", THIRD, "--tokens")
    with pytest.raises(UsageError, match="holds dated nights"):
        tag(NEWS, out)
    with pytest.raises(UsageError, match="is one night of a table"):
        tag(NEWS, out / f"date={THIRD}", "--tokens")
    with pytest.raises(DataError, match="does not exist"):
        tag(feed, out, "--date", SECOND)
    assert files_in(tmp_path) == before


def test_an_empty_night_neither_sets_kept_types_nor_replaces_documents_unasked(tmp_path):
    feed, out = tmp_path / "in" / "{date}.jsonl", tmp_path / "out"
    options = ["--allow-empty", "--keep", "views"]
    second = write_lines(feed.with_name(f"{SECOND}.jsonl"), [{"id": "a", "text": "Paris", "views": 7}])
    with pytest.raises(DataError, match=r"types of the kept columns \(views\)"):
        tag(feed, out, "--date", FIRST, *options)
    for date in (SECOND, FIRST):
        tag(feed, out, "--date", date, *options)

    second.unlink()
    with pytest.raises(DataError, match="--force"):
        tag(feed, out, "--date", SECOND, *options)
    assert [row["views"] for row in read(out)] == [7]
    tag(feed, out, "--date", SECOND, "--force", *options)
    assert read(out) == []


def test_a_refused_night_does_not_stop_a_range(tmp_path):
    feed, out = tmp_path / "in" / "{date}.jsonl", tmp_path / "out"
    for date in (FIRST, SECOND):
        write_lines(feed.with_name(f"{date}.jsonl"), DOCUMENTS[:1])
    tag(feed, out, "--date", FIRST)
    (out / f"date={FIRST}" / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match=f"1 of 2 nights failed: {FIRST}"):
        tag(feed, out, "--date", f"{FIRST}..{SECOND}")
    assert len(read(out / f"date={SECOND}")) == 1


def test_an_input_of_blank_lines_is_empty(tmp_path):
    (tmp_path / "in.jsonl").write_text("\n\n")
    with pytest.raises(DataError, match="--allow-empty"):
        tag(tmp_path / "in.jsonl", tmp_path / "out")


def test_nothing_that_the_job_did_not_write_is_touched(tmp_path):
    feed, out = write_lines(tmp_path / "in" / "a.jsonl", DOCUMENTS), tmp_path / "out"
    tag(feed, out)
    (out / "notes.txt").write_text("mine")
    (tmp_path / "link").symlink_to(feed.parent)
    before = files_in(tmp_path)
    for input, output, options, message in [
        (feed, out, [], r"did not write \(notes.txt\)"),
        (feed, out, ["--date", FIRST], "holds an undated table"),
        (feed, out / "notes.txt", [], "is a file"),
        (feed, tmp_path, [], "overlaps"),
        (feed.parent, feed.parent / "names", [], "overlaps"),
        (feed.with_name("*.jsonl"), tmp_path / "link", [], "overlaps"),
        (NEWS, feed.parent, ["--date", FIRST], r"did not write \(a.jsonl\)"),
        (NEWS, "", [], "A path is empty"),
    ]:
        with pytest.raises(UsageError, match=message):
            tag(input, output, *options)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(("option", "name"), [("--model", "en.model"), ("--kb", "starter.kb")])
@pytest.mark.parametrize("fault", ["damaged", "cut short", "newer"])
def test_a_bad_model_or_knowledge_base_is_refused_before_any_work(tmp_path, option, name, fault):
    data, path = bytearray((BUNDLED / name).read_bytes()), tmp_path / name
    if fault == "newer":
        table = pa.ipc.open_file(pa.py_buffer(data)).read_all()
        table = table.replace_schema_metadata(table.schema.metadata | {b"version": b"999"})
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write_table(table)
    else:
        data[len(data) // 2] ^= 1
        path.write_bytes(data[:-100] if fault == "cut short" else data)
    with pytest.raises(DataError, match=f"{name}.*({fault}|Upgrade)"):
        tag(tmp_path / "not even read", tmp_path / "out", option, path)
    assert list(tmp_path.iterdir()) == [path]


def test_input_model_and_output_on_another_hadoop_file_system(spark, tmp_path):
    spark.sparkContext._jsc.hadoopConfiguration().set(
        "fs.viewfs.mounttable.test.link./data", tmp_path.as_uri()
    )
    (tmp_path / "en.model").write_bytes((BUNDLED / "en.model").read_bytes())
    base = "viewfs://test/data"
    options = ["--date", FIRST, "--model", f"{base}/en.model", "--kb", "none"]
    for documents in (DOCUMENTS, DOCUMENTS[4:6]):
        write_lines(tmp_path / "in" / "a.jsonl", documents)
        tag(f"{base}/in/*.jsonl", f"{base}/out", *options)
    assert [(row["doc_id"], row["status"]) for row in read(tmp_path / "out")] == [
        ("en-5", "ok"),
        ("ru-1", "no_model"),
    ]
    assert "skipped" in tag(f"{base}/in/*.jsonl", f"{base}/out", *options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["en.model", "in", "out"]
    assert json.loads((tmp_path / "out" / f"date={FIRST}" / "_run.json").read_text())["date"] == FIRST
