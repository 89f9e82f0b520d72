"""Every format through Spark, and how the work is shared out."""

import gzip
import json

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from job_runs import write_lines
from pyspark.sql import functions as F

from ner_core.errors import DataError
from ner_core.spark.session import start
from ner_core.spark.sources import Source, read_documents

TEXT = 'Анна said "hi",\r\nand left.'


@pytest.fixture
def frame(spark):
    with start("test") as session:
        yield lambda path, **options: read_documents(session, Source(str(path), **options)).frame()


def texts(frame):
    return sorted((row.doc_id, row.text) for row in frame.collect())


def test_one_folder_of_every_format(frame, tmp_path):
    deep = tmp_path / "a b" / "[1] 10:00 +%20"
    deep.mkdir(parents=True)
    quoted = '"' + TEXT.replace('"', '""') + '"'
    pq.write_table(pa.table({"ID": [1, None], "Text": [TEXT, " "]}), deep / "a.parquet")
    pq.write_table(pa.table({"text": [TEXT], "other": [1]}), deep / "no id.parquet")
    pyarrow.orc.write_table(pa.table({"id": ["2"], "text": [TEXT]}), tmp_path / "b.orc")
    (deep / "c.JSONL.gz").write_bytes(gzip.compress(json.dumps({"id": 3, "text": TEXT}).encode()))
    (tmp_path / "d.json").write_text(json.dumps([{"id": 4, "text": TEXT}], indent=1))
    (tmp_path / "e.csv").write_bytes(f"\ufeffTitle\r\nID;TEXT\r\n;\r\n5;{quoted}\r\n".encode())
    (tmp_path / "f.tsv.gz").write_bytes(gzip.compress(f"id\ttext\n6\t{quoted}\n".encode()))
    (deep / "g.txt").write_bytes(TEXT.encode())
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".half-copied.csv").write_text("x")
    ids = [*"123456", "a b/[1] 10:00 +%20/g.txt", "a b/[1] 10:00 +%20/no id.parquet:1"]
    assert texts(frame(tmp_path)) == [(id, TEXT) for id in ids]


def test_parquet_is_the_same_whether_workers_or_spark_read_it(spark, tmp_path):
    broken = pa.array([b"a\xff", b"b", b"c", b"d", b"e"]).view(pa.string())
    columns = {"id": broken, "text": [TEXT, None, "", "x", "y"], "tag": broken, "n": [1, None, 3, 4, 5]}
    table = pa.table(columns | {"day": pa.array([1] * 5, pa.date32())})
    for name in ("a", "b"):
        pq.write_table(table, tmp_path / f"{name}.parquet", row_group_size=2)
    with start("test") as session:
        direct = read_documents(session, Source(str(tmp_path), keep=("tag", "n")))
        converted = read_documents(session, Source(str(tmp_path), keep=("tag", "n", "day")))
        assert [documents.scans[0].parse is not None for documents in (direct, converted)] == [True, False]
        rows = sorted(map(tuple, direct.frame().collect()), key=str)
        assert rows == sorted(map(tuple, converted.frame().drop("day").collect()), key=str)
        assert len(rows) == 10 and rows[0][:4] == ("a\ufffd", "a\ufffd", 1, TEXT)
        pq.write_table(table, tmp_path / "b.parquet")
        with pytest.raises(Exception, match=r"b\.parquet changed while it was being read"):
            direct.frame().collect()


def test_names_that_look_like_globs_are_each_read_once(frame, tmp_path):
    names = ["1.txt", "[1].txt", "a*.txt", "a\\b.txt", "at 10:00.txt", "{x,y}/?.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert texts(frame(tmp_path)) == [(name, name) for name in names]


def test_lines_of_a_glob_in_another_encoding(frame, tmp_path):
    for name in ("x/a.txt", "x/y/b.text", "x/c.log"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes("Анна\r\n\r\nМосква".encode("cp1251"))
    found = texts(frame(tmp_path / "**" / "*.{txt,text}", lines=True, encoding="windows-1251"))
    assert found == [
        ("x/a.txt:1", "Анна"),
        ("x/a.txt:3", "Москва"),
        ("x/y/b.text:1", "Анна"),
        ("x/y/b.text:3", "Москва"),
    ]
    with pytest.raises(DataError, match=r"c\.log has no extension that says how"):
        frame(tmp_path)


def test_a_catalog_table(spark, frame):
    spark.createDataFrame(
        [(1, "a", "x"), (2, "b", "y")], "key int, body string, day string"
    ).write.saveAsTable("feed")
    assert texts(frame("table:feed", id_col="key", text_col="body", where="day = 'y'")) == [("2", "b")]


def test_kept_json_fields_get_the_type_that_fits_every_value(frame, tmp_path):
    first = {"id": 1, "text": "a", "n": 1, "x": 1, "tags": ["t"], "mixed": 1}
    write_lines(tmp_path / "a.jsonl", [first] * 200 + [first | {"x": 0.5, "mixed": "one", "n": None}])
    kept = frame(tmp_path, keep=("n", "x", "tags", "mixed")).select("n", "x", "tags", "mixed")
    assert kept.schema.simpleString() == "struct<n:bigint,x:double,tags:array<string>,mixed:string>"
    assert set(map(str, map(tuple, kept.collect()))) == {"(1, 1.0, ['t'], '1')", "(None, 0.5, ['t'], 'one')"}


@pytest.mark.parametrize("shape", ["one gzip file", "one plain file", "tiny files", "row groups"])
def test_every_core_gets_a_fair_share_in_few_tasks(frame, tmp_path, shape):
    count = 600 if shape == "tiny files" else 12_000
    numbers = (" ".join(str(hash((n, k))) for k in range(50)) for n in range(count))
    lines = [json.dumps({"id": n, "text": text}).encode() + b"\n" for n, text in enumerate(numbers)]
    if shape == "tiny files":
        for n, line in enumerate(lines):
            (tmp_path / f"{n}.jsonl").write_bytes(line)
    elif shape == "row groups":
        table = pa.Table.from_pylist(list(map(json.loads, lines)))
        pq.write_table(table, tmp_path / "a.parquet", row_group_size=1000)
    elif shape == "one gzip file":
        (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"".join(lines), 1))
    else:
        (tmp_path / "a.jsonl").write_bytes(b"".join(lines))
    tasks = frame(tmp_path).select("doc_id", F.spark_partition_id().alias("task")).toArrow()
    assert sorted(map(int, tasks["doc_id"].to_pylist())) == list(range(count))
    shares = tasks["task"].value_counts().field("counts").to_pylist()
    assert len(shares) <= 6 and max(shares) < 0.6 * count
