import random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import json as pa_json
from small_kb import Entity, marked, write_kb

from ner_core import Tagger
from ner_core.errors import DataError, UsageError
from ner_core.linking.directory import bucket_starts, find_names
from ner_core.linking.knowledge_base import DEFAULT_RANKER, NAME, TABLE
from ner_core.linking.ranker import BLOCK, read_ranker, score_block

WORLD = [
    Entity("Q90", "Paris", "LOC", {"Paris": 60, "Париж": 9}, freebase_id="/m/05qtj"),
    Entity("Q830149", "Paris, Texas", "LOC", {"Paris": 15}),
    Entity("Q47899", "Paris Hilton", "PER", {"Paris Hilton": 20, "Paris": 5}),
    Entity("Q1124", "Bill Clinton", "PER", {"Bill Clinton": 30, "Clinton": 12}),
    Entity("Q6294", "Hillary Clinton", "PER", {"Hillary Clinton": 20, "Clinton": 1}),
    Entity("Q169889", "American Broadcasting Company", "ORG", {"ABC": 40}),
    Entity(
        "Q781365", "Australian Broadcasting Corporation", "ORG", {"Australian Broadcasting Corporation": 9}
    ),
    Entity("Q66", "Boeing", "ORG", {"Boeing": 25}),
    Entity("Q21", "England", "LOC", {"England": 50}),
    Entity("Q1321565", "England cricket team", "LOC", {"England": 25}),
    Entity("Q47762", "England national football team", "LOC", {"England": 25}),
    Entity("Q79", "Egypt", "LOC", {"Egypt": 20, "Египет": 8}),
    Entity("Q7747", "Vladimir Putin", "PER", {"Vladimir Putin": 20, "Владимир Путин": 20}),
    Entity("Q38111", "Leonardo DiCaprio", "PER", {"Leonardo DiCaprio": 12}),
    Entity("Q272946", "Cheryl Hines", "PER", {"Cheryl Hines": 12}),
    Entity("Q28614", "Garry Kasparov", "PER", {"Garry Kasparov": 12}),
    Entity("enwiki:Barnaul", "Barnaul", "LOC", {"Barnaul": 9, "Барнаул": 9}),
    *(Entity(f"S{n}", f"Springfield ({n})", "LOC", {"Springfield": 3}) for n in range(20)),
]
OWN = [
    Entity("C-1", "Zorvex", aliases={"Zorvex": 1, "zorvex labs": 1}, source=TABLE),
    Entity("C-2", "Mercator (north)", aliases={"Mercator": 1}, source=TABLE),
    Entity("C-3", "Mercator (south)", aliases={"Mercator": 1}, source=TABLE),
    Entity("P-1", "Александр Морозов", aliases={"Александр Морозов": 1}, source=TABLE),
    Entity("P-2", "Александра Морозова", aliases={"Александра Морозова": 1}, source=TABLE),
    Entity("P-3", "Валентин Орлов", aliases={"Валентин Орлов": 1}, source=TABLE),
    Entity("D-1", "aspirin", aliases={"aspirin": 1}, source=TABLE),
]


@pytest.fixture(scope="module")
def world_kb(tmp_path_factory):
    return write_kb(tmp_path_factory.mktemp("kb") / "world.kb", WORLD)


@pytest.fixture(scope="module")
def world(world_kb):
    return Tagger(kb=world_kb)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return Tagger(kb=write_kb(tmp_path_factory.mktemp("kb") / "own.kb", OWN))


def links(tagger, text):
    return [span.entity_id for span in tagger.link_labelled([marked(text)])[0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[Hillary Clinton|PER] spoke. Then [Clinton|PER] left.", ["Q6294", "Q6294"]),
        ("[Dora Clinton|PER] spoke. Then [Clinton|PER] left.", [None, None]),
        ("The [Australian Broadcasting Corporation|ORG] ([ABC|ORG]) said so.", ["Q781365", "Q781365"]),
        ("The [Acme Brick Consortium|ORG] ([ABC|ORG]) said so.", [None, None]),
        ("It was shown on [ABC|ORG].", ["Q169889"]),
        ("Shares of [Boeing Co|ORG] fell.", ["Q66"]),
        ("[BOEING|ORG] SHARES FALL", ["Q66"]),
        ("She lives in [Springfield|LOC].", [None]),
        ("[Nobody Known|PER] came.", [None]),
        ("Cricket: [England|LOC] lost six wickets before tea.", ["Q1321565"]),
        ("Soccer: [England|LOC] 2, and their striker scored both.", ["Q47762"]),
        ("It rained in [England|LOC] all week.", ["Q21"]),
        ("Он приехал в [Париж|LOC] из [Египта|LOC] и говорил о [Париже|LOC].", ["Q90", "Q79", "Q90"]),
        ("Встреча с [Владимиром Владимировичем Путиным|PER]: [Путину|PER] дали слово.", ["Q7747", "Q7747"]),
        ("Об этом заявил [Boeing|ORG] [Египта|LOC].", [None, None]),
        ("Главную роль отдали [Леонардо ДиКаприо|PER].", ["Q38111"]),
        ("Главную роль отдали [Кириллу Носову|PER] и [Гарри Каспарову|PER].", [None, "Q28614"]),
    ],
)
def test_links(world, text, expected):
    assert links(world, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We met [Zorvex|PER] and [Zorvex Labs|ORG].", ["C-1", "C-1"]),
        ("We met [Mercator|ORG].", [None]),
        ("Give [aspirin|Chemical] daily.", ["D-1"]),
        ("Премию вручили [Александре Морозовой|PER].", ["P-2"]),
        ("Премию вручили [Александру Морозову|PER].", ["P-1"]),
        ("Премию вручили [Валентине Орловой|PER].", [None]),
    ],
)
def test_a_users_own_table_is_trusted_where_it_is_unambiguous(own, text, expected):
    assert links(own, text) == expected


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_russian_names_on_separate_lines_are_not_one_name(world, gap):
    assert links(world, f"Он приехал в [Париж|LOC]{gap}[Египет|LOC] он уже видел.") == ["Q90", "Q79"]


