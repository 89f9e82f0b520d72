import bz2
import gzip
import json
import random

import pyarrow as pa
import pytest
from click.testing import CliRunner
from pyarrow import parquet
from small_kb import entity, entries, marked, name_row

from ner_core import Tagger
from ner_core.commands.build_kb import command
from ner_core.errors import DataError, UsageError
from ner_core.linking import counted_folds, name_list
from ner_core.linking.knowledge_base import EVERY_FOLD, LOC, read_knowledge_base


def page(title, text="", redirect=None, ns=0):
    target = f'<redirect title="{redirect}" />' if redirect else ""
    return (
        f"<page><title>{title}</title><ns>{ns}</ns>{target}<revision><text>{text}</text></revision></page>\n"
    )


def dump(lang, *pages):
    return f'<mediawiki xml:lang="{lang}"><siteinfo></siteinfo>\n{"".join(pages)}</mediawiki>\n'


def item(id, titles, labels, claims):
    return json.dumps(
        {
            "type": "item",
            "id": id,
            "labels": {lang: {"value": label} for lang, label in labels.items()},
            "sitelinks": {f"{lang}wiki": {"title": title} for lang, title in titles.items()},
            "claims": {p: [{"mainsnak": {"datavalue": {"value": value}}}] for p, value in claims.items()},
        }
    )


ENGLISH = dump(
    "en",
    page(
        "Travel", "See [[Paris]], [[paris#History|Paris]] and [[City of Light|Paris]]. [[File:A.jpg|Tower]]"
    ),
    page("Texas", "It has a '''[[Paris, Texas|Paris]]''' too.&lt;ref&gt;[[Hidden]]&lt;/ref&gt; [[Mercury]]"),
    page("Film", "It was shot in Paris. [[Helen Carter]] directed it in 1990."),
    page("City of Light", redirect="Paris"),
    page("Mercury", "{{disambiguation}}"),
    page("Talk:Paris", "[[Rome|Paris]]", ns=1),
)
RUSSIAN = dump("ru", page("Франция", "Столица в [[Париж]]е. Здесь жил [[Орлов, Пётр Ильич|Орлов]]."))
WIKIDATA = "[\n{}\n]\n".format(
    item(
        "Q90",
        {"en": "Paris", "ru": "Париж"},
        {"en": "Paris"},
        {"P31": {"numeric-id": 515}, "P646": "/m/05qtj"},
    )
)
CROSSWIKIS = (
    'Maine\t0.7 Maine D W:70/100 W08\nMaine\t0.2 USS_Maine_(ACR-1) W:20/100\n"The Band"\t1 The_Band f\n'
)
LINKED = [
    marked("Премию дали [Петру Орлову|PER|Q501]. Его ждут в [Твери|LOC|Q2288]."),
    marked("They flew from [Vilnor|LOC|:Vilnor] to [Unknownia|LOC]."),
]


