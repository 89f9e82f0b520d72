import gzip
import json
import tarfile
import zipfile
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ner_core.corpora import UNTYPED, Span, document_from_record, read_labelled
from ner_core.errors import DataError, UsageError

TEXT = "Anna Müller left Paris .\nAcme grew"
NAMES = [("Anna Müller", "PER"), ("Paris", "LOC"), ("Acme", "ORG")]
COLUMNS = "Anna B-PER\nMüller I-PER\nleft O\nParis B-LOC\n. O\n\nAcme B-ORG\ngrew O\n"
KAGGLE = (
    "Sentence #,Word,POS,Tag\nSentence: 1,Anna,NNP,B-PER\n,Müller,NNP,I-PER\n,left,VBD,O\n"
    ",Paris,NNP,B-LOC\n,.,.,O\nSentence: 2,Acme,NNP,B-ORG\n,grew,VBD,O\n"
)
BRAT = "T2\tLOC 17 22\tParis\nT1\tPER 0 11\tAnna Müller\nR1\tLeft Arg1:T1 Arg2:T2\nT3\tORG 25 29\tAcme\n"
SPANS = [(0, 11, "PER"), (17, 22, "LOC"), (25, 29, "ORG")]
RECORD = {"id": "a", "text": TEXT, "entities": [{"start": s, "end": e, "type": t} for s, e, t in SPANS]}
SHIFTED = {"text": " " + "Anna " * 6, "entities": [(at, at + 4, "PER") for at in range(0, 30, 5)]}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_labelled(tmp_path / name, **options))

    return read


def names(documents):
    return [(d.text[span.start : span.end], span.type) for d in documents for span in d.entities]


def each_row(change):
    return "\n".join(change(*line.split()) if line else "" for line in COLUMNS.splitlines())


SAME_CONTENT = {
    "iob2.conll": COLUMNS,
    "iob1.conll": COLUMNS.replace("B-", "I-"),
    "bare-io.conll": COLUMNS.replace("B-", "").replace("I-", ""),
    "bioes.conll": COLUMNS.replace("I-", "E-").replace("B-LOC", "S-LOC").replace("B-ORG", "S-ORG"),
    "bilou.conll": COLUMNS.replace("I-", "L-").replace("B-LOC", "U-LOC"),
    "lower-prefix.conll": COLUMNS.replace("B-", "b-").replace("I-", "i-").replace(" O\n", " o\n"),
    "windows.conll": "\ufeff" + COLUMNS.replace("\n", "\r\n"),
    "padded.conll": "\n\n" + COLUMNS.replace(" ", "   ").replace("\n", " \n") + "\n\n",
    "tab-on-blank-line.conll": COLUMNS.replace(" ", "\t").replace("\n\n", "\n\t\n"),
    "comments.conll": "# made by hand\n# sent_id 1\n" + COLUMNS,
    "chunks.train": each_row(lambda word, tag: f"{word} NN I-NP {tag}"),
    "numbered.iob2": "# text = a b c\n" + each_row(lambda word, tag: f"1\t{word}\t{tag}\tO\t-"),
    "numbered-chunks.conll": each_row(lambda word, tag: f"1 {word} NN B-NP {tag}"),
    "suffixes.conll": each_row(lambda word, tag: f"{word} {'-'.join(tag.split('-')[::-1])}"),
    "tag-first.bio": each_row(lambda word, tag: f"{tag}\t{word}"),
    "quoted.tsv": each_row(lambda word, tag: f'"{word}"\t"{tag}"'),
    "no-header.csv": COLUMNS.replace(" ", ";").replace("\n\n", "\n;\n"),
    "header.tsv": "Token\tLabel\n" + COLUMNS.replace(" ", "\t"),
    "packed.conll.gz": gzip.compress(COLUMNS.encode()),
    "kaggle.csv": KAGGLE,
    "kaggle-1252.csv": KAGGLE.encode("cp1252"),
    "kaggle-saved.CSV": "\ufeffMy labels;;;\r\n\r\n" + KAGGLE.replace(",", ";").replace("Word", "WORD "),
    "kaggle-filled.csv": KAGGLE.replace("\n,", "\nSentence: 1,", 4).replace("\n,l", "\n,,,\n,l"),
    "plain.jsonl": json.dumps(RECORD),
    "windows.jsonl": "\ufeff\r\n" + json.dumps(RECORD).replace('"text"', '"Text"') + "\r\n\r\n",
    "array.json": json.dumps([RECORD], indent=2),
    "triples.jsonl": json.dumps({"text": TEXT, "label": SPANS}),
    "loose.jsonl": json.dumps({"text": TEXT, "entities": [[24, 30, "ORG"], ["0", 11.0, "PER"], SPANS[1]]}),
}


