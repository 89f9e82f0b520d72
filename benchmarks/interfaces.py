"""Time everything else that users call, on small and large inputs in both languages."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import click
import pyarrow as pa

from benchmarks import texts
from benchmarks.common import (
    CONLL_DEV,
    CONLL_TRAIN,
    data_option,
    print_machine,
    print_table,
    run,
    scale_option,
    seconds_of,
)
from benchmarks.spark_timing import time_job
from ner_core.schema import LANGUAGES

NER_CORE = [sys.executable, "-c", "from ner_core.cli import main; main()"]
SENTENCES = {"en": "Helen Carter flew to London.", "ru": "Анна Смирнова прилетела в Москву."}
REQUESTS = 100
REQUEST_BYTES = 5000
BATCH_BYTES = 2 * 2**20  # as Spark hands them over
NEW_WORDS = 2_000_000
MEMORY_WORDS = 10_000_000
Rows = Iterator[list[str]]


class Bench(NamedTuple):
    data: Path
    scratch: Path
    scale: float

    def articles(self, lang: str, share: float = 1.0) -> list[str]:
        return texts.articles(self.data, lang, self.scale * share)

    def new_path(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch), "new")

    def corpus(self, documents: list[str], form: str = "parquet") -> Path:
        return texts.write_corpus(documents, self.new_path(), form)

    def five_kilobytes(self, lang: str) -> list[str]:
        long = (data for text in self.articles(lang) if len(data := text.encode()) >= REQUEST_BYTES)
        return [
            data[:REQUEST_BYTES].decode(errors="ignore")
            for data, _ in zip(long, range(REQUESTS), strict=False)
        ]

    def kinds(self, lang: str) -> Iterator[tuple[str, list[str]]]:
        articles = self.articles(lang, 0.5)
        yield "articles", articles
        yield "140-character texts", texts.tweets(articles)
        yield "books", texts.books(articles)
        yield "both languages in turn", texts.mixed(*(self.articles(each, 0.25) for each in LANGUAGES))
        yield "new words only", texts.new_words(lang, max(20_000, int(self.scale * NEW_WORDS)))


def _rate(tokens: int, seconds: float) -> str:
    return f"{tokens / seconds / 1e6:.1f} M tokens/s"


def _latency(seconds: list[float]) -> str:
    slow = quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]
    return f"{1000 * median(seconds):.1f} ms (95% under {1000 * slow:.1f})"


def _in_both(title: str, measure: Callable[..., str], *arguments: object) -> list[str]:
    return [title, *(measure(lang, *arguments) for lang in LANGUAGES)]


def spark_jobs(bench: Bench) -> Rows:
    def measure(lang: str, job: str, form: str, options: list[str]) -> str:
        articles = bench.articles(lang)
        timing = time_job(job, bench.corpus(articles[:10], form), bench.corpus(articles[10:], form), options)
        return _rate(texts.count_tokens(articles[20:]), timing.net)

    for form in texts.FORMATS:
        yield _in_both(
            f"`tag_corpus` from {form}", measure, "tag_corpus", form, ["--lines"] * (form == "txt")
        )
    for options in ("--tokens", "--keep text"):
        yield _in_both(f"`tag_corpus {options}`", measure, "tag_corpus", "parquet", options.split())
    yield _in_both("`annotate`, Parquet to Parquet", measure, "annotate", "parquet", [])


def python_tagger(bench: Bench) -> Rows:
    from ner_core import Tagger
    from ner_core.analysis.summary import Tally

    def warm_tagger() -> Tagger:
        tagger = Tagger()
        for sentence in SENTENCES.values():
            tagger.tag(sentence)
        return tagger

    def batch(documents: list[str]) -> str:
        return _rate(texts.count_tokens(documents), seconds_of(warm_tagger().tag_batch, pa.array(documents)))

    def single(lang: str, choose: Callable[[str], list[str]]) -> str:
        tagger = warm_tagger()
        return _latency([seconds_of(tagger.tag, text) for text in choose(lang)])

    def report(lang: str) -> str:
        tagger, tally, articles = warm_tagger(), Tally(), iter(bench.articles(lang))
        tagging = counting = 0.0
        while documents := texts.first_characters(articles, BATCH_BYTES):
            given, began = pa.array(documents), time.perf_counter()
            result = tagger.tag_batch(given)
            tagging += time.perf_counter() - began
            counting += seconds_of(tally.add, result.append_column("doc_id", result["lang"]))
        return f"{(counting + seconds_of(tally.summary)) / tagging:.1%}"

    for (kind, english), (_, russian) in zip(*map(bench.kinds, LANGUAGES), strict=True):
        yield [f"`tag_batch` on one core: {kind}", batch(english), batch(russian)]
    yield _in_both("`tag`, 140 characters", single, lambda lang: texts.tweets(bench.articles(lang)[:50]))
    yield _in_both("`tag`, 5 KB", single, bench.five_kilobytes)
    yield _in_both("Counting for the report, as a share of tagging alone", report)


def command_line(bench: Bench) -> Rows:
    def measure(lang: str) -> str:
        return f"{median(seconds_of(run, [*NER_CORE, 'tag', SENTENCES[lang]]) for _ in range(5)):.2f} s"

    yield _in_both("`ner-core tag`, start to finish", measure)


def web_api(bench: Bench) -> Rows:
    def ask(connection: HTTPConnection, text: str) -> None:
        connection.request("POST", "/api/tag", json.dumps({"text": text}))
        if b'"entities"' not in (answer := connection.getresponse().read()):
            raise click.ClickException(f"The server answered {answer[:200]!r}.")

    def measure(lang: str, port: int) -> str:
        documents, connection = bench.five_kilobytes(lang), HTTPConnection("127.0.0.1", port)
        return _latency([seconds_of(ask, connection, text) for text in documents])

    with subprocess.Popen([*NER_CORE, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            [port] = re.findall(r":(\d+)/", server.stdout.readline())
            yield _in_both("`POST /api/tag`, 5 KB", measure, int(port))
        finally:
            server.terminate()


def _whole(*arguments: str | Path) -> str:
    return f"{seconds_of(run, [*NER_CORE, *arguments]):.1f} s"


def training(bench: Bench) -> Rows:
    corpora = {
        "en": (CONLL_TRAIN, CONLL_DEV),
        "ru": ("ru/collection5.train.jsonl.gz", "ru/nerel.dev.jsonl.gz"),
    }

    def train(lang: str) -> str:
        options = ["--lang", lang, "--output", str(bench.new_path()), *["--epochs", "1"] * (bench.scale < 1)]
        return _whole("train_model", "--train", bench.data / corpora[lang][0], *options)

    yield _in_both("`train_model` (CoNLL-2003; Collection5), start to finish", train)
    yield _in_both(
        "`evaluate` (CoNLL-2003 testa; NEREL dev), start to finish",
        lambda lang: _whole("evaluate", "--gold", bench.data / corpora[lang][1]),
    )


def knowledge_base(bench: Bench) -> Rows:
    aliases = bench.data / "link/table-links-en.parquet"
    built = _whole("build_kb", "--aliases", aliases, "--output", bench.new_path())
    yield ["`build_kb` from the table of Wikipedia links, start to finish", built, ""]


def graph_jobs(bench: Bench) -> Rows:
    source = ["--input", str(bench.corpus(bench.articles("ru", 0.25)))]
    seeds = ["--seeds", str(bench.data / "ru/factrueval.dev.jsonl.gz")]
    for job, options in (("build_dictionary", []), ("build_graph", []), ("type_mentions", seeds)):
        seconds = _whole(job, *source, *options, "--output", bench.new_path())
        yield [f"`{job}` on a quarter of the raw text, start to finish", "", seconds]


def reading(bench: Bench) -> Rows:
    from ner_core.analysis import read_mentions, together, top_entities

    outputs = {lang: bench.new_path() for lang in LANGUAGES}
    for lang, output in outputs.items():
        run([*NER_CORE, "tag_corpus", "--input", bench.corpus(bench.articles(lang)), "--output", output])
    mentions = {lang: read_mentions(output) for lang, output in outputs.items()}

    def measure(lang: str, action: Callable[..., object], inputs: dict[str, object]) -> str:
        return f"{len(mentions[lang]) / seconds_of(action, inputs[lang]) / 1e6:.1f} M mentions/s"

    for action, inputs in ((read_mentions, outputs), (top_entities, mentions), (together, mentions)):
        yield _in_both(f"`{action.__name__}` in pandas", measure, action, inputs)


def memory(bench: Bench) -> Rows:
    def measure(lang: str) -> str:
        words = texts.new_words(lang, max(20_000, int(bench.scale * MEMORY_WORDS)))
        timing = time_job("tag_corpus", bench.corpus(words[:10]), bench.corpus(words), one_core=True)
        return f"{timing.worker_bytes / 1e6:.0f} MB"

    yield _in_both("Peak resident memory of one Spark worker, over 10 million distinct words", measure)


SECTIONS: dict[str, Callable[[Bench], Rows]] = {
    "python": python_tagger,
    "cli": command_line,
    "web": web_api,
    "memory": memory,
    "reading": reading,
    "training": training,
    "kb": knowledge_base,
    "graph": graph_jobs,
    "spark": spark_jobs,
}


@click.command(epilog="Example: python -m benchmarks.interfaces --data corpora/ --only python --only web")
@data_option
@scale_option
@click.option("--only", multiple=True, type=click.Choice(list(SECTIONS)), help="Time this part. Repeatable.")
def main(data: Path, scale: float, only: tuple[str, ...]) -> None:
    """Print a Markdown table of timings. Run it on an idle machine."""
    print_machine("pyspark", "numba")
    run([sys.executable, "-m", "ner_core.spark.warmup"])
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data, Path(scratch), scale)
        rows = (
            row for name, section in SECTIONS.items() if name in only or not only for row in section(bench)
        )
        print_table(["", "English", "Russian"], rows)


if __name__ == "__main__":
    main()
