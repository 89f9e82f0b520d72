"""The three jobs on Spark."""

import json
import random
import shutil
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
import pytest
from click.testing import CliRunner
from planted_corpus import planted_documents
from pyarrow import parquet
from pyspark.sql import functions as F

from ner_core import schema
from ner_core.cli import group
from ner_core.corpora import LabelledDocument, Span, read_labelled
from ner_core.errors import DataError, UsageError
from ner_core.graph.in_memory import build_lexicon, link_mentions
from ner_core.graph.lexicon import Lexicon, read_lexicon, write_lexicon
from ner_core.graph.mentions import document_keys, find_mentions
from ner_core.graph.passage import Passage
from ner_core.graph.seeds import document_seeds, read_seeds
from ner_core.graph.settings import BLOCK_SIZE
from ner_core.resources import resolve
from ner_core.spark.graph.building import _fingerprint, in_blocks
from ner_core.spark.graph.solving import Plan, _version
from ner_core.spark.graph.spans import SpanFinder, best_finder
from ner_core.spark.graph.steps import PARTITIONS, few_partitions
from ner_core.spark.sources import Source, read_documents
from ner_core.tagging.model import bundled_model

EXAMPLES = Path(__file__).parents[2] / "examples/few-labels"
NEWS, SEEDS, NAMES = (EXAMPLES / name for name in ("news.jsonl", "seeds.jsonl", "names.csv"))
ODD_ROWS = [
    {"id": "english", "text": "Helen Carter flew to London with the rest of the team."},
    {"id": "empty", "text": ""},
    {"id": "null", "text": None},
]

pytestmark = pytest.mark.usefixtures("spark")