@pytest.mark.parametrize("name", SAME_CONTENT)
def test_every_way_of_saving_gives_the_same_labels(read, name):
    documents = read(name, SAME_CONTENT[name])
    assert "\n".join(document.text for document in documents) == TEXT
    assert names(documents) == NAMES


BAD_FILES = [
    ("a.conll", COLUMNS.replace("left O", "left"), "line 3: 1 columns"),
    ("a.conll", COLUMNS.replace("left O", "left 0"), '"left" has the tag "0"'),
    ("a.txt", "Just a text.\nIt has no tags at all.\n", "no column of entity tags"),
    ("a.conll", COLUMNS.encode("cp1252"), "not utf-8 text.*--encoding"),
    ("a.conll", "\n", "no labelled documents"),
    ("a.conll.gz", gzip.compress(COLUMNS.encode())[:-12], "cannot be read"),
    ("a.tar.gz", "not an archive", "cannot be read"),
    ("a.parquet", "not a table", "cannot be read as Parquet"),
    ("a.csv", "ID,Body\n1,Hello\n", r'no column "Word" \(found: ID, Body\)'),
    ("a.csv", KAGGLE.replace("left", "le,ft"), "line 4: 5 fields"),
    ("a.csv", KAGGLE.replace("left", ""), "line 4: the word is ''"),
    ("a.csv", "token,label\nAnna,1\nleft,0\n", '"Anna" has the tag "1".*replace numbers'),
    ("a.jsonl", json.dumps(RECORD) + "\n{broken\n", "line 2 is not valid JSON"),
    ("a.jsonl", '"text"', "not an object"),
    ("a.jsonl", '{"text": "Anna"}', 'no column "entities"'),
    ("a.jsonl", '{"doc_id": "1", "entities": []}', "--keep text"),
    ("a.jsonl", '{"text": "Anna", "entities": [[0, 5, "PER"]]}', "from 0 to 5 in a text of 4"),
    ("a.jsonl", '{"text": "Anna", "entities": [[0, 1.5, "PER"]]}', "whole"),
    ("a.jsonl", '{"text": "Anna", "entities": [{"start": 0, "end": 4}]}', 'needs a "type"'),
    ("a.jsonl", '{"text": "Anna", "entities": [{"start": 0, "end": 3, "text": "Anna"}]}', 'has "Ann"'),
    ("a.jsonl", json.dumps({**RECORD, "text": " " + TEXT}), "inside a word"),
    ("a.jsonl", "\n".join(map(json.dumps, [RECORD] * 9 + [SHIFTED])), "6 of 6"),
    ("a.ann", BRAT, "needs a.txt beside it"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD_FILES, ids=[case[2] for case in BAD_FILES])
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, name, content, message):
    with pytest.raises(DataError, match=message) as caught:
        read(name, content)
    assert name in str(caught.value)


def test_a_type_keeps_its_first_spelling_and_a_saved_quotation_mark_is_one(read):
    [document] = read("a.tsv", 'New\tB-LOC\nYork\tI-loc\n""""\tO\nRome\tB-Loc\n')
    assert document.text == 'New York " Rome'
    assert names([document]) == [("New York", "LOC"), ("Rome", "LOC")]


@pytest.mark.parametrize("quote", ['"', '""""'])
def test_a_table_with_tabs_may_leave_a_quotation_mark_plain(read, quote):
    rows = f'Word\tPOS\tTag\n{quote}\t{quote}\tO\nRome\tNNP\tB-LOC\n{quote}\t.\tO\n"so\tRB\tO\n'
    [document] = read("a.tsv", rows)
    assert (document.text, names([document])) == ('" Rome " "so', [("Rome", "LOC")])


