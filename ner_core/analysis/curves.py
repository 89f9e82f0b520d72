"""The results of the few-label experiments, as curves and a table. Needs matplotlib and pandas."""

from collections.abc import Iterable
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ner_core.analysis.plots import QUIET, SERIES_COLOURS, figure, legend
from ner_core.graph.experiments import CLUS, LOOKUP, MACRO, SHUFFLED, Result

_AXES = {
    "seeds": ("share", "share of seeds"),
    "clusters": ("clusters", "clusters of phrases, K"),
    "text": ("tokens", "tokens, labelled and not"),
}


def curves(results: Iterable[Result], experiment: str, title: str) -> Axes:
    """Macro F1 with its standard deviation, a line for each method."""
    column, label = _AXES[experiment]
    rows = _rows(results, experiment, name_clusters=experiment != "clusters")
    rows = rows[rows["type"] == MACRO]
    axes = figure(title, height=3.9, x=label, y="macro F1")
    for (method, points), colour, marker in zip(
        rows.groupby("method", sort=False), cycle(SERIES_COLOURS), cycle("os^D")
    ):
        control = method in (LOOKUP, SHUFFLED)
        style = {"color": QUIET if control else colour, "label": method}
        style["linestyle"] = ":" if method == SHUFFLED else "--" if control else "-"
        if experiment == "clusters" and method != CLUS:
            axes.axhline(points["f1"].iloc[0], **style)
        else:
            marks = {"marker": "" if control else marker, "fillstyle": "none"}
            axes.errorbar(points[column], points["f1"], points["f1_sd"], **marks, **style)  # type: ignore[arg-type]
    if experiment == "seeds":
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if experiment == "text":
        axes.set_xscale("log")
    axes.set_ylim(0, 1.02)
    legend(axes, columns=2)
    return axes


def by_type(results: Iterable[Result]) -> pd.DataFrame:
    """F1 of each type, for each source of spans and way of drawing seeds."""
    rows = _rows(results, "protocols", name_clusters=True)
    return rows.pivot_table("f1", ["spans", "seeds_by", "method"], "type", sort=False).round(3)


def _rows(results: Iterable[Result], experiment: str, *, name_clusters: bool) -> pd.DataFrame:
    rows = [result for result in results if result.experiment == experiment]
    if name_clusters:
        rows = [row._replace(method=f"{CLUS}, K = {row.clusters}") if row.clusters else row for row in rows]
    return pd.DataFrame(rows, columns=Result._fields)
