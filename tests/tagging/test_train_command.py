import gzip
import json
import sys
import tracemalloc
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from made_up_corpus import as_record, documents

from ner_core.commands.train_model import command
from ner_core.corpora import read_labelled
from ner_core.errors import DataError, UsageError
from ner_core.tagging import Corpus, Settings, read_model, train
from ner_core.tagging.recipes import read_recipe
from ner_core.tagging.vectors import read_vectors

UPPER = documents(10)
LOWER = [replace(d, entities=tuple(replace(s, type=s.type.lower()) for s in d.entities)) for d in UPPER]
RECIPE = 'lang = "en"\n[[corpus]]\npath = "upper.jsonl"\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, corpus in ("upper.jsonl", UPPER), ("lower.jsonl", LOWER):
        (tmp_path / name).write_text("\n".join(json.dumps(as_record(document)) for document in corpus))


def run(arguments):
    words = f"{arguments} --lang en --epochs 2 --output m".split()
    return CliRunner().invoke(command, words, catch_exceptions=False)


def test_a_path_goes_to_the_option_that_it_follows():
    run("--train=upper.jsonl upper.jsonl --dev upper.jsonl upper.jsonl upper.jsonl --lexicon none")
    assert read_model("m").manifest.training["documents"] == 20
    assert "unexpected extra argument" in run("--train upper.jsonl --seed 1 lower.jsonl").output


def test_letter_case_does_not_part_types():
    printed = run("--train upper.jsonl lower.jsonl --dev lower.jsonl --lexicon none").output
    assert read_model("m").manifest.types == ["LOC", "ORG", "PER"]
    assert "F1 0.000" not in printed.splitlines()[1]
    run("--train lower.jsonl --base m")
    assert read_model("m").manifest.types == ["LOC", "ORG", "PER"]
    with pytest.raises(DataError, match='"LOC" and "loc"'):
        train([Corpus(UPPER), Corpus(LOWER)], Settings("en"))


def test_spark_spells_types_one_way_and_leaves_no_scratch_files(spark, tmp_path):
    pq.write_table(pa.Table.from_pylist(list(map(as_record, LOWER))), "lower.parquet")
    run(f"--train upper.jsonl {tmp_path}/lower.parquet --lexicon none --partitions 1")
    assert read_model("m").manifest.types == ["LOC", "ORG", "PER"]
    assert not list(tmp_path.glob(".*"))


def test_scratch_files_keep_sentences_tokens_and_parts_of_speech(spark, tmp_path):
    from ner_core.spark.storage import locate
    from ner_core.spark.training import _documents

    (tmp_path / "a.conll").write_text("Anna NNP B-PER\nleft VBD O\n")
    corpus = [*read_labelled("a.conll"), UPPER[0]]
    assert _documents(spark, Corpus(corpus), None, locate(spark, tmp_path / "scratch")).collect() == corpus
    assert list(tmp_path.glob("scratch/*.parquet"))


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        ('[new_lexicon]\nvectors = "v.vec"', "--base bundled", "Drop --base or"),
        ('[new_lexicon]\nvectors = "v.vec"', "--preset thesis", "uses no lexicon"),
        ("", "--preset thesis --lexicon my.lexicon", "uses no lexicon"),
        ('distrust = ["per", "ORGS"]', "", r'"ORGS".*found: LOC, ORG, PER'),
        ("", "--dev hdfs:///dev.conll", "hdfs:///dev.conll is a URI"),
    ],
)
def test_what_would_go_unused_is_refused(tmp_path, more, options, message):
    (tmp_path / "r.toml").write_text(RECIPE + more)
    with pytest.raises(UsageError, match=message):
        run(f"--recipe r.toml {options}")


@pytest.mark.parametrize("data", [None, "hdfs:///data"])
def test_every_path_of_a_recipe_starts_from_one_folder(tmp_path, data):
    (tmp_path / "r.toml").write_text(
        f'base = "b"\nkb = "k"\nlexicon = "none"\n{RECIPE}[[corpus]]\npath = "s3a://bucket/t.parquet"\n'
        '[new_lexicon]\nvectors = "v.vec"'
    )
    recipe, root = read_recipe(str(tmp_path / "r.toml"), data), data or tmp_path
    assert recipe.settings == {"lang": "en", "base": f"{root}/b", "kb": f"{root}/k", "lexicon": "none"}
    assert [source.path for source in recipe.sources] == [f"{root}/upper.jsonl", "s3a://bucket/t.parquet"]
    assert recipe.new_lexicon == (f"{root}/v.vec", None)
    assert read_recipe("en", data).new_lexicon[0] == "spacy:en_core_web_lg"


def test_a_vector_may_belong_to_any_word(tmp_path):
    text = "\ufeff3 2\r\n\u00a0 1 2 \r\n. . .\t3\t4\r\n\r\n7 5 6"
    (tmp_path / "v.vec.gz").write_bytes(gzip.compress(text.encode()))
    vectors = read_vectors("v.vec.gz")
    assert (vectors.words, vectors.matrix.tolist()) == (["\u00a0", ". . .", "7"], [[1, 2], [3, 4], [5, 6]])


@pytest.mark.parametrize(
    "content", [b"", b"word\n", b"a 1 2\nb 1\n", b"a 1 nan\n", b"a 1 x\n", b"\xff 1 2\n"]
)
def test_a_bad_vector_file_is_named(tmp_path, content):
    (tmp_path / "v.vec").write_bytes(content)
    with pytest.raises(DataError, match=r"v\.vec"):
        read_vectors("v.vec")


def test_reading_vectors_takes_little_more_memory_than_their_numbers(tmp_path):
    (tmp_path / "v.vec").write_text(("word" + " 0.12345" * 300 + "\n") * 500)
    tracemalloc.start()
    size = read_vectors("v.vec").matrix.nbytes
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3 * size


@pytest.mark.parametrize(("source", "package"), [("navec", "natasha"), ("spacy:any", "spacy")])
def test_vectors_from_a_missing_package_say_what_to_install(monkeypatch, source, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(UsageError, match=f"pip install {package}"):
        read_vectors(source)
