"""Linking: its accuracy, its cost, and a knowledge base of 20 million aliases.

python -m benchmarks.linking accuracy|cost|large
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.common import (
    CACHE,
    data_option,
    note,
    print_machine,
    print_table,
    run,
    scale_option,
    seconds_of,
)
from benchmarks.texts import articles, count_tokens
from ner_core import Tagger
from ner_core.corpora import read_labelled
from ner_core.corpora.scoring import Counts, score

ALIASES = 20_000_000
ALIASES_AN_ENTITY = 4
PARTS = 20
TIMED_SLICES = 20


@click.group(help=__doc__)
def main() -> None:
    print_machine("numba", "pyspark")


@main.command()
@data_option
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--dictionary", type=click.Path(path_type=Path), default=CACHE / "link-but-aida.kb")
def accuracy(data: Path, split: str, dictionary: Path) -> None:
    """Precision and recall of links. The dictionary is built from link/ without AIDA, unless it exists."""
    link = data / "link"
    if not dictionary.exists():
        tables = ("redirects-en", "table-links-en", "wikidata-names")
        sources = [f"--documents={link}/wikipedia-{lang}.jsonl.gz" for lang in ("en", "ru")]
        sources += [f"--aliases={link}/{name}.parquet" for name in tables]
        run(["ner-core", "build_kb", *sources, f"--titles={link}/titles.parquet", f"--output={dictionary}"])
    aida, nerel = link / f"aida.{split}.jsonl.gz", data / f"ru/nerel.{split}.jsonl.gz"
    cases: list[tuple[str, Path, str | Path, str]] = [
        ("AIDA", aida, dictionary, "dictionary"),
        ("AIDA", aida, "bundled", "starter"),
        ("NEREL", nerel, "bundled", "starter"),
    ]

    def rows() -> Iterator[list[str]]:
        for corpus, path, kb, kb_name in cases:
            gold = list(read_labelled(path))
            taggers = [Tagger(kb=kb, ranker=ranker) for ranker in ("trained", "prior")]
            for spans, method in ("gold", Tagger.link_labelled), ("found", Tagger.tag_labelled):
                figures = (_percentages(score(gold, method(tagger, gold)).links) for tagger in taggers)
                yield [f"{corpus} {split}", kb_name, spans, *figures]

    print_table(["Corpus", "Knowledge base", "Spans", "Ranker P / R", "Most frequent P / R"], rows())


@main.command()
@data_option
@scale_option
def cost(data: Path, scale: float) -> None:
    """CPU time of tagging with the starter knowledge base and with none."""
    _print_costs(data, scale, {"starter": "bundled"})


@main.command()
@data_option
@scale_option
def large(data: Path, scale: float) -> None:
    """Build a generated knowledge base beside the real tables, then time opening it and tagging with it."""
    with tempfile.TemporaryDirectory() as folder:
        table, kb = Path(folder, "aliases"), Path(folder, "large.kb")
        _generate(table, int(ALIASES * scale))
        # Generated names alone would never be met in text, and a miss is cheaper than a link.
        real = (f"--aliases={data}/link/{name}.parquet" for name in ("table-links-en", "wikidata-names"))
        began = time.perf_counter()
        note(run(["ner-core", "build_kb", f"--aliases={table}", *real, f"--output={kb}"]).strip())
        building = time.perf_counter() - began
        Tagger().tag("Kernels load once, in Paris.")
        opening = min(seconds_of(lambda: Tagger(kb=kb).tag("It is open in Paris.")) for _ in range(3))
        row = [
            f"{int(ALIASES * scale):,}",
            f"{kb.stat().st_size / 1e6:,.0f}",
            f"{building:.0f}",
            f"{opening:.2f}",
        ]
        print_table(["Generated aliases", "MB", "Build, s", "Check, open and tag a line, s"], [row])
        _print_costs(data, scale / 4, {"starter": "bundled", "large": kb})


def _generate(folder: Path, count: int) -> None:
    """Two random words an alias. One alias in ten is also another entity's."""
    folder.mkdir()
    random, size = np.random.default_rng(0), count // PARTS
    for part in range(PARTS):
        letters = random.integers(ord("a"), ord("z") + 1, (size, 15), np.uint8)
        letters[:, [0, 7]] -= ord("a") - ord("A")
        letters[:, 6] = ord(" ")
        letters[: size // 10] = letters[size - size // 10 :]
        numbers = pa.array((part * size + np.arange(size)) // ALIASES_AN_ENTITY).cast(pa.string())
        columns = {
            "alias": pa.array(letters.view("S15").ravel()).cast(pa.string()),
            "entity_id": pc.binary_join_element_wise("G", numbers, ""),
            "count": random.zipf(2.0, size),
        }
        pq.write_table(pa.table(columns), folder / f"part-{part}.parquet")


def _print_costs(data: Path, scale: float, kbs: dict[str, str | Path]) -> None:
    def rows() -> Iterator[list[str]]:
        for lang in "en", "ru":
            texts = articles(data, lang, scale)
            taggers = [Tagger(kb=kb) for kb in ("none", *kbs.values())]
            for tagger in taggers:
                tagger.tag_batch(pa.array(texts[:2]))
            seconds = np.zeros(len(taggers))
            # In turns, so that whatever else the machine does falls on all alike.
            for part in np.array_split(np.arange(len(texts)), TIMED_SLICES):
                batch = pa.array([texts[at] for at in part], pa.string())
                for at, tagger in enumerate(taggers):
                    began = time.process_time()
                    tagger.tag_batch(batch)
                    seconds[at] += time.process_time() - began
            plain, *linked = seconds * 1e9 / count_tokens(texts)
            yield [lang, f"{plain:.0f}", *(f"{each:.0f} (+{each / plain - 1:.0%})" for each in linked)]

    print_table(["Language", "No knowledge base, ns a token", *kbs], rows())


def _percentages(links: Counts) -> str:
    return f"{100 * links.precision:.1f} / {100 * links.recall:.1f}"


if __name__ == "__main__":
    main()
