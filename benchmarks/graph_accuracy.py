"""Few-label typing on FactRuEval: its accuracy, the comparison with train_model, and pymorphy3's tags."""

import gzip
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pyarrow as pa

from benchmarks.common import data_option, print_table
from ner_core import Tagger
from ner_core.corpora import LabelledDocument, Span, read_labelled
from ner_core.corpora.scoring import Scores, score
from ner_core.graph import morphology
from ner_core.graph.seeds import Seeds, known_names
from ner_core.graph.settings import PRESETS
from ner_core.graph.trials import Draw, Trials, macro_f1
from ner_core.graph.typer import Labelled, fit
from ner_core.tagging import Corpus, Settings, train, write_model
from ner_core.tagging.labelled import Spans

DRAWS = range(5)
SHARES = (0.01, 0.05, 0.2)
TYPES = ("LOC", "ORG", "PER")
FULL = PRESETS["full"]


def mean_and_sd(values: Sequence[float]) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values):.3f}"


def held_out(trials: Trials, draw: Draw) -> list[LabelledDocument]:
    seeds = set(trials.seed_documents(draw))
    return [document for row, document in enumerate(trials.documents) if row not in seeds]


def scored(trials: Trials, draw: Draw, typed: pa.Table) -> Scores:
    """By the scorer of `evaluate`."""
    documents = held_out(trials, draw)
    return score(documents, trials.spans(typed, documents))


def headline_rows(corpora: dict[str, list[LabelledDocument]]) -> Iterator[list[str]]:
    built = {spans: [Trials(each, spans) for each in corpora.values()] for spans in ("gold", "dictionary")}
    for spans, preset in (
        ("gold", "slides"),
        ("gold", "full"),
        ("dictionary", "slides"),
        ("dictionary", "full"),
    ):
        draws = [Draw(0.2, number) for number in DRAWS]
        runs = [
            [scored(each, draw, each.solve(draw, PRESETS[preset])) for draw in draws] for each in built[spans]
        ]
        error = np.mean([scores.calibration_error or 0 for scores in runs[0]])
        cells = [mean_and_sd([macro_f1(scores.by_type) for scores in each]) for each in runs]
        yield [f"{spans} spans, {preset}", *cells, f"{error:.3f}"]
    yield ["the dictionary's span F1", *(f"{each.span_counts().f1:.3f}" for each in built["dictionary"]), ""]


def trained_on(documents: Sequence[LabelledDocument], settings: Settings, folder: str) -> Tagger:
    write_model(Path(folder, "seeds.model"), train([Corpus(documents)], settings))
    return Tagger(Path(folder, "seeds.model"), kb="none", lang="ru")


