"""Each question has one expected answer, which pandas and Spark must both give."""

import subprocess
import sys
from datetime import date
from functools import partial

import pandas as pd
import pyarrow.parquet as pq
import pytest
from made_up_output import row, write

from ner_core.analysis import in_context, read_mentions, risers, together, top_entities, trend
from ner_core.errors import DataError, UsageError
from ner_core.spark.mentions import read_mentions as read_in_spark

NIGHTS = {
    "2026-03-01": [
        row("1", "[Ada|PER] met [Bo|PER]. Then [Ada|PER] left [Oslo|LOC|0.4]"),
        row("2", "[Ada|PER] joined [Acme|ORG|0.9]"),
        row("3", status="empty", lang=None) | {"entities": None},
    ],
    "2026-03-02": [row("1", "[Oslo|LOC] froze"), row("1", "[Bo|PER] skied")],
    "2026-03-03": [
        row("7", "😀 So\n[Zed|ORG] hired [Ada|PER] today"),
        row("8", "[Zed|ORG] grew. [Zed|ORG] won"),
        row("9", "no names"),
    ],
    "2026-03-04": [],
}


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("output")
    for night, rows in NIGHTS.items():
        write(folder / f"date={night}", rows[:1])
        write(folder / f"date={night}", rows[1:], "part-1.parquet")
    return folder


@pytest.fixture(params=["pandas", "spark"])
def read(request):
    if request.param == "pandas":
        return read_mentions
    return partial(read_in_spark, request.getfixturevalue("spark"))


def rows(table):
    values = table.itertuples(index=False) if isinstance(table, pd.DataFrame) else table.collect()
    return [tuple(str(v)[:10] if isinstance(v, date) else v for v in value) for value in values]


def test_filters_by_date_type_and_score(read, output):
    found = read(output, until="2026-03-02", types=["loc", "ORG"], min_score=0.9, columns=["date", "text"])
    assert list(found.columns) == ["date", "text"]
    assert sorted(rows(found)) == [("2026-03-01", "Acme"), ("2026-03-02", "Oslo")]


def test_a_range_without_nights_is_an_empty_table_with_the_usual_columns(read, output):
    found = read(output, since=date(2030, 1, 1), keep="text")
    assert rows(found) == []
    assert list(found.columns) == [*read_mentions(output).columns, "doc_text"]


def test_other_nights_are_not_read(read, tmp_path):
    write(tmp_path / "date=2026-03-01", NIGHTS["2026-03-02"])
    write(tmp_path / "date=2026-03-02", NIGHTS["2026-03-02"])
    (tmp_path / "date=2026-03-02" / "part-0.parquet").write_text("damaged")
    assert rows(read(tmp_path, until="2026-03-01", columns="text")) == [("Oslo",), ("Bo",)]


def test_spark_reads_only_the_fields_asked_for(spark, output):
    plan = read_in_spark(spark, output, columns="normal")._jdf.queryExecution().executedPlan()
    schema = plan.collectLeaves().head().requiredSchema().catalogString()
    assert "normal" in schema
    assert "candidates" not in schema and "doc_id" not in schema


def test_pandas_reads_only_the_fields_asked_for(tmp_path):
    write(tmp_path, NIGHTS["2026-03-01"])
    file = tmp_path / "part-0.parquet"
    group = pq.read_metadata(file).row_group(0)
    with file.open("r+b") as stream:
        for column in map(group.column, range(group.num_columns)):
            if "candidates" in column.path_in_schema or column.path_in_schema == "text":
                stream.seek(column.data_page_offset)
                stream.write(b"\xff" * 8)
    assert len(read_mentions(tmp_path)) == 6
    with pytest.raises(OSError):
        read_mentions(tmp_path, columns="candidates")


def test_a_column_kept_on_some_nights_is_null_on_the_others(read, tmp_path):
    for night in ("2026-03-01", "2026-03-02"):
        write(tmp_path / f"date={night}", [row("1", "[Bo|PER] skied")])
    file = tmp_path / "date=2026-03-01" / "part-0.parquet"
    pq.write_table(pq.ParquetFile(file).read().drop_columns("text"), file)
    found = sorted(rows(read(tmp_path, columns="date", keep="text")))
    assert pd.isna(found[0][1]) and found[1] == ("2026-03-02", "Bo skied")


