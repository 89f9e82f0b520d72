import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_core.errors import DataError
from ner_core.tables import SEPARATORS, find_column, find_layout, read_rows, require_column

CELL = st.text('ab ,;|\t"\nя', max_size=8)


@given(
    rows=st.lists(st.tuples(CELL, CELL).filter(lambda row: "".join(row).strip()), max_size=8),
    separator=st.sampled_from(SEPARATORS),
    above=st.sampled_from(["", "\ufeff", "sep=;\r\n", "Export of text, by id; May\n\n", "text\n,,\n"]),
)
def test_a_table_is_read_whatever_its_separator_and_title(rows, separator, above):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([("ID", " Text"), ("", ""), *rows])
    text = above + saved.getvalue()
    layout = find_layout(text, ["id", "text"])
    assert (layout.separator, layout.columns) == (separator, ("ID", "Text"))
    assert layout.lines_above == above.count("\n")
    assert [tuple(cells) for _, cells in read_rows(text, layout, "a.csv")] == rows


@pytest.mark.parametrize(
    "text", ["text\nOne, two\nThree\nFour\nFive\n", 'text\n"One, two"\nThree\nFour\nFive\n']
)
def test_one_column_keeps_its_commas(text):
    layout = find_layout(text, ["id", "text"])
    assert next(read_rows(text, layout, "a.csv")) == (2, ["One, two"])


def test_a_missing_column_is_named_beside_those_found():
    layout = find_layout("My news\nID;Body\n1;One, two, three\n2;Four\n", ["text"])
    with pytest.raises(DataError, match=r'a.csv has no column "text" \(found: ID, Body\). Name it.'):
        require_column(layout.columns, "text", source="a.csv", fix="Name it.")


def test_an_exact_spelling_wins_and_two_loose_ones_are_ambiguous():
    assert find_column(["Doc ID"], "id", "doc_id") == 0
    assert find_column(["TEXT", "text"], "text") == 1
    with pytest.raises(DataError, match="several columns"):
        find_column(["TEXT", "Text"], "text")
