"""Few-label typing at scale: the three jobs on real news, tenfold growth, and a sample against the whole."""

import json
import math
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import click
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from benchmarks.common import data_option, note, print_machine, print_table
from ner_core.corpora import read_labelled

SEED_DOCUMENTS = 50
# Put into each capitalised word inside a sentence, so that every copy of the text has names of its own.
SYLLABLES = ("", "ла", "ми", "ро", "ну", "ке", "зо", "ви", "да", "ту")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    driver_bytes: int


def write_corpus(data: Path, folder: Path, copies: float) -> Path:
    """A tenth of the news, all of it, or ten copies."""
    files = sorted((data / "ru/raw").glob("*.parquet"))
    texts = pa.concat_tables(parquet.read_table(file, columns=["text"]) for file in files)["text"]
    texts = texts[:: round(1 / copies)] if copies < 1 else texts
    folder.mkdir()
    for number, syllable in enumerate(SYLLABLES[: math.ceil(copies)]):
        renamed = pc.replace_substring_regex(texts, "([а-я,] [А-Я][а-я])([а-я]{2})", rf"\1{syllable}\2")
        table = pa.table({"id": [f"{number}-{row}" for row in range(len(texts))], "text": renamed})
        parquet.write_table(table, folder / f"{number}.parquet", row_group_size=500)
    return folder


def write_seeds(data: Path, path: Path) -> Path:
    documents = list(read_labelled(data / "ru/factrueval.dev.jsonl.gz"))[:SEED_DOCUMENTS]
    rows = ({"text": each.text, "entities": list(map(asdict, each.entities))} for each in documents)
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def run_job(job: str, **options: object) -> Cost:
    """From launch to exit. Nobody waits for Spark's workers, so their CPU time has to be watched."""
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    began, cpu, memory = time.perf_counter(), {}, 0
    driver = psutil.Popen([Path(sys.executable).with_name("ner-core"), job, *arguments], stdout=sys.stderr)
    while driver.poll() is None:
        with suppress(psutil.Error):
            memory = max(memory, driver.memory_info().rss)
            for process in (driver, *driver.children(recursive=True)):
                cpu[process.pid] = sum(process.cpu_times()[:2])
        time.sleep(0.25)
    if driver.returncode:
        raise click.ClickException(f"{job} failed")
    cost = Cost(time.perf_counter() - began, sum(cpu.values()), memory)
    note(f"{job}: {cost}")
    return cost


def three_jobs(corpus: Path, seeds: Path, spans: str) -> Iterator[tuple[str, Cost]]:
    dictionary, graph, typed = (corpus.with_suffix(f".{name}") for name in ("dictionary", "graph", "typed"))
    costs = {
        "build_dictionary": run_job("build_dictionary", input=corpus, output=dictionary),
        "build_graph": run_job("build_graph", input=corpus, output=graph, dictionary=dictionary, spans=spans),
        "type_mentions": run_job("type_mentions", input=corpus, output=typed, graph=graph, seeds=seeds),
    }
    yield from costs.items()
    seconds, cpu_seconds, memory = zip(*costs.values(), strict=True)
    yield "all three", Cost(sum(seconds), sum(cpu_seconds), max(memory))


def typed_names(output: Path) -> set[tuple[object, ...]]:
    table = parquet.read_table(output, columns=["doc_id", "entities"]).combine_chunks()
    entities, rows = pc.list_flatten(table["entities"]), pc.list_parent_indices(table["entities"])
    columns = [table["doc_id"].take(rows), *(pc.struct_field(entities, f) for f in ("start", "end", "type"))]
    return set(zip(*(column.to_pylist() for column in columns), strict=True))


def sample_rows(corpus: Path, seeds: Path) -> Iterator[list[str]]:
    whole = typed_names(corpus.with_suffix(".typed"))
    for limit in (200_000, 50_000):
        output, graph = corpus.with_suffix(".sampled"), corpus.with_suffix(".graph")
        run_job("type_mentions", input=corpus, output=output, graph=graph, seeds=seeds, max_mentions=limit)
        sampled = typed_names(output)
        yield [
            f"{limit:,}",
            f"{len(whole):,}",
            f"{2 * len(whole & sampled) / (len(whole) + len(sampled)):.2%}",
        ]


@click.command(help=__doc__)
@data_option
@click.option("--spans", type=click.Choice(["dictionary", "tagger"]), default="dictionary", show_default=True)
@click.argument("parts", nargs=-1, type=click.Choice(["sample", "tenth", "tenfold"]))
def main(data: Path, spans: str, parts: tuple[str, ...]) -> None:
    print_machine("pyspark", "scipy")
    with tempfile.TemporaryDirectory() as scratch:
        seeds = write_seeds(data, Path(scratch, "seeds.jsonl"))
        for copies in [1, *(size for part, size in (("tenth", 0.1), ("tenfold", 10)) if part in parts)]:
            corpus = write_corpus(data, Path(scratch, f"tenths-{copies * 10:.0f}"), copies)
            rows = (
                [job, f"{cost.seconds:.0f}", f"{cost.cpu_seconds:.0f}", f"{cost.driver_bytes / 1e9:.1f}"]
                for job, cost in three_jobs(corpus, seeds, spans)
            )
            print_table([f"{copies} × the text", "seconds", "CPU seconds", "Python driver, GB"], rows)
            if copies == 1 and "sample" in parts:
                print_table(
                    ["mentions solved", "names", "F1 against the whole solve"], sample_rows(corpus, seeds)
                )


if __name__ == "__main__":
    main()