def test_a_negative_cap_on_candidates_is_refused(world_kb):
    with pytest.raises(UsageError, match="max_candidates is -1"):
        Tagger(kb=world_kb, max_candidates=-1)


def test_one_entity_has_one_name_in_both_languages(world):
    found = world.link_labelled([marked("He flew to [Paris|LOC]."), marked("Он улетел из [Парижа|LOC].")])
    assert [(spans[0].entity_id, spans[0].entity_name) for spans in found] == [("Q90", "Paris")] * 2


def test_a_language_may_require_real_ids(tmp_path, world):
    strict = Tagger(kb=write_kb(tmp_path / "strict.kb", WORLD, require_id=["ru"]))
    text = "Он уехал из [Барнаула|LOC] в [Париж|LOC]."
    assert links(world, text) == ["enwiki:Barnaul", "Q90"]
    assert links(strict, text) == [None, "Q90"]
    assert strict.link_labelled([marked("He left [Barnaul|LOC].")])[0][0].entity_name == "Barnaul"


def test_the_baseline_takes_the_most_frequent_candidate(world_kb):
    text = "[Hillary Clinton|PER] spoke to [Nobody|PER]. Then [Clinton|PER] left."
    assert links(Tagger(kb=world_kb, ranker="prior"), text) == ["Q6294", None, "Q1124"]
    with pytest.raises(UsageError, match="no ranker"):
        Tagger(kb=world_kb, ranker="best")


def test_candidates_are_listed_best_first_up_to_the_cap(world_kb, world):
    texts = pa.array(["He flew to Paris on Monday.", "She lives in Springfield now."])
    paris, springfield = (row[0] for row in world.tag_batch(texts)["entities"].to_pylist())
    assert paris["candidates"] == [
        {"id": "Q90", "probability": 0.75, "freebase_id": "/m/05qtj"},
        {"id": "Q830149", "probability": 0.1875, "freebase_id": None},
        {"id": "Q47899", "probability": 0.0625, "freebase_id": None},
    ]
    assert 0.5 < paris["link_score"] <= 1
    assert (len(springfield["candidates"]), springfield["link_score"]) == (5, None)
    for cap, count in (None, 20), (0, 0):
        row = Tagger(kb=world_kb, max_candidates=cap).tag_batch(texts)["entities"].to_pylist()[1]
        assert len(row[0]["candidates"]) == count


def test_links_do_not_depend_on_batch_or_order(tagger, request):
    folder = request.config.rootpath / "examples" / "nights"
    texts = [text for path in sorted(folder.iterdir()) for text in _texts(path)]
    together = tagger.tag_batch(pa.array(texts))["entities"].to_pylist()
    assert sum(entity["entity_id"] is not None for row in together for entity in row) > 50
    order = random.Random(0).sample(range(len(texts)), len(texts))
    shuffled = tagger.tag_batch(pa.array([texts[at] for at in order]))["entities"].to_pylist()
    assert shuffled == [together[at] for at in order]
    assert [tagger.tag_batch(pa.array([text]))["entities"][0].as_py() for text in texts] == together


def _texts(path):
    return pa_json.read_json(path)["text"].drop_null().to_pylist()


def test_a_damaged_file_is_refused_before_any_work(world_kb, tmp_path):
    content, path = world_kb.read_bytes(), tmp_path / "damaged.kb"
    at = content.index(b"Springfield")
    for damaged in (
        content[: len(content) // 2],
        content[:at] + b"s" + content[at + 1 :],
        b"alias,entity_id\n",
    ):
        path.write_bytes(damaged)
        with pytest.raises(DataError, match="damaged"):
            Tagger(kb=path)


@given(*[st.sets(st.integers(1, 2**64 - 1), min_size=1, max_size=40)] * 2)
def test_look_up_agrees_with_a_dictionary(stored, others):
    names = np.zeros(len(stored) + 1, NAME)
    names["key"][:-1] = sorted(stored)
    buckets, asked = bucket_starts(names["key"][:-1]), list(stored | others)
    buckets.flags.writeable = names.flags.writeable = False
    expected = {key: row for row, key in enumerate(sorted(stored))}
    assert find_names(buckets, names, np.array(asked, np.uint64)).tolist() == [
        expected.get(k, -1) for k in asked
    ]


def test_the_compiled_ranker_agrees_with_matrix_products():
    ranker = read_ranker(DEFAULT_RANKER)
    features = np.random.default_rng(0).random((ranker.hidden.shape[1], BLOCK), np.float32)
    logits = np.empty(BLOCK, np.float32)
    score_block(ranker, features, np.empty(BLOCK, np.float32), logits)
    expected = (
        np.maximum(features.T @ ranker.hidden.T + ranker.bias, 0) @ ranker.output[:-1] + ranker.output[-1]
    )
    np.testing.assert_allclose(logits, expected, atol=1e-4)
