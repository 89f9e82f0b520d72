"""The experiments of Decker's thesis (Freiburg, 2017): two learners, with and without a knowledge base."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import pandas as pd

from ner_core.analysis import plots
from ner_core.corpora import LabelledDocument
from ner_core.tagging import Corpus, Settings, train
from ner_core.tagging.training import Epoch

LEARNERS = ("perceptron", "logistic")
LEARNER_NAMES = {"perceptron": "Perceptron", "logistic": "Logistic regression"}
TRAINING_SHARE = 0.9
MEASURES = ["precision", "recall", "f1"]
# "flag" is the thesis's feature: whether the word is in the knowledge base at all.
KB_LABELS = {"none": "without the knowledge base", "flag": "with the knowledge base"}


def run_experiments(
    corpora: Mapping[str, Sequence[LabelledDocument]],
    *,
    kb_features: Sequence[str] = tuple(KB_LABELS),
    epochs: int = 10,
) -> pd.DataFrame:
    """Train on the first nine tenths of each corpus, and score tokens on the rest after every epoch.

    Gives `learner, corpus, kb_feature, epoch, precision, recall, f1`.
    """
    rows = []
    for learner, (name, documents), feature in product(LEARNERS, corpora.items(), kb_features):
        cut = int(TRAINING_SHARE * len(documents))
        settings = Settings("en", preset="thesis", algorithm=learner, epochs=epochs, kb_feature=feature)
        done: list[Epoch] = []
        train([Corpus(documents[:cut])], settings, dev=documents[cut:], on_epoch=done.append)
        for epoch in done:
            measured = (getattr(epoch.scores.tokens, measure) for measure in MEASURES)
            rows.append((learner, name, feature, epoch.number, *measured))
    return pd.DataFrame(rows, columns=["learner", "corpus", "kb_feature", "epoch", *MEASURES])


def side_by_side(ours: pd.DataFrame, reported: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each of the thesis's tables, with its caption, beside the same run of ours."""
    for (table, *run), _ in reported.groupby(["table", "learner", "corpus", "kb_feature"]):
        learner, corpus, feature = run
        caption = f"Table {table}. {LEARNER_NAMES[learner]}, {corpus}, {KB_LABELS[feature]}"
        sides = {"ner-core": _run_of(ours, *run), "thesis": _run_of(reported, *run)}
        yield caption, pd.concat(sides, axis="columns").round(3)


def plot_f1(ours: pd.DataFrame, reported: pd.DataFrame, learner: str, corpus: str) -> plots.Axes:
    """One of the thesis's figures, with our curves added. All four share their scale."""
    axes = plots.figure(f"{LEARNER_NAMES[learner]}, {corpus}", height=3.6, x="epoch", y="token F1")
    for source, results, colour in (("ner-core", ours, "#0072b2"), ("thesis", reported, "#d55e00")):
        for feature, style, label in (("none", "o-", source), ("flag", "x--", f"{source}, knowledge base")):
            f1 = _run_of(results, learner, corpus, feature)["f1"]
            axes.plot(f1.index, f1, style, color=colour, label=label, markersize=5, linewidth=1.3)
    axes.set_xticks(sorted(set(reported["epoch"])))
    axes.set_ylim(min(ours["f1"].min(), reported["f1"].min()) - 0.02, 1.005)
    plots.legend(axes, columns=2)
    return axes


def _run_of(results: pd.DataFrame, learner: str, corpus: str, feature: str) -> pd.DataFrame:
    same = (results[["learner", "corpus", "kb_feature"]] == (learner, corpus, feature)).all(axis="columns")
    return results[same].set_index("epoch")[MEASURES]
