import io

import matplotlib
import pandas as pd
import pytest

from ner_core.analysis import list_mistakes, plots
from ner_core.corpora import LabelledDocument, Span

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plots.pyplot.close("all")


def test_each_kind_of_mistake_is_listed_and_right_names_are_not():
    text = "Ada Bo Oslo Acme Corp Then"
    gold = (Span(0, 3, "PER"), Span(4, 6, "PER"), Span(7, 11, "LOC"), Span(12, 21, "ORG"))
    found = [Span(0, 3, "PER"), Span(7, 11, "ORG", score=0.5), Span(12, 16, "ORG"), Span(22, 26, "PER")]
    table = list_mistakes([LabelledDocument("a", text, gold)], [found], width=3)
    assert table[["kind", "gold", "predicted"]].values.tolist() == [
        ["missed", "Bo", ""],
        ["wrong type", "Oslo", "Oslo"],
        ["wrong edges", "Acme Corp", "Acme"],
        ["not a name", "", "Then"],
    ]
    assert (table.score[1], table.context[1]) == (0.5, "Bo Oslo Ac")


def test_bars_show_the_rows_from_the_top_and_dollar_signs_stay_text():
    table = pd.DataFrame({"entity_name": [r"A$AP \x{ $", "Oslo"], "type": ["PER", "LOC"], "mentions": [5, 2]})
    axes = plots.bars(table, "mentions")
    axes.figure.savefig(io.BytesIO())  # typesetting the name would fail here
    assert [bar.get_width() for bar in axes.patches] == [5, 2]
    assert axes.yaxis_inverted()


def test_empty_tables_give_empty_plots():
    table = pd.DataFrame(columns=["date", "entity_name", "type", "documents", "score"])
    for axes in (plots.bars(table, "documents"), plots.lines(table), plots.scores(table)):
        assert not axes.has_data()
