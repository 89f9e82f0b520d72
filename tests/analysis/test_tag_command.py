import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ner_core import cli
from ner_core.corpora import read_labelled
from ner_core.errors import DataError

TEXT = "😀 Helen Carter flew to London."


def tag(*arguments, **options):
    return CliRunner().invoke(cli.group, ["tag", *arguments], catch_exceptions=False, **options).stdout


def test_names_are_marked_and_listed():
    marked, _, person, place = tag(*TEXT.split()).splitlines()
    assert marked == "😀 [Helen Carter PER] flew to [London LOC]."
    assert re.fullmatch(r"PER +[01]\.\d\d +Helen Carter +→ Helen Carter", person)
    assert place.endswith("Q84")


def test_json_from_standard_input_counts_the_untouched_text():
    text = f"\ufeffNews\r\n\r\n{TEXT}\r\n"
    answer = json.loads(tag("--format", "json", input=text.encode()))
    assert [text[each["start"] : each["end"]] for each in answer["entities"]] == ["Helen Carter", "London"]


def test_iob_reads_back_as_labelled_data(tmp_path):
    (tmp_path / "a.conll").write_text(tag("--format", "iob", TEXT), "utf-8")
    [document] = read_labelled(tmp_path / "a.conll")
    found = [(document.text[span.start : span.end], span.type) for span in document.entities]
    assert found == [("Helen Carter", "PER"), ("London", "LOC")]


def test_a_text_cannot_drive_the_terminal():
    printed = tag(f"\x1b]0;title\x07\x1b[2J {TEXT}", color=True)
    assert "\x1b[38;2" in printed
    assert not re.search(r"\x07|\x1b(?!\[[\d;]*m)", printed)


def test_an_empty_text_has_no_names():
    assert tag(input="").strip() == "No names found."


@pytest.mark.parametrize(
    ("given", "message"),
    [("Москва".encode("cp1251"), "not UTF-8 at byte 0"), ("これは日本語の文章です。" * 40, "other_language")],
    ids=["windows-1251", "Japanese"],
)
def test_a_text_that_cannot_be_tagged_is_refused(given, message):
    with pytest.raises(DataError, match=message):
        tag(input=given)


def test_tagging_needs_neither_spark_nor_pandas():
    script = (
        "import sys; from ner_core.cli import group; group.main(['tag', 'To Rome.'], standalone_mode=False);"
        "print([name for name in ('pyspark', 'pandas') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1] == "[]"


@pytest.mark.parametrize("name", ["", *cli.group.list_commands(None)])
def test_every_help_has_an_example(name):
    printed = CliRunner().invoke(cli.group, [*name.split(), "--help"]).stdout
    assert re.search(rf"Examples?:.*(ner-core|submit\.sh)\s+{name}", printed, re.DOTALL)
