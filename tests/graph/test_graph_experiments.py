"""The experiments' command, and accuracy on the public corpus."""

import csv
import json
from dataclasses import asdict

import numpy as np
import pytest
from click.testing import CliRunner
from planted_corpus import planted_documents

from ner_core.cli import group
from ner_core.corpora import read_labelled
from ner_core.graph.experiments import Result
from ner_core.graph.settings import PRESETS
from ner_core.graph.trials import Draw, Trials, macro_f1


def test_the_command_measures_every_experiment(spark, tmp_path):
    for name, seed in (("labelled", 0), ("more", 1)):
        documents = planted_documents(60, seed=seed)
        rows = ({"text": each.text, "entities": list(map(asdict, each.entities))} for each in documents)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = {"labelled": "labelled.jsonl", "unlabelled": "more.jsonl", "output": "out.csv"}
    arguments = [f"--{option}={tmp_path / name}" for option, name in options.items()]
    result = CliRunner().invoke(
        group, ["few_label_experiments", "--draws=1", *arguments], catch_exceptions=False
    )
    assert result.exit_code == 0
    rows = [
        row
        for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
        if row["type"] == "macro"
    ]

    def values(experiment, column):
        return {row[column] for row in rows if row["experiment"] == experiment}

    assert len(values("seeds", "share")) == 8
    assert values("clusters", "clusters") == {"0", "10", "50", "100", "200"}
    assert len(values("text", "tokens")) == 4
    best = {row["method"]: float(row["f1"]) for row in rows if row["share"] == "0.4"}
    assert best["full"] > best["name lookup"] > best["shuffled labels"]


def test_an_interrupted_run_keeps_the_rows_that_it_measured(tmp_path, monkeypatch):
    def interrupted(*_):
        yield Result("seeds", "full", 0, "gold", "document", 0.2, 100, "PER", 1, 1, 1, 0)
        raise KeyboardInterrupt

    monkeypatch.setattr("ner_core.graph.experiments.run_experiments", interrupted)
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "Тверь", "entities": []}))
    arguments = [f"--labelled={tmp_path / 'a.jsonl'}", f"--output={tmp_path / 'out.csv'}"]
    assert CliRunner().invoke(group, ["few_label_experiments", *arguments]).exit_code
    assert [row["type"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())] == ["PER"]


def test_a_small_draw_of_mentions_has_two_types():
    trials = Trials(planted_documents(7), "gold")
    for number in range(5):
        typed = trials.solve(Draw(0.05, number, by="mention"), PRESETS["full"])
        assert len(typed["type"].unique()) == 2


@pytest.fixture(scope="module")
def factrueval(data_dir):
    documents = [
        each
        for part in ("dev", "test")
        for each in read_labelled(data_dir / f"ru/factrueval.{part}.jsonl.gz")
    ]
    return {spans: Trials(documents, spans) for spans in ("gold", "dictionary")}


@pytest.mark.parametrize(
    ("spans", "preset", "least"),
    [("gold", "slides", 0.57), ("gold", "full", 0.91), ("dictionary", "full", 0.76)],
)
def test_macro_f1_with_a_fifth_of_the_documents_as_seeds(factrueval, spans, preset, least):
    trials, draws = factrueval[spans], [Draw(0.2, number) for number in range(5)]
    assert (
        np.mean([macro_f1(trials.score(draw, trials.solve(draw, PRESETS[preset]))) for draw in draws]) > least
    )


def test_the_dictionary_finds_the_spans(factrueval):
    assert factrueval["dictionary"].span_counts().f1 > 0.80