def write_linked(path, documents):
    fields = ("start", "end", "type", "entity_id", "entity_name")
    records = (
        {"text": d.text, "entities": [{f: getattr(s, f) for f in fields} for s in d.entities]}
        for d in documents
    )
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def build(output, *options):
    result = CliRunner().invoke(
        command, ["--output", str(output), *map(str, options)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return read_knowledge_base(output)


@pytest.fixture(scope="module")
def merged_path(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    (folder / "en.xml.bz2").write_bytes(bz2.compress(ENGLISH.encode()))
    (folder / "ru.xml").write_text(RUSSIAN)
    (folder / "wikidata.json").write_text(WIKIDATA)
    (folder / "dictionary").write_text(CROSSWIKIS)
    titles = {
        "entity_name": ["Maine", "Unused"],
        "entity_id": ["Q724", "Q1"],
        "freebase_id": ["/m/050ks", None],
    }
    parquet.write_table(pa.table(titles), folder / "titles.parquet")
    build(
        folder / "merged.kb",
        *("--wikipedia", folder / "*.xml*", "--wikidata", folder / "wikidata.json"),
        *("--crosswikis", folder / "dictionary", "--titles", folder / "titles.parquet"),
        *("--documents", write_linked(folder / "linked.jsonl", LINKED)),
    )
    return folder / "merged.kb"


@pytest.fixture(scope="module")
def merged(merged_path):
    return read_knowledge_base(merged_path)


def test_anchors_are_counted_through_redirects(merged):
    assert entries(merged, "Paris") == {"Q90": 0.75, "enwiki:Paris, Texas": 0.25}
    assert entries(merged, "City of Light") == {"Q90": 1}
    for no_entity in "Tower", "Hidden", "Mercury", "Unused", "Unknownia":
        assert entries(merged, no_entity) == {}


def test_wikidata_joins_the_languages(merged):
    assert entries(merged, "Парижем") == {"Q90": 1}
    assert entity(merged, "Q90") == {"id": "Q90", "name": "Paris", "freebase_id": "/m/05qtj", "type": "LOC"}


def test_a_title_and_an_id_with_the_same_name_are_one_entity(merged):
    assert entries(merged, "Пётр Орлов") == entries(merged, "Орлов") == {"Q501": 1}


def test_the_tagger_gives_types_and_dictionary_forms(merged):
    assert entity(merged, "enwiki:Helen Carter")["type"] == "PER"
    assert entity(merged, "Q2288")["name"] == "Тверь"


def test_crosswikis_probabilities_are_kept(merged):
    assert entries(merged, "Maine") == {"Q724": 0.7, "enwiki:USS Maine (ACR-1)": 0.2}
    assert entries(merged, "The Band") == {"enwiki:The Band": 1}
    assert entity(merged, "Q724")["freebase_id"] == "/m/050ks"


def test_link_probability_counts_documents(merged):
    paris = merged.tables.names[name_row(merged, "Paris")]
    assert (paris["seen"], paris["linked"]) == (3, 2)


def test_the_tagger_can_tell_which_names_a_training_text_gave(merged_path, merged):
    respaced = LINKED[1].text.replace(" ", "\n").replace(".", " .")
    fold, unseen = counted_folds(merged_path, [respaced, "Another text."])
    assert unseen == -1
    names = name_list(merged_path, 1000)
    vilnor, paris = (
        list(names.key).index(merged.tables.names["key"][name_row(merged, n)]) for n in ("Vilnor", "Paris")
    )
    assert (names.folds[vilnor], names.folds[paris]) == (1 << int(fold), EVERY_FOLD)
    assert (names.type[paris], names.link_probability[paris], names.held_out_probability[paris]) == (
        LOC,
        0.625,
        0.5,
    )
    assert list(name_list(merged_path, 2).key) == list(names.key[:2])


def test_a_folder_of_unlike_alias_tables_as_people_save_them(spark, tmp_path):
    folder = tmp_path / "tables"
    folder.mkdir()
    (folder / "more.csv").write_text("alias,entity_id,type\nQuorn Vale,9,LOC\n")
    supplier = {"alias": ["Acme"], "entity_id": ["10"], "entity_name": ["Acme (supplier)"]}
    parquet.write_table(pa.table(supplier), folder / "suppliers.parquet")
    table = folder / "Customers.CSV"
    rows = [
        "Our customers",
        "",
        "Alias;Entity\u00a0ID;Count",
        " Zorvex ;007;3",
        ";;",
        '"Zorvex; Inc";007;',
        "Zorvex;8;1",
    ]
    table.write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    kb = build(tmp_path / "own.kb", "--aliases", folder)
    assert entries(kb, "zorvex") == {"007": 0.75, "8": 0.25}
    assert entries(kb, "Zorvex; Inc") == {"007": 1}
    assert (entity(kb, "9")["type"], entity(kb, "10")["type"]) == ("LOC", None)
    [spans] = Tagger(kb=tmp_path / "own.kb").link_labelled([marked("We paid [Zorvex|ORG] and [Acme|ORG].")])
    links = [(span.entity_id, span.entity_name) for span in spans]
    assert links == [("007", "Zorvex"), ("10", "Acme (supplier)")]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["own.kb", "tables"]


@pytest.mark.parametrize(
    ("option", "name", "content", "message"),
    [
        ("--wikipedia", "a.xml", ENGLISH.removesuffix("</mediawiki>\n"), "cut short.*</mediawiki>"),
        ("--wikipedia", "a.xml.bz2", bz2.compress(ENGLISH.encode())[:-40], "cut short"),
        ("--wikipedia", "a.xml.gz", gzip.compress(b"")[:10] + b"\xff" * 40, "a.xml.gz cannot be read"),
        ("--wikipedia", "a.xml", WIKIDATA, "not a MediaWiki XML dump"),
        ("--wikipedia", "a.xml", dump("de"), 'language "de"'),
        ("--wikidata", "a.json", WIKIDATA.removesuffix("]\n"), "cut short"),
        ("--wikidata", "a.json", WIKIDATA[:-40], "cut short"),
        ("--crosswikis", "dictionary", CROSSWIKIS + "Maine\t0.", "cut short"),
        (
            "--aliases",
            "a.csv",
            "nickname,entity_id\nA,1\n",
            r'no column "alias" \(found: nickname, entity_id',
        ),
        ("--aliases", "a.csv", 'alias,entity_id,count\nAcme,1,"1,5"\n', 'count "1,5" of "Acme"'),
        ("--aliases", "a.csv", "alias,entity_id\nAcme,\n", '"Acme" has no entity_id'),
        ("--aliases", "a.csv", "alias,entity_id\nМосква,1\n".encode("cp1251"), "--encoding"),
        ("--aliases", "a.csv", "alias,entity_id\nA,1\n".encode("utf-16"), "not utf-8 text"),
        ("--aliases", "a.csv", "", "is empty"),
        ("--documents", "a.jsonl", '{"text": "Anna", "entities": []}', "has no links"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_source_is_named_and_the_last_file_kept(merged_path, tmp_path, option, name, content, message):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    before = merged_path.read_bytes()
    with pytest.raises(DataError, match=message):
        build(merged_path, option, tmp_path / name, "--no-tagger")
    assert merged_path.read_bytes() == before


def test_bad_usage(spark, tmp_path):
    with pytest.raises(UsageError, match="at least one source"):
        build(tmp_path / "a.kb")
    table = tmp_path / "a.csv"
    table.write_text("alias,entity_id\nAcme,1\n")
    with pytest.raises(UsageError, match="is kept"):
        build(table, "--aliases", table)


@pytest.mark.slow
def test_a_ranker_trained_out_of_fold_does_not_trust_its_own_documents(spark, tmp_path):
    # Each name is borne by two people, one in each half, so a count from another document always misleads.
    names = [f"{''.join(random.Random(n).choices('bdfglmnprst', k=6)).title()}a Vo" for n in range(300)]
    documents = [
        marked(f"{half} met [{name}|PER|{half}-{name}].") for half in ("We", "They") for name in names
    ]
    linked = write_linked(tmp_path / "linked.jsonl", documents)
    table = tmp_path / "more.jsonl"
    write_linked(table, [marked("I met [Helen Carter|PER|H-1].")])
    kb = build(
        tmp_path / "a.kb",
        "--documents",
        linked,
        "--documents",
        table,
        "--train-ranker",
        linked,
        "--no-tagger",
    )
    assert kb.ranker
    [[span]] = Tagger(kb=tmp_path / "a.kb").link_labelled([marked("You met [Helen Carter|PER].")])
    assert span.entity_id is None


@pytest.mark.slow
def test_dumps_as_released(spark, data_dir, tmp_path):
    formats = data_dir / "formats"
    kb = build(
        tmp_path / "a.kb",
        *(
            "--wikipedia",
            formats / "enwiki-pages-articles-shortened.xml.bz2",
            "--wikidata",
            formats / "wikidata-*",
        ),
        *("--crosswikis", formats / "crosswikis-dictionary.sample.txt", "--places"),
    )
    assert next(iter(entries(kb, "Belgium"))) == next(iter(entries(kb, "Бельгии"))) == "Q31"
    assert entity(kb, "Q31")["freebase_id"] == "/m/0154j"
    assert entries(kb, "Барнаул") == {"enwiki:Barnaul": 1}
    with pytest.raises(DataError, match="cut short"):
        build(tmp_path / "b.kb", "--wikipedia", formats / "ruwiki-cut-short.xml.bz2")