def test_top_entities(read, output):
    expected = [("Ada", "PER", 4, 3), ("Zed", "ORG", 3, 2), ("Bo", "PER", 2, 2)]
    assert rows(top_entities(read(output), 3)) == expected


def test_trend_fills_quiet_nights_with_zero(read, output):
    assert rows(trend(read(output), "Ada")) == [
        ("2026-03-01", "Ada", 3, 2),
        ("2026-03-02", "Ada", 0, 0),
        ("2026-03-03", "Ada", 1, 1),
    ]


def test_risers_allow_for_the_size_of_the_night(read, output):
    # Ada is in half of the documents both before and now, so she has not risen.
    assert rows(risers(read(output))) == [("Zed", "ORG", 2, 0.0, 2.0)]


def test_risers_on_an_earlier_night(output):
    assert rows(risers(read_mentions(output, types="PER"), night="2026-03-02")) == [
        ("Bo", "PER", 1, 0.5, pytest.approx(0.5 / 1.5**0.5))
    ]


def test_together_keeps_documents_with_the_same_id_apart(read, output):
    assert rows(together(read(output), "Oslo")) == [("Oslo", "Ada", 1), ("Oslo", "Bo", 1)]


def test_together_within_a_sentence(read, output):
    pairs = [("Acme", "Ada", 1), ("Ada", "Bo", 1), ("Ada", "Oslo", 1), ("Ada", "Zed", 1)]
    assert rows(together(read(output), within="sentence")) == pairs


def test_context_from_the_kept_text(read, output):
    found = in_context(read(output, keep="text"), "Ada", 2, width=20)
    assert rows(found) == [
        ("2026-03-03", "7", "😀 So Zed hired", "Ada", "today"),
        ("2026-03-01", "1", "", "Ada", "met Bo. Then Ada le"),
    ]


def test_context_from_a_source_with_numeric_and_repeated_ids(read, output, request):
    source = pd.DataFrame([(int(r["doc_id"]), r["text"]) for n in NIGHTS.values() for r in n])
    source.columns = ["key", "body"]
    if read is not read_mentions:
        source = request.getfixturevalue("spark").createDataFrame(source)
    found = in_context(read(output), "Bo", width=6, source=source, id_col="key", text_col="body")
    assert rows(found) == [
        ("2026-03-02", "1", "", "Bo", "skied"),
        ("2026-03-01", "1", "a met", "Bo", ". Then"),
    ]


def test_a_changed_source_is_refused(output):
    with pytest.raises(DataError, match='no document "2" with "Acme"'):
        in_context(read_mentions(output), "Acme", source=pd.DataFrame({"id": [2], "text": ["Edited since"]}))


def test_an_unknown_name_gives_empty_tables(output):
    mentions = read_mentions(output, keep="text")
    assert all(ask(mentions, "Nobody").empty for ask in (trend, together, in_context))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda out: read_mentions(out / "typo"), "does not exist"),
        (lambda out: read_mentions(out, since="1 March"), "not a date"),
        (lambda out: read_mentions(out, min_score=80), "from 0 to 1"),
        (lambda out: read_mentions(out, columns="name"), 'no column "name"'),
        (lambda out: read_mentions(out, keep="url"), "--keep url"),
        (lambda out: in_context(read_mentions(out), "Ada"), 'keep="text"'),
        (lambda out: top_entities(read_mentions(out, columns="text")), "columns="),
        (lambda out: risers(read_mentions(out, until="2026-03-01")), "Read more nights"),
        (lambda out: risers(read_mentions(out), night="2026-04-01"), "no mentions on"),
    ],
)
def test_mistakes_are_explained(output, ask, message):
    with pytest.raises(UsageError, match=message):
        ask(output)


def test_undated_output(read, tmp_path):
    write(tmp_path, NIGHTS["2026-03-02"])
    assert "date" not in read(tmp_path).columns
    with pytest.raises(UsageError, match="--date"):
        read(tmp_path, since="2026-03-01")
    with pytest.raises(UsageError, match="--date"):
        trend(read(tmp_path), "Bo")


def test_pandas_needs_neither_spark_nor_numba(output):
    script = (
        "import sys; from ner_core.analysis import read_mentions, top_entities;"
        "top_entities(read_mentions(sys.argv[1])); print({'pyspark', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, output], text=True).strip() == "set()"
