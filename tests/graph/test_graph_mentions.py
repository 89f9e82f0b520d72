"""From text to names, phrases and edges."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core.corpora import read_labelled
from ner_core.graph.arrays import Index
from ner_core.graph.in_memory import build_lexicon
from ner_core.graph.mentions import find_mentions
from ner_core.graph.neighbours import NEIGHBOURS, link_blocks, nearest_neighbours
from ner_core.graph.ngrams import count_entries, count_ngrams
from ner_core.graph.passage import Passage, count_words
from ner_core.graph.phrases import count_phrase_contexts
from ner_core.graph.tables import CONTEXT_TERM

NEWS = Path(__file__).parents[2] / "examples/few-labels/news.jsonl"


def mentions_of(*texts, lexicon=None, **options):
    array = pa.array(texts, pa.string())
    passage = Passage(array, lexicon or build_lexicon([array], **options))
    return find_mentions(passage, pa.nulls(len(texts))).to_pylist()


def names_in(text, **options):
    return [text[row["start"] : row["end"]] for row in mentions_of(text, **options)]


@pytest.mark.parametrize(
    "marked",
    [
        "Вчера [Путин] в [Москве] принял гостей.",
        "Приехал король [Салман ибн Абдул-Азиз].",
        "Это слова главы [МИД] [России] [Сергея Лаврова].",
        "Он летит в [Объединённые Арабские Эмираты].",
        "Дело ведёт [Следственный комитет] в [Московской области].",
        "Так решило [Министерство труда и занятости].",
        "Победила партия «[Новый путь]», сказал [А. С. Петров].",
        "Погода испортилась. [Анна] ушла. Президент остался.",
        "Счёт открыт в [Bank of America] через PR-службу.",
    ],
)
def test_the_rules_find_these_names(marked):
    text = marked.replace("[", "").replace("]", "")
    assert names_in(text, min_significance=-1) == [part.partition("]")[0] for part in marked.split("[")[1:]]


def test_a_chance_pair_of_frequent_names_is_split_and_a_steady_one_is_not():
    apart = "Мы знаем Alpha, и мы знаем Omega. " * 20
    assert names_in(apart + "Мы знаем Alpha Omega.")[-2:] == ["Alpha", "Omega"]
    assert names_in(apart + "Мы знаем Alpha Omega. " * 20)[-1] == "Alpha Omega"


def test_a_mention_has_its_lemmas_and_the_nearest_phrases_of_its_sentence():
    rows = mentions_of("Он спал. Анна Смирнова была назначена на пост в Твери. Дождь идёт.")
    assert [(row["name"], row["left"], row["right"]) for row in rows] == [
        ("анна смирнов", None, "быть назначить на"),
        ("тверь", "в", None),
    ]


def test_a_lone_surname_is_joined_to_the_full_name_in_its_own_document():
    full, lone, elsewhere = mentions_of("Пришёл Олег Рябинин. Все ждали Рябинина.", "Все ждали Рябинина.")
    assert (full["same_as"], lone["same_as"], elsewhere["same_as"]) == (None, full["mention"], None)


def test_other_languages_and_missing_texts_have_no_mentions():
    assert mentions_of("Helen Carter flew to London with the team.", None, "") == []


def test_a_batch_of_bad_rows_alone_adds_nothing():
    texts = pa.array([None, "В Твери".encode() + b"\xff"], pa.binary())
    passage = Passage(texts, build_lexicon([pa.array(["В Твери"])]))
    found = (
        count_words(texts),
        count_ngrams(passage),
        count_entries(passage),
        find_mentions(passage, pa.nulls(2)),
    )
    assert not any(map(len, found))


def test_a_document_has_the_same_rows_in_any_batch():
    texts = [document.text for document in read_labelled(NEWS)][:12]
    lexicon = build_lexicon([pa.array(texts)])
    alone = [row for text in texts for row in mentions_of(text, lexicon=lexicon)]
    assert mentions_of(*texts, lexicon=lexicon) == alone != []


PIECES = [
    "Иван",
    "Петров",
    "в",
    "де",
    "«",
    "»",
    ".",
    "-",
    "Совет",
    "по",
    "шёл",
    "ООО",
    "A",
    "😀",
    "\n",
    "и",
    "Новый",
]


@settings(max_examples=60)
@given(
    st.lists(
        st.lists(st.sampled_from([*PIECES, *" " * 12]), max_size=25).map("".join), min_size=1, max_size=3
    )
)
def test_mentions_never_overlap_and_agree_with_the_dictionary(texts):
    array = pa.array(texts)
    passage = Passage(array, build_lexicon([array]))
    rows = find_mentions(passage, pa.array(map(str, range(len(texts))))).to_pylist()
    edges = [(int(row["doc_id"]), row[edge]) for row in rows for edge in ("start", "end")]
    assert edges == sorted(edges)
    assert sum(row["count"] for row in count_entries(passage).to_pylist() if row["is_name"]) == len(rows)
    count_ngrams(passage).validate(full=True)
    count_phrase_contexts(passage, np.zeros(0, int), np.zeros(0, int)).validate(full=True)


@pytest.mark.parametrize(
    ("kind", "items"), [(pa.string(), st.text("аб ", max_size=2)), (pa.int32(), st.integers(-5, 5))]
)
@settings(max_examples=30)
@given(data=st.data())
def test_an_index_finds_what_a_plain_search_does(kind, items, data):
    among = data.draw(st.lists(items, unique=True))
    chunks = data.draw(st.lists(st.lists(items | st.none()), max_size=3))
    found = Index(pa.array(among, kind)).positions(pa.chunked_array(chunks, kind))
    assert found.tolist() == [
        among.index(each) if each in among else -1 for chunk in chunks for each in chunk
    ]


def random_blocks(rng, sizes):
    vectors = rng.random((sum(sizes), 12)) * (rng.random((sum(sizes), 12)) < 0.6) + np.eye(12)[0] / 10
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    columns = {
        "block": np.repeat(np.arange(len(sizes)), sizes),
        "mention": np.arange(len(vectors)),
        "context": [np.array([t for t in enumerate(row) if t[1]], CONTEXT_TERM).tobytes() for row in vectors],
    }
    return pa.table(columns), vectors


def test_neighbours_are_those_of_a_plain_search_however_the_stream_is_cut():
    rows, vectors = random_blocks(np.random.default_rng(0), [1, 2, 30, 3, 9])
    block, cosines = rows["block"].to_numpy(), vectors @ vectors.T
    expected = {}
    for row in range(len(rows)):
        others = [other for other in np.argsort(-cosines[row]) if other != row and block[other] == block[row]]
        expected |= {(row, other): np.exp(cosines[row, other] - 1) for other in others[:NEIGHBOURS]}
    for size in (1, 7, 100):
        edges = pa.Table.from_batches(link_blocks(rows.to_batches(size))).to_pylist()
        assert {(e["mention"], e["neighbour"]): e["weight"] for e in edges} == pytest.approx(
            expected, rel=1e-5
        )


def test_a_repeated_mention_is_not_its_own_neighbour():
    rows, _ = random_blocks(np.random.default_rng(0), [5])
    assert nearest_neighbours(rows.take(np.repeat(range(5), 2))).equals(nearest_neighbours(rows))
