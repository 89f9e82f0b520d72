"""The whole Spark job beside the peers, in one run."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from math import isnan, nan
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from benchmarks import peers, texts, training
from benchmarks.common import (
    cores,
    data_option,
    note,
    print_machine,
    print_table,
    run,
    scale_option,
    seconds_of,
)
from benchmarks.spark_timing import time_job
from ner_core.corpora import LabelledDocument

# About two seconds of each peer's work.
PEER_CHARACTERS = {"CRFsuite": 3_000_000, "spaCy sm": 250_000, "Slovnet": 600_000}
TERABYTE = 10**12
NIGHT_HOURS = 6


class Row(NamedTuple):
    ours: str
    other: str
    ratio: float


class Measurements:
    """Each method takes one figure anew. `in_turns` repeats two, so that a slow minute falls on both."""

    def __init__(self, data: Path, scratch: Path, scale: float, repeats: int) -> None:
        self.data, self.scratch, self.scale, self.repeats = data, scratch, scale, repeats
        self.corpus, self._peer = cache(self._corpus), cache(self._load_peer)
        self.job_seconds: dict[str, list[float]] = defaultdict(list)

    def in_turns(self, ours: Callable[[], float], other: Callable[[], float]) -> tuple[float, float]:
        """The median of each."""
        first, second = zip(*((ours(), other()) for _ in range(self.repeats)), strict=True)
        return median(first), median(second)

    def seconds(self, name: str, job: str = "tag_corpus", *, one_core: bool = False) -> float:
        small, large, _ = self.corpus(name)
        seconds = time_job(job, small, large, one_core=one_core).net
        if job == "tag_corpus" and not one_core:
            self.job_seconds[name].append(seconds)
        return seconds

    def rate(self, name: str, *, one_core: bool = False) -> float:
        return self.corpus(name)[2] / self.seconds(name, one_core=one_core)

    def peer_rate(self, name: str, lang: str) -> float:
        """Tokens a second of the bare loop on one core, times the number of cores."""
        peer, articles = self._peer(name, lang)
        sample = texts.first_characters(articles, self.scale * PEER_CHARACTERS[name])
        documents = [LabelledDocument("", text, ()) for text in sample]
        if isinstance(peer, peers.Crfsuite):  # it has no tokenizer, so none is charged to it
            documents = list(map(peers.with_tokens, documents))
        rate = texts.count_tokens(sample) / seconds_of(peer.tag, documents)
        note(f"{name}: {rate:,.0f} tokens/s on one core")
        return rate * len(cores())

    def start_to_finish(self, *command: str | Path) -> float:
        seconds = seconds_of(run, [*command, Path(tempfile.mkdtemp(dir=self.scratch), "out")])
        note(f"{command[0]} {command[1]}: {seconds:.2f} s")
        return seconds

    def _corpus(self, name: str) -> tuple[Path, Path, int]:
        """Folders of ten documents and of all, and the tokens that the second has more."""
        articles = texts.articles(self.data, "ru" if name == "ru" else "en", self.scale)
        chosen = texts.tweets(articles) if name == "tweets" else articles
        small = texts.write_corpus(chosen[:10], self.scratch / f"{name}-ten")
        return small, texts.write_corpus(chosen[10:], self.scratch / name), texts.count_tokens(chosen[20:])

    def _load_peer(self, name: str, lang: str) -> tuple[peers.Peer, Iterator[str]]:
        """The peer, warmed up, and the articles that it has not seen."""
        articles, peer = iter(texts.articles(self.data, lang, self.scale)), peers.load_peer(name, self.data)
        peer.tag([LabelledDocument("", next(articles), ())])
        return peer, articles


def _rates(measured: Measurements, corpus: str, measure_other: Callable[[], float]) -> Row:
    ours, other = measured.in_turns(lambda: measured.rate(corpus), measure_other)
    return Row(f"{ours:,.0f} tokens/s", f"{other:,.0f} tokens/s", ours / other)


def _against_peer(measured: Measurements, name: str, lang: str) -> Row:
    return _rates(measured, lang, lambda: measured.peer_rate(name, lang))


def _against_copying(measured: Measurements) -> Row:
    ours, copying = measured.in_turns(lambda: measured.seconds("en"), lambda: measured.seconds("en", "copy"))
    return Row(f"{ours:.2f} s", f"{copying:.2f} s", ours / copying)


def _training(measured: Measurements) -> Row:
    ours, theirs = training.race(measured.data, measured.scale)
    return Row(str(ours), str(theirs), theirs.seconds / ours.seconds if ours.f1 >= theirs.f1 else nan)


def _ten_documents(measured: Measurements, *launcher: str) -> Row:
    english, russian = (texts.articles(measured.data, lang, measured.scale)[:5] for lang in ("en", "ru"))
    source = texts.write_corpus(
        english + russian, Path(tempfile.mkdtemp(dir=measured.scratch), "ten"), "jsonl"
    )
    ours, bare = measured.in_turns(
        lambda: measured.start_to_finish(*launcher, "--input", source, "--output"),
        lambda: measured.start_to_finish("spark-submit", "benchmarks/bare_job.py"),
    )
    return Row(f"{ours:.1f} s", f"{bare:.1f} s", ours / bare)


ROWS: dict[str, tuple[str, Callable[[Measurements], Row]]] = {
    "crfsuite": ("English, against CRFsuite", lambda m: _against_peer(m, "CRFsuite", "en")),
    "spacy": (
        "English, against spaCy `en_core_web_sm`, NER only",
        lambda m: _against_peer(m, "spaCy sm", "en"),
    ),
    "slovnet": ("Russian, against Slovnet", lambda m: _against_peer(m, "Slovnet", "ru")),
    "copy": ("Time, against a `mapInArrow` job that copies the text", _against_copying),
    "cores": ("Every core, against one", lambda m: _rates(m, "en", lambda: m.rate("en", one_core=True))),
    "tweets": ("140-character texts, against articles", lambda m: _rates(m, "tweets", lambda: m.rate("en"))),
    "training": ("Training to the same F1 on CoNLL-2003, against CRFsuite", _training),
    "start": (
        "Ten documents by `submit.sh`, start to finish, against a bare Spark job",
        lambda m: _ten_documents(m, "./submit.sh", "tag_corpus"),
    ),
    "submit": (
        "Ten documents by `spark-submit`, likewise",
        lambda m: _ten_documents(m, "spark-submit", "jobs/tag_corpus.py"),
    ),
}


def _rows(measured: Measurements, keys: list[str]) -> Iterator[list[str]]:
    for key in keys:
        title, measure = ROWS[key]
        ours, other, ratio = measure(measured)
        yield [title, ours, other, "none" if isnan(ratio) else f"{ratio:.{0 if ratio >= 10 else 2}f}×"]


def _print_estimate(measured: Measurements, lang: str) -> None:
    size = sum(len(text.encode()) for text in texts.articles(measured.data, lang, measured.scale))
    hours = TERABYTE / size * median(measured.job_seconds[lang]) * len(cores()) / 3600
    print(
        f"Estimate, {lang}: a terabyte of UTF-8 text takes {hours:.1f} core-hours, "
        f"or {hours / NIGHT_HOURS:.1f} cores for {NIGHT_HOURS} hours."
    )


@click.command(epilog="Example: python -m benchmarks.speed --data corpora/ --only crfsuite --only copy")
@data_option
@scale_option
@click.option("--only", multiple=True, type=click.Choice(list(ROWS)), help="Measure this row. Repeatable.")
@click.option(
    "--repeats", type=click.IntRange(1, 9), default=3, show_default=True, help="Runs of each figure."
)
def main(data: Path, scale: float, only: tuple[str, ...], repeats: int) -> None:
    """Print a Markdown table of our speed against the peers'. Run it on an idle machine."""
    keys = [key for key in ROWS if key in only or not only]
    print_machine("pyspark", "numba", "python-crfsuite", "spacy", "slovnet")
    run([sys.executable, "-m", "ner_core.spark.warmup"])
    with tempfile.TemporaryDirectory() as scratch:
        measured = Measurements(data, Path(scratch), scale, repeats)
        print_table(["", "ner-core", "The other", "Ratio"], _rows(measured, keys))
        for key, lang in (("crfsuite", "en"), ("slovnet", "ru")):
            if key in keys:
                _print_estimate(measured, lang)


if __name__ == "__main__":
    main()
