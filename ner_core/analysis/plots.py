"""Plots of the tables that the questions give, narrow enough to read on a phone. Needs matplotlib."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from ner_core.corpora.scoring import Counts, Scores
from ner_core.document import type_colour
from ner_core.errors import UsageError

try:
    from matplotlib import pyplot
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.dates import DateFormatter
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError as error:
    raise UsageError(
        'Plots need matplotlib. Install ner-core with its extra: "ner-core[notebooks]".'
    ) from error

if TYPE_CHECKING:
    import pandas as pd

WIDTH_INCHES = 5.6
QUIET, LINE = "#5b6572", "#dfe3e8"
# Apart from the colours of the usual types, so that a line is not taken for one.
SERIES_COLOURS = ("#6f8bab", "#d55e00", "#1b2129", "#7e57c2", "#8d9b1f", "#56b4e9")
MARKERS = "os^D"
LABEL_CHARS = 36
DATE_TICKS = 7
SCORE_BINS = np.linspace(0, 1, 21).tolist()


def figure(title: str, *, height: float = 3.2, x: str = "", y: str = "") -> Axes:
    """Empty axes in the style of every plot here."""
    canvas, axes = pyplot.subplots(figsize=(WIDTH_INCHES, height), dpi=120, layout="constrained")
    canvas.suptitle(_literal(title), x=0.01, ha="left", fontweight="bold", fontsize=12)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(QUIET)
    axes.tick_params(length=0, pad=5)
    axes.set_xlabel(x, color=QUIET)
    axes.set_ylabel(y, color=QUIET)
    axes.grid(axis="y", color=LINE)
    axes.set_axisbelow(True)
    return axes


def legend(axes: Axes, handles: Sequence[Artist] | None = None, *, columns: int = 4) -> None:
    """Below the plot, where it hides nothing."""
    handles = handles or axes.get_legend_handles_labels()[0]
    axes.figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)


def bars(table: "pd.DataFrame", measure: str, title: str = "") -> Axes:
    """A bar for each row of `top_entities`, `risers` or `together`, coloured by type if it has one."""
    axes = figure(title, height=1.4 + 0.26 * len(table), x=measure)
    labels = table["entity_name"]
    if "other" in table:
        labels = table["other"] if labels.nunique() == 1 < len(table) else labels + " + " + table["other"]
    types = list(table["type"]) if "type" in table else []
    drawn = axes.barh(
        range(len(table)), table[measure], 0.7, color=[*map(type_colour, types)] or SERIES_COLOURS[0]
    )
    axes.bar_label(drawn, [f"{round(value, 1):,}" for value in table[measure]], padding=4, color=QUIET)
    axes.set_yticks(range(len(table)), [_literal(_shortened(label)) for label in labels])
    axes.set_ylim(len(table) - 0.4, -0.6)
    axes.set_xticks([])
    axes.margins(x=0.12)
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
    if types:
        legend(axes, [Patch(color=type_colour(name), label=_literal(name)) for name in sorted(set(types))])
    return axes


def lines(table: "pd.DataFrame", measure: str = "documents", title: str = "") -> Axes:
    """A line for each entity of `trend`."""
    axes = figure(title, y=measure)
    for (name, rows), colour, marker in zip(
        table.groupby("entity_name"), cycle(SERIES_COLOURS), cycle(MARKERS)
    ):
        label = _literal(_shortened(str(name)))
        axes.plot(rows["date"], rows[measure], marker=marker, color=colour, label=label, clip_on=False)
    nights = sorted(table["date"].unique())
    axes.set_xticks(nights[:: len(nights) // (DATE_TICKS + 1) + 1])
    axes.xaxis.set_major_formatter(DateFormatter("%b %d"))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_ylim(bottom=0)
    legend(axes, columns=3)
    return axes


def scores(mentions: "pd.DataFrame", title: str = "") -> Axes:
    """The spread of `score`, stacked by type."""
    axes = figure(title, x="score", y="mentions")
    by_type = {str(name): rows["score"] for name, rows in mentions.groupby("type")}
    if by_type:
        colours, labels = [*map(type_colour, by_type)], [*map(_literal, by_type)]
        axes.hist(list(by_type.values()), SCORE_BINS, stacked=True, rwidth=0.9, color=colours, label=labels)
        legend(axes)
    axes.set_xlim(0, 1)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return axes


def f1_by_type(models: Mapping[str, Scores], title: str = "") -> Axes:
    """For each type that the gold has, a bar for each model, from what `score` gave."""
    axes = figure(title, y="F1")
    types = sorted({name for each in models.values() for name, counts in each.by_type.items() if counts.gold})
    width = 0.8 / len(models)
    for at, ((label, each), colour) in enumerate(zip(models.items(), cycle(SERIES_COLOURS))):
        f1 = [100 * each.by_type.get(name, Counts()).f1 for name in types]
        places = np.arange(len(types)) - 0.4 + (at + 0.5) * width
        drawn = axes.bar(places, f1, 0.92 * width, color=colour, label=_literal(label))
        axes.bar_label(drawn, fmt="%.0f", padding=2, color=QUIET)
    axes.set_xticks(range(len(types)), map(_literal, types))
    axes.set(yticks=[], ylim=(0, 110))
    legend(axes)
    return axes


def _shortened(label: str) -> str:
    return label if len(label) <= LABEL_CHARS else label[: LABEL_CHARS - 1] + "…"


def _literal(text: str) -> str:
    # matplotlib would typeset whatever stands between two dollar signs.
    return text.replace("$", r"\$")