def comparison_rows(documents: list[LabelledDocument], only: str) -> Iterator[list[str]]:
    """On documents that the bundled model was not trained on."""
    bundled = Tagger(kb="none", lang="ru")

    def find(batch: Sequence[LabelledDocument]) -> Spans:
        found = zip(batch, bundled.tag_labelled(batch), strict=True)
        return Spans.of([replace(document, entities=tuple(spans)) for document, spans in found])

    dictionary, tagged = Trials(documents, "dictionary"), Trials(documents, "tagger", tagger=find)

    def by_graph(trials: Trials, draw: Draw) -> list[list[Span]]:
        return trials.spans(trials.solve(draw, FULL), held_out(trials, draw))

    def by_list(trials: Trials, draw: Draw) -> list[list[Span]]:
        seeds = [documents[row] for row in trials.seed_documents(draw)]
        names = {(s.normal or each.text[s.start : s.end], s.type) for each in seeds for s in each.entities}
        listed = Seeds("the list", TYPES, names=sorted(names))
        known = known_names(listed, trials.lexicon)
        labelled = Labelled(trials.mentions, known.labels(trials.mentions))
        return trials.spans(
            fit(labelled, trials.edges, listed, FULL, known, list).typed, held_out(trials, draw)
        )

    def by_model(settings: Settings, draw: Draw) -> list[list[Span]]:
        seeds = [documents[row] for row in dictionary.seed_documents(draw)]
        with tempfile.TemporaryDirectory() as folder:
            return trained_on(seeds, settings, folder).tag_labelled(held_out(dictionary, draw))

    methods = {
        "type_mentions, tagger spans": lambda draw: by_graph(tagged, draw),
        "type_mentions, dictionary spans": lambda draw: by_graph(dictionary, draw),
        "type_mentions, tagger spans, the seeds as a list": lambda draw: by_list(tagged, draw),
        "type_mentions, dictionary spans, the seeds as a list": lambda draw: by_list(dictionary, draw),
        "train_model": lambda draw: by_model(Settings("ru"), draw),
        "train_model from the bundled model": lambda draw: by_model(Settings("ru", base="bundled"), draw),
        "the bundled model, no seeds": lambda draw: bundled.tag_labelled(held_out(dictionary, draw)),
    }
    for name in filter(re.compile(only).search, methods):
        draws = [[Draw(share, number) for number in DRAWS] for share in SHARES]
        runs = [
            [score(held_out(dictionary, draw), methods[name](draw), TYPES) for draw in each] for each in draws
        ]
        yield [name, *(mean_and_sd([macro_f1(scores.by_type) for scores in each]) for each in runs)]
    for name, counts in (("dictionary", dictionary.span_counts()), ("tagger", tagged.span_counts())):
        yield [f"{name} spans", f"precision {counts.precision:.3f}", f"recall {counts.recall:.3f}", ""]


def morphology_rows(path: Path) -> Iterator[list[str]]:
    """Against the treebank, in the classes that the patterns tell apart."""
    ours = {"PROPN": "NOUN", "X": "NOUN", "PARTICIPLE": "ADJ"}
    theirs = {"PROPN": "NOUN", "X": "NOUN", "AUX": "VERB"}
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [line.lower().replace("ё", "е").replace("\u0301", "").split("\t") for line in lines]
    rows = [row for row in rows if row[0].isdecimal() and row[3] != "punct"]
    analysed = morphology.analyse(row[1] for row in rows).to_pylist()
    pairs: Counter[tuple[str, str]] = Counter()
    for row, word in zip(rows, analysed, strict=True):
        long_participle = "verbform=part" in row[5] and "variant=short" not in row[5]
        gold, found = "ADJ" if long_participle else row[3].upper(), morphology.POS_NAMES[word["pos"]]
        pairs[theirs.get(gold, gold), ours.get(found, found)] += 1
    for kind in ("NOUN", "ADJ", "VERB", "ADP"):
        either = sum(count * pair.count(kind) for pair, count in pairs.items())
        yield [f"{kind}, F1", f"{2 * pairs[kind, kind] / either:.3f}"]
    same = [row[2] == word["lemma"] for row, word in zip(rows, analysed, strict=True)]
    yield ["lemma, accuracy", f"{np.mean(same):.3f}"]


@click.command(help=__doc__)
@data_option
@click.option("--only", metavar="REGEX", default="", help="The rows of the comparison to measure.")
@click.argument("parts", nargs=-1, type=click.Choice(["headline", "comparison", "morphology"]))
def main(data: Path, only: str, parts: tuple[str, ...]) -> None:
    dev, test = (list(read_labelled(data / f"ru/factrueval.{part}.jsonl.gz")) for part in ("dev", "test"))
    if not parts or "headline" in parts:
        corpora = {"all of FactRuEval": dev + test, "its test half": test}
        print_table(["macro F1, 20% seeds", *corpora, "calibration error"], headline_rows(corpora))
    if not parts or "comparison" in parts:
        print_table(
            ["macro F1, test half", *(f"{share:.0%} seeds" for share in SHARES)], comparison_rows(test, only)
        )
    if not parts or "morphology" in parts:
        print_table(["pymorphy3 on UD GSD", ""], morphology_rows(data / "ru/ud_gsd.conllu.gz"))


if __name__ == "__main__":
    main()
