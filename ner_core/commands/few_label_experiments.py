"""The experiments of few-label typing, on any labelled Russian corpus."""

import csv
from pathlib import Path

import click

from ner_core.errors import UsageError

EXAMPLE = """\b
Example:
  ner-core few_label_experiments --labelled examples/few-labels/news.jsonl \\
      --draws 1 --output curves.csv"""


@click.command(epilog=EXAMPLE)
@click.option("--labelled", metavar="PATH", multiple=True, required=True, help="A corpus. May be repeated.")
@click.option(
    "--unlabelled", metavar="PATH", help="More text, read as by tag_corpus, for the third experiment."
)
@click.option("--encoding", metavar="NAME", default="utf-8", show_default=True, help="Such as windows-1251.")
@click.option("--draws", metavar="N", type=click.IntRange(1), default=5, show_default=True, help="Of seeds.")
@click.option("--spans", type=click.Choice(["gold", "dictionary"]), default="gold", show_default=True)
@click.option("--seeds-by", type=click.Choice(["document", "mention"]), default="document", show_default=True)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new CSV file, for precision, recall and F1 of each type.",
)
def command(
    labelled: tuple[str, ...],
    unlabelled: str | None,
    encoding: str,
    draws: int,
    spans: str,
    seeds_by: str,
    output: Path | None,
) -> None:
    """Measure typing against the share of seeds, the number of clusters and the amount of unlabelled text."""
    from ner_core.corpora import read_labelled
    from ner_core.graph.experiments import MACRO, Grid, Result, run_experiments

    if output and (output.exists() or not output.parent.is_dir()):
        raise UsageError(
            f"{output} {'exists, and is kept' if output.exists() else 'has no folder'}. Name another."
        )
    documents = [document for path in labelled for document in read_labelled(path, encoding=encoding)]
    texts = _read_texts(unlabelled, encoding) if unlabelled else []
    results = run_experiments(documents, texts, Grid(draws, spans=spans, seeds_by=seeds_by))
    for number, row in enumerate(results):
        if output:  # row by row, so that a run cut short keeps what it measured
            cells = row._replace(type=_as_text(row.type))
            with output.open("a" if number else "x", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([cells] if number else [Result._fields, cells])
        if row.type == MACRO:
            point = f"{row.spans} spans, {row.share:3.0%} by {row.seeds_by}, {row.tokens:,} tokens"
            method = f"{row.method}, K = {row.clusters}" if row.clusters else row.method
            click.echo(f"{row.experiment:10}{point}: macro F1 {row.f1:.3f} ± {row.f1_sd:.3f}  {method}")


def _read_texts(path: str, encoding: str) -> list[str]:
    from ner_core.spark import session
    from ner_core.spark.graph.steps import collect_texts
    from ner_core.spark.sources import Source, read_documents

    with session.start("few_label_experiments") as spark:
        return collect_texts(read_documents(spark, Source(path, encoding=encoding)))


def _as_text(cell: str) -> str:
    """A spreadsheet would run a type's name that looks like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