def test_one_mark_above_a_whole_corpus_does_not_make_it_one_document(read):
    mark, corpus = "-DOCSTART- O\n\n", (COLUMNS + "\n") * 30
    assert read("a.conll", mark + corpus) == read("a.conll", corpus)
    assert len(read("a.conll", mark + COLUMNS)) == len(read("a.conll", "# newdoc id = x\n" + corpus)) == 1


@pytest.mark.parametrize("others", [0, 9])
def test_a_short_document_may_leave_out_the_ending_of_every_name(read, others):
    short = {"text": "Russians and Germans", "entities": [[0, 7, "MISC"], [13, 19, "MISC"]]}
    assert len(read("a.jsonl", "\n".join(map(json.dumps, [RECORD] * others + [short])))) == others + 1


def test_tags_without_a_type_mark_untyped_names(read):
    [document] = read("a.conll", "Ann B\nLee I\nmet O\nBo B\n")
    assert document.entities == (Span(0, 7, UNTYPED), Span(12, 14, UNTYPED))


def test_half_an_emoji_is_replaced(read):
    record = {"text": "A\ud83d Bo", "entities": [{"start": 0, "end": 2, "type": "X", "text": "A\ud83d"}]}
    assert names(read("a.jsonl", json.dumps(record))) == [("A\ufffd", "X")]


def test_encoding_is_the_users_to_name(read):
    assert names(read("a.conll", "Москва B-LOC".encode("cp1251"), encoding="cp1251")) == [("Москва", "LOC")]
    with pytest.raises(UsageError, match="not an encoding"):
        read("a.conll", COLUMNS, encoding="russian")


def test_columns_give_tokens_sentences_and_parts_of_speech(read):
    mark = "-DOCSTART- -X- O\n\n"
    first, second = read("a", f"{mark}Hi UH O\n\n#1 CD O\n- : O\n\n{mark}Bo NNP I-PER\nAl NNP B-PER")
    assert (first.text, first.pos) == ("Hi\n#1 -", ("UH", "CD", ":"))
    assert (first.tokens, first.sentences) == (((0, 2), (3, 5), (6, 7)), ((0, 2), (3, 7)))
    assert second.entities == (Span(0, 2, "PER"), Span(3, 5, "PER"))


def test_a_file_without_marks_keeps_running_text_together_and_tweets_apart(read):
    def sizes(sentences, between="\n"):
        content = between.join("".join(f"{word} O\n" for word in words) for words in sentences)
        return {len(document.sentences) for document in read("a.conll", content)}

    running = [[f"topic{n // 10}", "grew", "."] for n in range(100)]
    assert sizes(running) == {10}
    assert sizes(running, between="") == {10}
    assert sizes([[f"topic{n}", "always"] for n in range(100)]) == {1}


@pytest.mark.parametrize("saved", [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT])
@pytest.mark.parametrize("counted", [BRAT, BRAT.replace("25 29", "26 30")])
def test_brat_offsets_may_or_may_not_count_carriage_returns(tmp_path, read, saved, counted):
    (tmp_path / "a.txt").write_bytes(saved.encode())
    assert names(read("a.ann", counted)) == NAMES


def test_brat_pieces_links_and_edited_text(tmp_path, read):
    (tmp_path / "a.txt").write_text("New\nYork")
    [document] = read("a.ann", "T1\tLOC 0 3;4 8\tNew York\nN1\tReference T1 Wikidata:Q60\tNYC\n")
    assert document.entities == (Span(0, 8, "LOC", entity_id="Q60"),)
    with pytest.raises(DataError, match="line 1: 'York' is at 3 to 7"):
        read("a.ann", "T1\tLOC 3 7\tYork\n")


def test_factrueval_is_flattened(tmp_path, read):
    (tmp_path / "list.txt").write_text("a")
    (tmp_path / "a.txt").write_text("Анна Серова из банка Томска «Весна»", encoding="utf-8")
    spans = (
        "1 name 0 4 1 1\n2 surname 5 6 2 1\n3 org_descr 15 5 4 1\n4 loc_name 21 6 5 1\n5 org_name 29 5 7 1"
    )
    (tmp_path / "a.spans").write_text(spans)
    documents = read("a.objects", "1 Person 2 1 # x\n2 Org 3 4 5\n3 LocOrg 4\n4 Project 5\n")
    assert names(documents) == [("Анна Серова", "PER"), ("Томска", "LOC"), ("Весна", "ORG")]
    assert list(read_labelled(tmp_path)) == documents


