"""Short model-written, model-labelled texts, each with one kind of fault that taggers are known for."""

import json
from pathlib import Path

import pytest

CASES = [json.loads(line) for line in Path(__file__).with_name("text_cases.jsonl").read_bytes().splitlines()]

KNOWN_MISSES = {"surname_first-1": pytest.mark.xfail(reason="the model splits it in two", strict=True)}


@pytest.mark.parametrize(
    "case", [pytest.param(c, id=c["id"], marks=KNOWN_MISSES.get(c["id"], ())) for c in CASES]
)
def test_names_and_normal_forms(tagger, case):
    text = case.get("before", "") * case.get("times", 0) + case["text"]
    [row] = tagger.tag_batch([text]).to_pylist()
    fields = ("start", "end", "text", "type")
    found, expected = row["entities"] or [], case["entities"]
    assert [[e[field] for field in fields] for e in found] == [
        [e[field] for field in fields] for e in expected
    ]
    for entity, wanted in zip(found, expected, strict=True):
        assert entity["normal"] == wanted.get("normal", entity["normal"])
    assert not expected or row["lang"] == case["lang"]
