"""JSON, CSV and text as people save them, from the lines that Spark delivers."""

import csv
import io
import json

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core.errors import DataError
from ner_core.source import Source
from ner_core.spark.sources import parsing, uniform
from ner_core.spark.sources.parsing import Parser

PLAIN = [("1", "Anna went home."), ("2", "Анна ушла.")]


def parse(content, format, *, lines_a_batch=1000, separator=b"\n", **options):
    source = Source("in", **options)
    data = content if isinstance(content, bytes) else content.encode(source.encoding)
    lines = data.removesuffix(separator).split(separator)
    batches = [
        pa.record_batch({"file": ["file:///in/f"] * len(part), "block": [0] * len(part), "value": part})
        for part in (lines[n : n + lines_a_batch] for n in range(0, len(lines), lines_a_batch))
    ]
    parser = Parser(source, format, "/in", True, separator, (pa.string(),) * len(source.extras))
    rows = [row for batch in parser(batches) for row in batch.to_pylist()]
    return [row | {"text": None if row["text"] is None else row["text"].decode()} for row in rows]


def pairs(rows):
    return [(row["doc_id"], row["status"] or row["text"]) for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n1,Anna went home.\n2,Анна ушла.\n",
        "id;text\r\n1;Anna went home.\r\n2;Анна ушла.",
        "id\ttext\r1\tAnna went home.\r2\tАнна ушла.\r",
        '\ufeff"ID"," Text "\n1,"Anna went home."\n\n,\n2,Анна ушла.\n , \n',
        "Export of 1 March\n\ntext,Id,,\nAnna went home.,1,,\nАнна ушла.,2,,\n",
        "sep=;\nid;text\n1;Anna went home.\nid;text\n2;Анна ушла.\n",
        'id, text\n1, Anna went home.\n2, "Анна ушла."\n',
    ],
)
def test_csv_as_people_save_it(content):
    assert pairs(parse(content, "csv")) == PLAIN


@pytest.mark.parametrize(
    "content",
    [
        '{"id": 1, "text": "Anna went home."}\n{"id": "2", "text": "Анна ушла."}\n',
        '\ufeff{"ID": 1, "Text": "Anna went home."}\r\n\r\n'
        '{"id": null, "text": " "}\r\n{"id": 2, "text": "Анна ушла."}',
        '[{"id": 1.0, "text": "Anna went home."}, {"id": 2, "text": "Анна ушла."}]',
        json.dumps([{"id": id, "text": text} for id, text in PLAIN], indent=2),
        "\n".join(json.dumps({"id": id, "text": text}, indent=2) for id, text in PLAIN),
    ],
)
def test_json_as_people_save_it(content):
    assert pairs(parse(content, "json")) == PLAIN


@pytest.mark.parametrize("encoding", ["windows-1251", "koi8-r", "utf-16"])
def test_other_encodings(encoding):
    assert pairs(parse("id,text\n1,Anna went home.\n2,Анна ушла.\n", "csv", encoding=encoding)) == PLAIN


def test_an_array_cut_after_each_object_keeps_texts_that_hold_the_cut():
    content = json.dumps([{"id": 1, "text": 'a },{ "b"'}, {"id": 2, "text": "},"}])
    assert pairs(parse(content, "json", separator=b"},", lines_a_batch=1)) == [
        ("1", 'a },{ "b"'),
        ("2", "},"),
    ]


def test_a_quoted_line_break_stays_as_it_is():
    assert pairs(parse('id,text\r\n1,"a\r\nb ""c"" \\"\r\n', "csv")) == [("1", 'a\r\nb "c" \\')]


def test_a_stray_quote_costs_only_its_own_row():
    rows = parse('id,text\n1,"never closed\n2,fine\n3,"also" fine?\n4,a,b\n5,last\n', "csv")
    assert pairs(rows) == [
        ("f:2", "broken_record"),
        ("2", "fine"),
        ("f:4", "broken_record"),
        ("4", "broken_record"),
        ("5", "last"),
    ]


def test_bad_json_rows_name_their_line_and_cause():
    content = b'{"id": 1, "text": "ok"}\n{"id": 2, "te\n[1]\n{"id": 4, "text": "caf\xe9"}\n{"id": 5}\n'
    rows = parse(content, "json")
    assert pairs(rows) == [
        ("1", "ok"),
        ("f:2", "broken_record"),
        ("f:3", "broken_record"),
        ("4", "invalid_utf8"),
        ("5", None),
    ]
    assert rows[1]["error"].startswith("f:2: not valid JSON")
    assert "--encoding" in rows[3]["error"]


def test_a_document_over_the_limit_gets_a_row(monkeypatch):
    monkeypatch.setattr(parsing, "MAX_DOCUMENT_BYTES", 10)
    assert pairs(parse("short\n\nfar too long a line\n", "text", lines=True)) == [
        ("f:1", "short"),
        ("f:3", "too_long"),
    ]


@pytest.mark.parametrize(
    ("content", "format", "message"),
    [
        ("ID,Body\n1,a\n", "csv", r'no column "text" \(found: ID, Body\)\. Name it with --text-col'),
        ('{"id": 1, "body": "a"}\n', "json", 'no column "text"'),
        ('[{"id": 1, "text": "a"}, {"id": 2, "te', "json", "cut short"),
        ("id,text\n1,a\n".encode("utf-16"), "csv", "--encoding"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(content, format, message):
    with pytest.raises(DataError, match=f"/in/f.*{message}"):
        parse(content, format)


cells = st.text(st.sampled_from('aЯ😀 ,;"\n\r\t\\{}'), max_size=5)
damage = st.lists(
    st.tuples(st.integers(0, 400), st.sampled_from([b'"', b"\n", b",", b"\xff", b"\r", b"}"])), max_size=1
)


def write(format, records, names):
    if format == "json":
        return "".join(json.dumps({name: record[name] for name in names}) + "\n" for record in records)
    stream = io.StringIO()
    writer = csv.DictWriter(stream, names, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(records)
    return stream.getvalue()


def outcome(smallest_block, *arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(uniform, "SMALLEST_BLOCK", smallest_block)
        try:
            return parse(*arguments, **options)
        except DataError:
            return "refused"


@settings(max_examples=600)
@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "id": st.integers(0, 9) | cells,
                "text": cells.map("w".__add__) | cells,
                "url": cells | st.none(),
            }
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([["id", "text", "url"], ["url", "text"]]),
    st.sampled_from(["json", "csv", "text"]),
    st.integers(2, 6),
    damage,
)
def test_arrow_reads_clean_blocks_as_the_row_by_row_reader_does(
    records, names, format, lines_a_batch, damage
):
    data = write(format, records, names).encode()
    for at, byte in damage:
        if at > data.index(b"\n"):
            data = data[:at] + byte + data[at:]
    options = {"lines_a_batch": lines_a_batch, "lines": True, "keep": () if format == "text" else ("url",)}
    assert outcome(1, data, format, **options) == outcome(2**30, data, format, **options)


@pytest.mark.parametrize(
    ("format", "block"),
    [
        ("json", b'{"id": 1, "text": "a"}\n{"id": 2, "text": "b"}'),
        ("csv", b'id,text\r\n1,a\r\n2,"b"\r'),
        ("text", b"a\n\nb"),
    ],
)
def test_clean_blocks_do_go_through_arrow(monkeypatch, format, block):
    monkeypatch.setattr(uniform, "SMALLEST_BLOCK", 1)
    (rows,) = uniform.UniformStart(iter([block]), format, Source("in", lines=True), (), numbered=True)
    assert rows.texts.to_pylist() == ["a", "b"]
