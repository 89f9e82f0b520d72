"""Train a tagger on labelled data."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ner_core import settings as spark_settings
from ner_core import store
from ner_core.commands._options import spark_options
from ner_core.corpora import read_labelled
from ner_core.errors import UsageError
from ner_core.schema import LANGUAGES
from ner_core.tagging.model import FORMAT, Model, write_lexicon, write_model
from ner_core.tagging.recipes import Recipe, Source, read_recipe
from ner_core.tagging.settings import ALGORITHMS, KB_FEATURES, PRESETS, Corpus, Settings

if TYPE_CHECKING:
    from ner_core.tagging.training import Epoch

EXAMPLES = """\b
Examples:
  ner-core train_model --train train.conll --dev dev.conll --lang en --output my.model
  ner-core train_model --train gold.jsonl teacher.parquet:0.2 --base bundled --lang ru --output my.model
"""


@click.command(epilog=EXAMPLES)
@click.option(
    "--train", metavar="PATH[:WEIGHT]...", multiple=True, help="Labelled files, folders or archives."
)
@click.argument("more", nargs=-1, metavar="")
@click.option("--dev", metavar="PATH", multiple=True, help="Labelled data to score and calibrate on.")
@click.option("--lang", type=click.Choice(LANGUAGES), help="The language of the texts.")
@click.option("--output", required=True, type=click.Path(path_type=Path), help="The model file to write.")
@click.option("--algorithm", type=click.Choice(ALGORITHMS), help=f"[default: {Settings.algorithm}]")
@click.option("--preset", type=click.Choice(PRESETS), help="thesis: the untyped two-state machine.")
@click.option("--epochs", type=int, help=f"[default: {Settings.epochs}]")
@click.option("--seed", type=click.IntRange(0), help=f"[default: {Settings.seed}]")
@click.option("--lexicon", metavar="FILE", help='From build_lexicon, or "none".  [default: bundled]')
@click.option("--base", metavar="MODEL", help='Carry on from this model, or from the "bundled" one.')
@click.option("--kb-feature", type=click.Choice(KB_FEATURES), help="What to take from --kb.  [default: none]")
@click.option("--kb", metavar="FILE", help="The knowledge base for --kb-feature.  [default: bundled]")
@click.option(
    "--caseless",
    type=click.FloatRange(0, 2),
    help=f"The share of sentences also learned without their case.  [default: {Settings.caseless}]",
)
@click.option("--name", help="Shown in the output's version column.  [default: the file's name]")
@click.option("--recipe", metavar="NAME|FILE", help="Corpora and settings from conf/recipes or a .toml file.")
@click.option("--data", type=click.Path(path_type=Path), help="The folder that a recipe's paths start from.")
@click.option("--encoding", help="Of the labelled files.  [default: utf-8]")
@click.option("--partitions", type=click.IntRange(1), help="Train on Spark, in this many parts.")
@spark_options
def command(
    train: tuple[str, ...],
    more: tuple[str, ...],
    dev: tuple[str, ...],
    output: Path,
    recipe: str | None,
    data: Path | None,
    encoding: str | None,
    partitions: int | None,
    settings: spark_settings.Settings,
    **options: Any,
) -> None:
    """Train a tagger on labelled data, with any entity types. Needs no Java without --partitions."""
    started = time.perf_counter()
    plan = read_recipe(recipe, data) if recipe else Recipe({}, [], [], None)
    sources = [*plan.sources, *map(_source, train + more)]
    chosen: dict[str, Any] = (
        {"name": output.stem}
        | plan.settings
        | {key: value for key, value in options.items() if value is not None}
    )
    if not sources or "lang" not in chosen:
        raise UsageError(
            "Give the labelled data with --train and its language with --lang, or give --recipe."
        )
    if "kb" in chosen and "kb_feature" not in chosen and chosen["kb"] != "none":
        chosen["kb_feature"] = "flag" if chosen.get("preset") == "thesis" else "names"
    if "base" in chosen and chosen.keys() & {"lexicon", "kb_feature"}:
        raise UsageError("A model that carries on keeps the lexicon and the names of --base. Give no others.")
    store.check_replaceable(output, FORMAT)
    held_out = [document for path in dev or plan.dev for document in read_labelled(path, encoding=encoding)]
    corpora = [Corpus(read_labelled(source.path, encoding=encoding), **source.options) for source in sources]

    with ExitStack() as stack:
        if plan.new_lexicon and "lexicon" not in chosen:
            from ner_core.commands.build_lexicon import lexicon_from

            chosen["lexicon"] = Path(stack.enter_context(tempfile.TemporaryDirectory()), "lexicon")
            write_lexicon(chosen["lexicon"], lexicon_from(*plan.new_lexicon))
        if partitions:
            from ner_core.spark.session import start
            from ner_core.spark.training import train_on_spark

            spark, paths = stack.enter_context(start("train_model", settings)), [s.path for s in sources]
            model = train_on_spark(
                spark, corpora, Settings(**chosen), partitions, paths=paths, dev=held_out, on_epoch=_report
            )
        else:
            from ner_core.tagging.training import train as train_here

            model = train_here(corpora, Settings(**chosen), dev=held_out, on_epoch=_report)
    write_model(output, model)
    click.echo(_summary(output, model, time.perf_counter() - started))


def _source(argument: str) -> Source:
    path, _, weight = argument.rpartition(":")
    if path and not Path(argument).exists() and weight.lstrip("-").replace(".", "", 1).isdecimal():
        return Source(path, {"weight": float(weight)})
    return Source(argument, {})


def _report(epoch: "Epoch") -> None:
    measures = {"spans": epoch.scores.exact, "tokens": epoch.scores.tokens}
    scores = (f"{name} P {c.precision:.3f} R {c.recall:.3f} F1 {c.f1:.3f}" for name, c in measures.items())
    click.echo(f"epoch {epoch.number:>2}   {'   '.join(scores)}   ({epoch.scored_on})")


def _summary(output: Path, model: Model, seconds: float) -> str:
    return (
        f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB; {', '.join(model.manifest.types)}) "
        f"from {model.manifest.training['documents']:,} documents in {seconds:.0f} s."
    )
