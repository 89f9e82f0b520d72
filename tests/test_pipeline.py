import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core import Tagger, pipeline, schema
from ner_core.corpora import LabelledDocument
from ner_core.errors import DataError, UsageError
from ner_core.tagging.model import bundled_model

ENGLISH = "On Monday Helen Carter flew to London. Carter met Microsoft there."
RUSSIAN = "Вчера Анна Смирнова приехала в Казань на встречу с «Газпромом»."
PIECES = [*ENGLISH.split(), *RUSSIAN.split(), *' \n\n"(-)\u200b🎉', "NEW YORK", "<b>", "&amp;", "a@b.org"]
texts = st.lists(st.sampled_from(PIECES) | st.just(" ") | st.text(max_size=4), max_size=40).map("".join)

DAMAGED_BYTES = """
import random, sys
import pyarrow as pa
from ner_core import Tagger
from ner_core.text import passages
passages._invalid_rows = lambda *_: ()  # so that the kernels meet what the check would have stopped
rng, tagger, names = random.Random(0), Tagger(), 0
for _ in range(300):
    rows = [bytearray(rng.choice(sys.argv[1:]).encode() * rng.randint(1, 3)) for _ in range(10)]
    for row in rows:
        for _ in range(rng.randint(0, 8)):
            row[rng.randrange(len(row))] = rng.randrange(256)
    batch = pa.array([bytes(row[: rng.randint(0, len(row))]) for row in rows])
    names += len(tagger.tag_batch(batch, tokens=True)["entities"].values)
print(names)
"""


def names(tagged):
    return [(entity.text, entity.type) for entity in tagged.entities]


@settings(max_examples=300)
@given(text=texts)
def test_spans_are_exact_trimmed_and_apart(tagger, text):
    entities = tagger.tag(text).entities
    for entity in entities:
        assert text[entity.start : entity.end] == entity.text == entity.text.strip() != ""
        assert 0 <= entity.score <= 1
    assert all(before.end <= after.start for before, after in pairwise(entities))


@settings(max_examples=60)
@given(batch=st.lists(texts, max_size=8), seed=st.integers())
def test_a_result_does_not_depend_on_the_batch(tagger, batch, seed):
    batch = [*batch, ENGLISH, RUSSIAN]
    random.Random(seed).shuffle(batch)
    alone = [tagger.tag_batch([text], tokens=True).to_pylist()[0] for text in batch]
    assert tagger.tag_batch(batch, tokens=True).to_pylist() == alone


@settings(max_examples=60)
@given(text=texts)
def test_evaluation_sees_the_names_and_scores_that_tagging_gives(tagger, text):
    text = f"{ENGLISH} {text}"
    [scored] = tagger.tag_labelled([LabelledDocument("", text, ())])
    assert [(s.start, s.end, s.type, s.score) for s in scored] == [
        (e.start, e.end, e.type, e.score) for e in tagger.tag(text).entities
    ]


def test_forgetting_words_changes_nothing(tagger, monkeypatch):
    batches = [[ENGLISH], [RUSSIAN], [RUSSIAN, ENGLISH.lower()], [ENGLISH]]
    expected = [tagger.tag_batch(batch) for batch in batches]
    monkeypatch.setattr(pipeline, "MAX_WORDS", 0)
    assert [tagger.tag_batch(batch) for batch in batches] == expected


def test_every_row_gets_a_status(monkeypatch):
    monkeypatch.setattr(schema, "MAX_DOCUMENT_BYTES", 200)
    german = "Der Zug ist nicht mit den anderen auf dem Weg, und das wird auch für die Stadt ein Problem."
    rows = [ENGLISH.encode(), None, b" \n", b"ab\xff", b"x" * 201, german.encode(), RUSSIAN.encode(), b"42"]
    result = Tagger(bundled_model("en")).tag_batch(pa.array([b"sliced off", *rows])[1:])
    assert result.schema == schema.result_schema()
    assert result["status"].to_pylist() == [
        *("ok", "empty", "empty", "invalid_utf8", "too_long", "other_language", "no_model", "ok")
    ]
    assert result["entities"].value_lengths().to_pylist() == [4, 0, 0, 0, 0, 0, 0, 0]


def test_a_long_document_is_tagged_like_its_parts(tagger):
    sentence, copies = "Вчера 🎉 Анна Смирнова приехала в Казань. ", 35_000
    entities = tagger.tag_batch([sentence * copies])["entities"].values
    first = sentence.index("Анна")
    assert len(entities) == 2 * copies
    assert entities.field("start").to_pylist()[::2] == [first + len(sentence) * i for i in range(copies)]
    assert entities.field("sentence").to_pylist()[::2] == list(range(copies))


def test_tokens_carry_the_names_as_tags(tagger):
    tokens = tagger.tag(ENGLISH).tokens
    assert [token.tag for token in tokens[:8]] == ["O", "O", "B-PER", "I-PER", "O", "O", "B-LOC", "O"]


def test_min_score_drops_exactly_the_names_under_it(tagger):
    entities = tagger.tag(ENGLISH).entities
    middle = sorted(entity.score for entity in entities)[2]
    kept = Tagger(min_score=middle).tag(ENGLISH).entities
    assert [e.start for e in kept] == [e.start for e in entities if e.score >= middle]
    assert len(kept) < len(entities)


def test_a_surname_takes_the_type_of_its_full_name(tagger):
    found = names(tagger.tag("Coach Maria Madrid spoke on Friday. The prize went to Madrid."))
    assert found == [("Maria Madrid", "PER"), ("Madrid", "PER")]


def test_a_name_keeps_both_of_its_quotes_or_neither(tagger):
    found = tagger.tag('Акционеры ОАО "Северный завод" и банка «Новый путь» собрались в Омске.').entities
    assert len(found) == 3
    assert all(e.text.count('"') % 2 == 0 and e.text.count("«") == e.text.count("»") for e in found)


def test_threads_may_share_a_tagger(tagger):
    batches = [[f"{ENGLISH} Word{i}x{k} " * 20 for k in range(50)] for i in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.tag_batch, batches)) == [tagger.tag_batch(batch) for batch in batches]


def test_bad_models_are_refused_before_any_work(tmp_path):
    whole = bundled_model("en").read_bytes()
    for damaged in (whole[:-100], whole[:5_000_000] + b"flipped" + whole[5_000_007:]):
        (tmp_path / "m").write_bytes(damaged)
        with pytest.raises(DataError, match="damaged"):
            Tagger(tmp_path / "m")
    with pytest.raises(UsageError, match='the model given is for "en"'):
        Tagger(bundled_model("en"), lang="ru")


@pytest.mark.slow
def test_no_kernel_reads_past_a_buffer_on_damaged_bytes():
    command = [sys.executable, "-c", DAMAGED_BYTES, ENGLISH, RUSSIAN, " ".join(PIECES)]
    done = subprocess.run(
        command, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 1000