def test_folders_and_archives_hold_any_mix_of_formats(tmp_path):
    folder = tmp_path / "set"
    (folder / "sub").mkdir(parents=True)
    files = {
        "a.ann": BRAT,
        "a.txt": TEXT,
        "sub/b.conll": COLUMNS,
        "README": "Hi",
        "sub/d.txt": COLUMNS,
        "e.txt": COLUMNS,
        "unannotated.txt": TEXT,
        "todo.txt": "Yesterday I met Anna.",
        "._a.ann": "?",
        "_run.json": "{}",
    }
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    pq.write_table(pa.Table.from_pylist([RECORD]), folder / "c.parquet")
    with (
        tarfile.open(tmp_path / "set.tgz", "w:gz") as tar,
        zipfile.ZipFile(tmp_path / "set.zip", "w") as zipped,
    ):
        tar.add(folder, "./set")
        for file in folder.rglob("*"):
            zipped.write(file, file.relative_to(folder))
    for path in (folder, tmp_path / "set.tgz", tmp_path / "set.zip"):
        assert names(read_labelled(path)) == NAMES * 5
    assert names(read_labelled(tmp_path / "set.tgz/set/sub")) == NAMES * 2


def test_a_link_needs_no_type():
    record = {"doc_id": 7, "text": "Rome", "entities": [{"start": 0, "end": 4, "entity_name": "Rome"}]}
    document = document_from_record(record)
    assert (document.id, document.entities) == ("7", (Span(0, 4, UNTYPED, entity_name="Rome"),))


@pytest.mark.parametrize(
    ("link", "name"),
    [
        ({"entity_name": "Ancient_Rome "}, "Ancient Rome"),
        ({"entity_name": "Rome", "entity_id": "Q220", "link_score": 0.9}, "Rome"),
        ({"entity_name": "Rome", "entity_id": None, "link_score": None}, None),
    ],
)
def test_a_title_is_made_plain_and_an_unlinked_name_of_our_output_is_no_link(link, name):
    record = {"text": "Rome", "entities": [{"start": 0, "end": 4, "type": "LOC", **link}]}
    assert document_from_record(record).entities[0].entity_name == name


def test_conll_2003_has_its_published_counts(data_dir):
    documents = list(read_labelled(data_dir / "en/conll2003/eng.testb"))
    assert (len(documents), sum(len(document.tokens) for document in documents)) == (231, 46435)
    assert Counter(kind for _, kind in names(documents)) == {
        "LOC": 1668,
        "ORG": 1661,
        "PER": 1617,
        "MISC": 702,
    }


@pytest.mark.parametrize(
    ("released", "converted", "share"),
    [
        ("wikigold.conll.txt", "en/wikigold.dev.conll.gz", 1),
        ("wnut17train.conll", "en/wnut17.train.conll.gz", 1),
        ("en_ewt-ud-dev.iob2", "en/uner_ewt.dev.conll.gz", 1),
        ("factrueval.tar.gz", "ru/factrueval.test.jsonl.gz", 1),
        ("collection5-brat.tar.gz", "ru/collection5.test.jsonl.gz", 0.99),
    ],
)
def test_released_files_agree_with_copies_that_others_converted(data_dir, released, converted, share):
    ours, theirs = (
        {
            (document.text, span.start, span.end)
            for document in read_labelled(path)
            for span in document.entities
        }
        for path in (data_dir / "formats" / released, data_dir / converted)
    )
    assert len(ours & theirs) >= share * len(theirs) > 0


@pytest.mark.slow
def test_every_labelled_file_is_read(data_dir):
    patterns = ("*/*.conll.gz", "*/*.jsonl.gz", "*/teacher.parquet", "en/conll2003/*", "formats/*.csv.gz")
    paths = [path for pattern in patterns for path in data_dir.glob(pattern)]
    assert paths
    for path in paths:
        assert len(names(read_labelled(path))) > 500, path
