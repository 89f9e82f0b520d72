import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from ner_core.commands.evaluate import command
from ner_core.errors import DataError, UsageError

TEXT = "Helen Carter flew from London to Paris."
PERSON = {"start": 0, "end": 12, "type": "PER"}
LONDON, PARIS = {"start": 23, "end": 29, "type": "LOC"}, {"start": 33, "end": 38, "type": "LOC"}


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def evaluate(*options, gold=(PERSON, LONDON, PARIS), text=TEXT):
        (tmp_path / "gold.jsonl").write_text(json.dumps({"id": "a", "text": text, "entities": gold}))
        done = CliRunner().invoke(command, ["--gold", "gold.jsonl", *options], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in options else done.stdout

    return evaluate


def save_output(folder, *rows):
    (folder / "out").mkdir()
    pq.write_table(pa.Table.from_pylist(rows), folder / "out/part-0.parquet")
    (folder / "out/_run.json").write_text("{}")


def counts(measure):
    return measure["right"], measure["predicted"], measure["gold"]


def test_the_bundled_model_is_scored_by_type(evaluate):
    printed = evaluate(gold=[PERSON, LONDON])
    assert ["LOC", "50.00", "100.00", "66.67", "1", "2"] in [line.split() for line in printed.splitlines()]
    assert "links" not in printed


def test_types_can_be_renamed_and_left_out(evaluate):
    gold = [PERSON | {"type": "per"}, LONDON | {"type": "CITY"}, PARIS | {"type": "CITY"}]
    assert "--rename CITY=NAME" in evaluate(gold=gold)
    assert counts(evaluate("--json", "--rename", "city=LOC", gold=gold)["exact"]) == (3, 3, 3)
    assert counts(evaluate("--json", "--types", "PER", gold=gold)["exact"]) == (1, 1, 1)


def test_links_are_scored_end_to_end_and_on_gold_spans_beside_the_baseline(evaluate):
    gold = [PERSON, LONDON | {"entity_id": "Q84"}, PARIS | {"entity_name": "Paris Hilton"}]
    scores = evaluate("--json", gold=gold)
    for row in ("links", "links_by_frequency", "gold_span_links", "gold_span_links_by_frequency"):
        assert counts(scores[row]) == (1, 2, 2), row
    strict = evaluate("--json", "--min-score", "1", gold=gold)
    assert (strict["links"]["right"], strict["gold_span_links"]["right"]) == (0, 1)
    assert evaluate(gold=gold).count("most frequent") == 2


def test_normal_forms_are_scored(evaluate):
    gold = [{"start": 15, "end": 29, "type": "PER", "normal": "Анна Смирнова"}]
    scores = evaluate("--json", gold=gold, text="Премию вручили Анне Смирновой.")
    assert scores["normal"] == {"accuracy": 1, "right": 1, "gold": 1}


def test_saved_output_is_paired_by_id(evaluate, tmp_path):
    found = [PERSON | {"score": 0.9}, LONDON | {"type": "ORG", "score": 0.2}]
    save_output(tmp_path, {"doc_id": "other", "entities": []}, {"doc_id": "a", "entities": found})
    scores = evaluate("--json", "--predicted", "out")
    assert (counts(scores["exact"]), counts(scores["untyped"])) == ((1, 2, 3), (2, 2, 3))
    assert counts(evaluate("--json", "--predicted", "out", "--min-score", "0.5")["exact"]) == (1, 1, 3)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ({"doc_id": "b", "entities": [PERSON]}, "lacks 1 of the 1 gold documents"),
        ({"doc_id": "a", "text": TEXT.upper(), "entities": [PERSON]}, "differs from the gold text"),
        ({"doc_id": "a", "entities": [PERSON | {"text": "Helen Porter"}]}, 'the text has "Helen Carter"'),
    ],
)
def test_output_for_another_text_is_refused(evaluate, tmp_path, saved, message):
    save_output(tmp_path, saved)
    with pytest.raises(DataError, match=message):
        evaluate("--predicted", "out")


def test_iob_columns_are_written_once(evaluate, tmp_path):
    evaluate("--write-iob", "a.iob", "--case", "upper", gold=[LONDON])
    lines = (tmp_path / "a.iob").read_text().splitlines()
    assert lines[2:4] == ["HELEN\tO\tB-PER", "CARTER\tO\tI-PER"]
    assert lines[6] == "LONDON\tB-LOC\tB-LOC"
    with pytest.raises(UsageError, match="exists"):
        evaluate("--write-iob", "a.iob")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--predicted gold.jsonl --model a.model", "Drop one"),
        ("--rename PER", "not OLD=NEW"),
        ("--types SHIP", "names none of the types"),
        ("--model missing.model", "no model file"),
        ("--predicted missing", "does not exist"),
    ],
)
def test_wrong_options_are_explained(evaluate, options, message):
    with pytest.raises(UsageError, match=message):
        evaluate(*options.split())