def run(job, **options):
    arguments = [
        str(part) for key, value in options.items() for part in (f"--{key.replace('_', '-')}", value)
    ]
    result = CliRunner().invoke(group, [job, *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def rows_of(folder, *order):
    return sorted(parquet.read_table(folder).to_pylist(), key=lambda row: [row[key] for key in order])


def write_jsonl(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def records(documents):
    return [{"id": d.id, "text": d.text, "entities": [asdict(s) for s in d.entities]} for d in documents]


def share_found(documents, output, rename=str):
    found = {
        (r["doc_id"], e["start"], e["end"], rename(e["type"])) for r in rows_of(output) for e in r["entities"]
    }
    gold = {(d.id, span.start, span.end, span.type) for d in documents for span in d.entities}
    return len(found & gold) / len(gold)


@pytest.fixture(scope="module")
def built(spark, tmp_path_factory):
    """The three jobs in turn, on the news with a copy of one text, a seed document and some odd rows."""
    folder = tmp_path_factory.mktemp("built") / "not [a] {glob}"
    news, seed = records(read_labelled(NEWS)), records(read_labelled(SEEDS))[0]
    rows = [*news, news[0] | {"id": "copy"}, seed | {"id": "seed"}, *ODD_ROWS]
    corpus = write_jsonl(folder / "corpus.jsonl", rows)
    run("build_dictionary", input=corpus, output=folder / "dictionary")
    run(
        "build_graph",
        input=corpus,
        output=folder / "graph",
        dictionary=folder / "dictionary",
        spans="dictionary",
    )
    run(
        "type_mentions",
        input=corpus,
        output=folder / "typed",
        graph=folder / "graph",
        seeds=SEEDS,
        keep="text",
    )
    return folder, rows


def test_the_dictionary_lists_names_and_phrases_with_counts_and_scores(built):
    folder, _ = built
    names = {row["name"]: row for row in rows_of(folder / "dictionary/names")}
    tokens = json.loads((folder / "dictionary/_run.json").read_text())["counts"]["tokens"]
    words = {row["word"]: row["count"] for row in rows_of(folder / "dictionary/words")}
    assert names["новый путь"]["text"] == "Новый путь"
    assert names["новый путь"]["count"] == 2
    assert names["новый путь"]["significance"] == pytest.approx(
        (2 - words["новый"] * words["путь"] / tokens) / 2**0.5
    )
    assert names["тверь"]["significance"] is None
    assert {"в", "открыть", "приехать в"} <= {row["phrase"] for row in rows_of(folder / "dictionary/phrases")}
    mentions = Counter(row["name"] for row in rows_of(folder / "graph/mentions"))
    assert {name: row["count"] for name, row in names.items()} == mentions


def test_spark_builds_the_graph_that_is_built_in_memory(built):
    folder, rows = built
    texts, ids = (pa.array(row[key] for row in rows) for key in ("text", "id"))
    lexicon, stored = build_lexicon([texts]), read_lexicon(folder / "dictionary/_lexicon")
    assert stored.words.sort_by("word").equals(lexicon.words.sort_by("word"))
    assert stored.rejected.tolist() == lexicon.rejected.tolist() != []
    mentions = pa.table(find_mentions(Passage(texts, lexicon), ids))
    for name, table, order in (
        ("mentions", mentions, ["mention", "doc_id"]),
        ("neighbours", link_mentions(mentions), ["mention", "neighbour"]),
    ):
        expected = table.sort_by([(key, "ascending") for key in order]).to_pylist()
        assert rows_of(folder / "graph" / name, *order) == expected
    pairs = Counter(
        (side, m["name"], m[side]) for m in mentions.to_pylist() for side in ("left", "right") if m[side]
    )
    assert {
        (r["side"], r["name"], r["phrase"]): r["count"] for r in rows_of(folder / "graph/name_phrases")
    } == pairs


def test_the_output_is_the_table_of_tag_corpus(built):
    folder, rows = built
    table = parquet.read_table(folder / "typed")
    assert table.drop_columns(["doc_id", "text"]).schema.equals(schema.result_schema())
    typed = {row["doc_id"]: row for row in table.to_pylist()}
    assert len(table) == len(typed) == len(rows)
    assert [typed[row["id"]]["status"] for row in ODD_ROWS] == ["no_model", "empty", "empty"]
    assert typed["copy"]["entities"] == typed["news-01"]["entities"] != []
    assert [(e["normal"], e["type"], e["score"]) for e in typed["seed"]["entities"][:2]] == [
        ("Тверь", "LOC", 1),
        ("Олег Рябинин", "PER", 1),
    ]
    assert share_found(read_labelled(NEWS), folder / "typed") > 0.85
    assert (folder / "typed/_report.html").exists()
    assert sum(len(document.entities) for document in read_labelled(folder / "typed")) > 100


def test_shuffling_and_repartitioning_change_nothing(built, spark, tmp_path):
    folder, rows = built
    shuffled = random.Random(0).sample(rows, len(rows))
    for part in range(3):
        write_jsonl(tmp_path / "corpus" / f"{part}.jsonl", shuffled[part::3])
    seeds = write_jsonl(tmp_path / "seeds.jsonl", records(read_labelled(SEEDS))[::-1])
    usual = spark.conf.get("spark.sql.shuffle.partitions")
    spark.conf.set("spark.sql.shuffle.partitions", 5)
    try:
        run(
            "type_mentions",
            input=tmp_path / "corpus",
            output=tmp_path / "out",
            seeds=seeds,
            spans="dictionary",
            keep="text",
        )
    finally:
        spark.conf.set("spark.sql.shuffle.partitions", usual)
    assert rows_of(tmp_path / "out", "doc_id") == rows_of(folder / "typed", "doc_id")


def test_a_list_with_its_own_types_seeds_the_taggers_spans(built, tmp_path):
    run("build_graph", input=NEWS, output=tmp_path / "graph", dictionary=built[0] / "dictionary")
    moved = shutil.copy(NEWS, tmp_path)
    said = run("type_mentions", input=moved, output=tmp_path / "out", seeds=NAMES, graph=tmp_path / "graph")
    assert "company" in said
    usual = {"person": "PER", "place": "LOC", "company": "ORG"}
    assert share_found(read_labelled(NEWS), tmp_path / "out", usual.get) > 0.7


@pytest.mark.parametrize(
    "options",
    [
        {"spans": "gold", "preset": "slides"},
        pytest.param({"spans": "dictionary"}, marks=pytest.mark.slow),
    ],
    ids=["gold-CLUS", "dictionary"],
)
def test_a_sample_recovers_planted_classes_in_every_document(tmp_path, options):
    documents = planted_documents(300)
    sampled = documents[document_keys(pa.array(each.text for each in documents)).argmin()]
    corpus = write_jsonl(tmp_path / "corpus.jsonl", records([*documents, *[sampled] * 100]))
    seeds = write_jsonl(tmp_path / "seeds.jsonl", records(documents[:30]))
    said = run(
        "type_mentions", input=corpus, output=tmp_path / "out", seeds=seeds, max_mentions=200, **options
    )
    assert "Solved a sample" in said
    record = json.loads((tmp_path / "out/_run.json").read_text())
    assert record["solve"]["solved"] < 300
    assert record["seeds"]["names_in_input"] == record["seeds"]["names"]
    assert share_found(documents, tmp_path / "out") > 0.98


def test_a_listed_name_is_a_seed_even_if_the_sample_misses_it(built, tmp_path, monkeypatch):
    folder, _ = built
    monkeypatch.delattr("ner_core.spark.graph.building._fingerprint")  # untouched files need none
    options = {"input": folder / "corpus.jsonl", "graph": folder / "graph", "output": tmp_path / "out"}
    run("type_mentions", seeds=NAMES, max_mentions=1, **options)
    entities = [entity for row in rows_of(tmp_path / "out") for entity in row["entities"]]
    assert {(e["type"], e["score"]) for e in entities if e["text"] == "Колосок"} == {("company", 1)}
    assert len(entities) == len(rows_of(folder / "graph/mentions"))


def test_the_default_spans_are_those_that_find_the_seeds_best(spark):
    resources = resolve([bundled_model("ru")], "none")
    texts = [f"Вчера вышел фильм «{title}», и он всем понравился." for title in ("Тихая ночь", "Долгий путь")]
    films = [LabelledDocument("", text, (Span(19, text.index("»"), text[19]),)) for text in texts]
    assert best_finder(spark, document_seeds(films, "films"), resources).kind == "dictionary"
    assert best_finder(spark, read_seeds(NAMES), resources).kind == "tagger"


@pytest.mark.parametrize(
    "entity",
    [
        [2, 7],
        {"start": 2, "end": 7},
        {"Start": 2, "End": 7, "Type": None},
        {"start": 2, "end": 7, "label": 3},
    ],
)
def test_gold_spans_need_no_type(entity):
    batch = pa.record_batch({"doc_id": ["a"], "text": ["В Твери"], "gold": [json.dumps([entity])]})
    spans = SpanFinder("gold").find(batch)
    assert (spans.start.tolist(), spans.end.tolist()) == ([2], [7])


def test_one_machine_has_few_partitions_unless_the_user_chose(spark):
    session = spark.newSession()
    for chosen, used in ((None, "8"), ("200", "200")):
        session.conf.set(PARTITIONS, chosen) if chosen else session.conf.unset(PARTITIONS)
        with few_partitions(session):
            assert session.conf.get(PARTITIONS) == used
        assert session.conf.get(PARTITIONS, None) == chosen


def test_a_frequent_name_is_cut_into_blocks(spark):
    name = F.when(F.col("id") < 10, "rare").otherwise("frequent").alias("name")
    mentions = spark.range(10 * BLOCK_SIZE).select(F.abs(F.xxhash64("id")).alias("mention"), name)
    sizes = sorted(row["count"] for row in in_blocks(mentions).groupBy("block").count().collect())
    assert sizes[0] == 10
    assert len(sizes) == 11
    assert sizes[-1] < 1.2 * BLOCK_SIZE


def test_a_graph_of_other_texts_or_spans_is_refused(built, tmp_path):
    folder, _ = built
    options = {"input": NEWS, "seeds": SEEDS, "output": tmp_path / "out"}
    with pytest.raises(UsageError, match="built from other texts"):
        run("type_mentions", graph=folder / "graph", **options)
    with pytest.raises(UsageError, match="built from other texts"):
        run(
            "type_mentions",
            graph=folder / "graph",
            text_col="id",
            **options | {"input": folder / "corpus.jsonl"},
        )
    with pytest.raises(UsageError, match="has dictionary spans, not gold"):
        run("type_mentions", graph=folder / "graph", spans="gold", **options)
    with pytest.raises(UsageError, match="not an output of build_graph"):
        run("type_mentions", graph=folder / "dictionary", **options)
    with pytest.raises(UsageError, match="Leave --dictionary out"):
        run("type_mentions", graph=folder / "graph", dictionary=folder / "dictionary", **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("digest", "message"),
    [("steps.code_digest", "another version"), ("building.clusters_digest", "another bundled model")],
)
def test_a_graph_of_other_code_is_refused(built, tmp_path, monkeypatch, digest, message):
    folder, _ = built
    monkeypatch.setattr(f"ner_core.spark.graph.{digest}", lambda: "newer")
    with pytest.raises(DataError, match=message):
        run(
            "type_mentions",
            input=folder / "corpus.jsonl",
            graph=folder / "graph",
            seeds=SEEDS,
            output=tmp_path,
        )


def test_other_gold_spans_have_another_fingerprint(spark, tmp_path):
    def fingerprint(start):
        path = write_jsonl(tmp_path / f"{start}.jsonl", [{"text": "В Твери", "entities": [[start, 7]]}])
        finder = SpanFinder("gold")
        return _fingerprint(read_documents(spark, finder.reading(Source(str(path)))), finder)

    assert fingerprint(0) != fingerprint(2)


def test_the_version_changes_with_the_sample_and_the_significance(tmp_path):
    write_lexicon(tmp_path / "lexicon", build_lexicon([pa.array(["В Твери"])], min_significance=2))
    seeds, finder, resources = read_seeds(NAMES), SpanFinder("dictionary"), resolve(kb="none", verify=False)
    runs = [
        (Plan(), Lexicon()),
        (Plan(max_mentions=9), Lexicon()),
        (Plan(), read_lexicon(tmp_path / "lexicon")),
    ]
    assert len({_version(seeds, plan, finder, lexicon, resources) for plan, lexicon in runs}) == 3


def test_the_help_of_build_graph_speaks_of_no_seeds():
    assert "seeds" not in CliRunner().invoke(group, ["build_graph", "--help"]).output


def test_a_corpus_with_no_russian_is_refused(tmp_path):
    with pytest.raises(DataError, match="no Russian text"):
        run("build_dictionary", input=write_jsonl(tmp_path / "a.jsonl", ODD_ROWS), output=tmp_path / "out")
