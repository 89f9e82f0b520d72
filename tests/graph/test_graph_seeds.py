"""Seeds as people save them, and what is said of those that cannot work."""

import json

import pyarrow as pa
import pytest

from ner_core.errors import DataError
from ner_core.graph.lexicon import Lexicon
from ner_core.graph.mentions import find_mentions
from ner_core.graph.passage import Passage
from ner_core.graph.seeds import Seeds, known_names, read_seeds
from ner_core.graph.settings import PRESETS
from ner_core.graph.tables import EDGES
from ner_core.graph.typer import Labelled, fit

TEXT = "Мы ждали Анну Смирнову в Твери, у завода «Теплокамень», а Иванова была в Иваново и у Anatex."


def mentions():
    return pa.table(find_mentions(Passage(pa.array([TEXT]), Lexicon()), pa.nulls(1)))


def listed(*names):
    return Seeds("names.csv", tuple(sorted({type for _, type in names})), names=names)


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.csv", "name,type\nТверь,город\nАнна,персона\nОмск,город\n", "utf-8"),
        (
            "a.CSV",
            "\ufeffНаш список\r\n\r\nType; Name \r\nгород;Тверь\r\n;\r\nперсона; Анна\r\nГород;Омск",
            "utf-8",
        ),
        ("a.tsv", "id\tname\ttype\n1\tТверь\tгород\n2\tАнна\tперсона\n3\tОмск\tгород\n", "windows-1251"),
        ("a.txt", "name\ttype\nТверь\tгород\nАнна\tперсона\nОмск\tгород\n", "utf-16"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    seeds = read_seeds(tmp_path / name, encoding)
    assert [(name, type.lower()) for name, type in seeds.names] == [
        ("Тверь", "город"),
        ("Анна", "персона"),
        ("Омск", "город"),
    ]
    assert len(seeds.types) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "name,type\nТверь,LOC\nОмск,LOC\n", "only one class, LOC"),
        ("a.csv", "name,type\n", "label no names"),
        ("a.csv", "Тверь,LOC\nАнна,PER\n", 'no column "name".*starts with the line name,type'),
        ("a.csv", "name,type\nТверь,LOC\nАнна,\n", "line 3"),
        ("a.csv", "name,type\n" + "".join(f"LOC,Город {n}\n" for n in range(200)), "swapped"),
        ("a.jsonl", json.dumps({"text": "Тверь", "entities": []}), "label no names"),
        ("a.jsonl", json.dumps({"text": "Тверь", "entities": [[0, 5, "LOC"]]}), "only one class"),
    ],
    ids=range(7),
)
def test_unusable_seeds_are_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(DataError, match=message):
        read_seeds(tmp_path / name)


def test_listed_names_match_in_any_case_form_unless_they_have_two_types():
    seeds = listed(
        *[("Анна Смирнова", "PER"), ("Иванов", "PER"), ("ТВЕРЬ", "LOC"), ("«Теплокамень»", "ORG")],
        *[("Anatex", "ORG"), ("anatex", "LOC")],
    )
    labels = known_names(seeds, Lexicon()).labels(mentions())
    assert [(*seeds.types, None)[label] for label in labels] == ["PER", "LOC", "ORG", "PER", None, None]


@pytest.mark.parametrize(
    ("place", "message"), [("Омск", "match nothing"), ("Тверь", "match names of only one class, LOC")]
)
def test_a_list_that_matches_too_little_is_refused(place, message):
    seeds = listed((place, "LOC"), ("Борис Левин", "PER"))
    known = known_names(seeds, Lexicon())
    with pytest.raises(DataError, match=message):
        fit(
            Labelled(mentions(), known.labels(mentions())),
            EDGES.empty_table(),
            seeds,
            PRESETS["full"],
            known,
            list,
        )
