"""One long run of tag_corpus on text whose vocabulary never stops growing, with its memory sampled."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.common import ROOT, note, print_machine, print_table

WORKER_LIMIT_MB = 600
FLAT = 1.1  # the most that a worker's peak may grow from the first half of the run to the second
PARTS = 6
ROW_GROUP_BYTES = 16 * 2**20
WORD_LETTERS = 8
# The first capital and small letter, and how many follow that differ in the last byte alone.
ALPHABETS = {"en": ("A", "a", 26), "ru": ("А", "а", 16)}
# The examples are thick with names; this thins them to about the rate of real news.
PLAIN = {
    "en": "Further details are expected later, although officials declined to describe the problems. ",
    "ru": "Подробности обещают сообщить позднее, когда закончатся необходимые согласования. ",
}
PLAIN_REPEATS = 4
KINDS = {b"pyspark.worker": "Python worker", b"SparkSubmit": "JVM", b"tag_corpus": "Python driver"}


def write_corpus(folder: Path, size: int) -> int:
    """The example news over and over, with a new name and a new word to each item. Returns their number."""
    news = [json.loads(line) for line in (ROOT / "examples/news.jsonl").read_text("utf-8").splitlines()]
    random, words = np.random.default_rng(0), 0
    folder.mkdir()
    for number in range(max(2, size // ROW_GROUP_BYTES // len(ALPHABETS))):
        # Both languages in each file: Spark reads files in order of size, and Russian takes more memory.
        groups = []
        for lang in ALPHABETS:
            items = [item["text"] for item in news if item["id"].startswith(lang)]
            groups.append(_with_new_words(items, lang, random))
            words += 2 * len(groups[-1]) * len(items)
        table = pa.table({"text": pa.chunked_array(groups)})
        pq.write_table(table, folder / f"{number:05}.parquet", compression="zstd")
    return words


def _with_new_words(items: list[str], lang: str, random: np.random.Generator) -> pa.Array:
    capital, small, letters = ALPHABETS[lang]
    word, width = (small * WORD_LETTERS).encode(), len(small.encode())
    name = (capital + small * (WORD_LETTERS - 1)).encode()
    pieces = []
    for item in items:
        pieces += [f"{item} ".encode() + name + b". ", (PLAIN[lang] * PLAIN_REPEATS).encode() + word + b". "]
    starts = np.cumsum([len(piece) for piece in pieces]) - len(word) - len(b". ")
    varied = (starts[:, None] + np.arange(width - 1, len(word), width)).ravel()
    template = np.frombuffer(b"".join(pieces), np.uint8)
    rows = np.tile(template, (ROW_GROUP_BYTES // len(template), 1))
    rows[:, varied] += random.integers(letters, size=(len(rows), len(varied)), dtype=np.uint8)
    offsets = np.arange(len(rows) + 1, dtype=np.int32) * len(template)
    return pa.Array.from_buffers(pa.string(), len(rows), [None, pa.py_buffer(offsets), pa.py_buffer(rows)])


def _family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from _family(int(child))


def _resident_mb(root: int) -> dict[str, int]:
    """The largest process of each kind, mapped files and shared libraries included."""
    largest = dict.fromkeys(KINDS.values(), 0)
    for pid in _family(root):
        with suppress(OSError, IndexError, StopIteration):  # it may have just ended
            command = Path(f"/proc/{pid}/cmdline").read_bytes()
            kind = next(kind for mark, kind in KINDS.items() if mark in command)
            kilobytes = Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]
            largest[kind] = max(largest[kind], int(kilobytes) // 1024)
    return largest


@click.command(epilog="Example: python -m benchmarks.soak --gigabytes 0.5")
@click.option("--gigabytes", type=click.FloatRange(0.1), default=5.0, show_default=True, help="Of text.")
def main(gigabytes: float) -> None:
    """Print the peak memory in each part of the run. Fails unless the workers' is flat and in bounds."""
    print_machine("pyspark", "numba")
    subprocess.run([sys.executable, "-m", "ner_core.spark.warmup"], check=True)  # the compiler is not soaked
    with tempfile.TemporaryDirectory() as scratch:
        corpus, output = Path(scratch, "corpus"), Path(scratch, "names")
        words = write_corpus(corpus, int(gigabytes * 2**30))
        note(f"wrote {gigabytes:g} GB of text with {words:,} made-up words")
        job = [sys.executable, str(ROOT / "jobs/tag_corpus.py"), f"--input={corpus}", f"--output={output}"]
        samples = []
        with subprocess.Popen(job, stdout=sys.stderr) as driver:
            while driver.poll() is None:
                samples.append(_resident_mb(driver.pid))
                time.sleep(0.2)
    if driver.returncode:
        raise click.ClickException("The job failed.")
    busy = [sample for sample in samples if sample["Python worker"]]
    parts = {kind: np.array_split([sample[kind] for sample in busy], PARTS) for kind in KINDS.values()}
    peaks = {kind: [int(part.max()) for part in parts[kind]] for kind in parts}
    header = ["Peak MB in each sixth of the run", *(str(n + 1) for n in range(PARTS))]
    print_table(header, ([kind, *map(str, values)] for kind, values in peaks.items()))
    early, late = max(peaks["Python worker"][: PARTS // 2]), max(peaks["Python worker"][PARTS // 2 :])
    if late > FLAT * early or max(early, late) > WORKER_LIMIT_MB:
        raise click.ClickException(f"A worker's peak was {early} MB in the first half, then {late} MB.")


if __name__ == "__main__":
    main()
