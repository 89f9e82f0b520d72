import json
import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pytest
from made_up_output import batch, row

from ner_core.analysis import summary as summary_module
from ner_core.analysis.report import find_warnings
from ner_core.analysis.summary import Summary, Tally
from ner_core.spark.report import RunCounter, _Counted, _CountOnce


def summarise(*batches):
    tally = Tally()
    for rows in batches:
        tally.add(rows)
    return tally.summary()


def random_rows(count, seed=0):
    rng = random.Random(seed)

    def mention():
        return (
            f"[N{int(rng.paretovariate(0.5))}|{rng.choice(['PER', 'LOC'])}|{rng.choice([0.12, 0.52, 1.0])}]"
        )

    return [row(str(i), " and ".join(mention() for _ in range(rng.randrange(5)))) for i in range(count)]


def test_counts_match_a_plain_loop_however_the_rows_are_cut():
    rows = [*random_rows(300), row("x", "[Oslo|LOC]", lang="ru")]
    rows += [row(f"bad{i}", status="invalid_utf8", error="Byte 3", lang=None) for i in range(5)]
    entities = [entity for document in rows for entity in document["entities"]]
    whole = batch(rows)
    summary = summarise(whole)

    assert (
        summary
        == summarise(whole[:7], whole[7:7], whole[7:])
        == summarise(whole[:99]) + summarise(whole[99:])
    )
    assert (summary.documents, summary.mentions, summary.linked, summary.bad) == (306, len(entities), 1, 5)
    assert summary.tokens == sum(document["n_tokens"] for document in rows)
    assert summary.languages == {"en": 300, "ru": 1}
    assert summary.types == Counter(entity["type"] for entity in entities)
    assert {(n, t): c for n, t, c in summary.top} == Counter((e["entity_name"], e["type"]) for e in entities)
    assert summary.scores[2] == sum(entity["score"] == 0.12 for entity in entities)
    assert sum(summary.scores) == len(entities)
    assert [bad.doc_id for bad in summary.bad_rows] == ["bad0", "bad1", "bad2"]


def test_names_are_bounded_and_the_common_ones_stay_exact(monkeypatch):
    monkeypatch.setattr(summary_module, "NAMES_WHILE_COUNTING", 20)
    tally = Tally()
    for part in range(40):
        tally.add(batch([row("1", f"[Ada|PER] [Rare {part} {i}|PER]") for i in range(30)]))
        assert sum(len(piece.names) for piece in tally._pieces["PER"]) <= 80
    assert tally.summary().top[0] == ("Ada", "PER", 1200)


def test_survives_json():
    summary = summarise(batch([*random_rows(20), row("b", status="too_long", error="70 MB")]))
    assert Summary.from_json(json.loads(json.dumps(summary.to_json()))) == summary


def test_spark_counts_while_it_writes(spark):
    rows = batch(random_rows(200))
    documents = spark.createDataFrame(pa.Table.from_batches([rows])).repartition(4)
    counter = RunCounter(spark)
    watched = documents.mapInArrow(counter.watch, documents.schema).coalesce(2)
    watched.write.format("noop").mode("append").save()
    assert counter.summary() == summarise(rows)


def test_a_partition_computed_twice_counts_once():
    adder, one = _CountOnce(), Summary(documents=1)
    total = adder.zero(None)
    for attempts in ({0: 10}, {1: 11}, {0: 12}):
        total = adder.addInPlace(total, _Counted(attempts, one))
    assert total.summary.documents == 2


USUAL = Summary(
    documents=1000,
    tokens=300_000,
    mentions=20_000,
    statuses={"ok": 1000},
    languages={"en": 600, "ru": 400},
    types={"PER": 10_000, "LOC": 10_000},
    versions={"v1": 1000},
)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"documents": 0}, "no documents"),
        ({"documents": 2500}, "from 1,000 to 2,500"),
        ({"statuses": {"ok": 990, "broken_record": 10}}, "10 of 1,000 rows could not be read"),
        ({"statuses": {"ok": 700, "empty": 300}}, "status empty went from 0% to 30%"),
        ({"statuses": {"other_language": 1000}}, "Only 0 of 1,000"),
        ({"tokens": 30_000, "mentions": 2000}, "from 300 to 30 tokens"),
        ({"mentions": 3000}, "from 67 to 10"),
        ({"languages": {"en": 1000}}, "language ru went from 40% to 0%"),
        ({"versions": {"v2": 1000}}, "model or the knowledge base changed"),
    ],
)
def test_each_kind_of_broken_feed_is_named(change, warning):
    assert any(warning in found for found in find_warnings(replace(USUAL, **change), USUAL))


def test_ordinary_noise_raises_no_warning():
    assert not list(find_warnings(replace(USUAL, documents=1200, statuses={"ok": 1200}), USUAL))
    assert not list(find_warnings(summarise(batch(random_rows(4, 1))), summarise(batch(random_rows(10, 2)))))


def test_one_long_document_in_a_small_feed_raises_no_warning():
    before = Summary(documents=10, tokens=3000, mentions=200, statuses={"ok": 10})
    assert not list(find_warnings(replace(before, tokens=9000, mentions=600), before))


def test_counting_leaves_pandas_unimported(tmp_path):
    rows = batch([*random_rows(20), row("x", status="too_long", error="Long")])
    with pa.ipc.new_stream(tmp_path / "rows", rows.schema) as writer:
        writer.write_batch(rows)
    script = (
        "import sys, pyarrow as pa; from ner_core.analysis.summary import Tally; tally = Tally();"
        "tally.add(pa.ipc.open_stream(sys.argv[1]).read_next_batch());"
        "print(tally.summary().documents, 'pandas' in sys.modules, 'numba' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "rows"], text=True)
    assert printed.split() == ["21", "False", "False"]


def test_a_few_bad_rows_in_a_large_feed_are_news_only_when_they_multiply():
    def night(bad):
        statuses = {"ok": 10**6 - bad, "too_long": bad}
        return Summary(documents=10**6, tokens=10**8, mentions=10**6, statuses=statuses)

    assert list(find_warnings(night(30), night(25))) == list(find_warnings(night(30), night(300))) == []
    assert "300 of 1,000,000 rows" in next(find_warnings(night(300), night(25)))
