"""Train a tagger on labelled data."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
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
LIST_OPTIONS = ("--train", "--dev")


class _Command(click.Command):
    """Takes `--dev a b`, which a shell makes of a glob, as `--dev a --dev b`. click has no such option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, list(_with_options_repeated(args)))


def _with_options_repeated(words: list[str]) -> Iterator[str]:
    option = ""
    for before, word in pairwise(["", *words]):
        if word.startswith("-"):
            option = word.partition("=")[0]
        elif option in LIST_OPTIONS and before != option:
            yield option
        yield word


@click.command(cls=_Command, epilog=EXAMPLES)
@click.option(
    "--train", metavar="PATH[:WEIGHT]...", multiple=True, help="Labelled files, folders or archives."
)
@click.option("--dev", metavar="PATH...", multiple=True, help="Labelled data to score and calibrate on.")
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
@click.option("--data", metavar="DIR", help="The folder that a recipe's paths start from.")
@click.option("--encoding", help="Of the labelled files.  [default: utf-8]")
@click.option("--partitions", type=click.IntRange(1), help="Train on Spark, in this many parts.")
@spark_options
def command(
    train: tuple[str, ...],
    dev: tuple[str, ...],
    output: Path,
    recipe: str | None,
    data: str | None,
    encoding: str | None,
    partitions: int | None,
    settings: spark_settings.Settings,
    **options: Any,
) -> None:
    """Train a tagger on labelled data, with any entity types. Needs no Java without --partitions."""
    started = time.perf_counter()
    plan = read_recipe(recipe, data) if recipe else Recipe({}, [], [], None)
    sources = [*plan.sources, *map(_source, train)]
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
    new_lexicon = None if "lexicon" in chosen else plan.new_lexicon
    _refuse_unused(chosen, builds_lexicon=bool(new_lexicon))
    store.check_replaceable(output, FORMAT)
    held_out = [document for path in dev or plan.dev for document in read_labelled(path, encoding=encoding)]
    corpora = [Corpus(read_labelled(source.path, encoding=encoding), **source.options) for source in sources]

    with ExitStack() as stack:
        if new_lexicon:
            from ner_core.commands.build_lexicon import lexicon_from

            chosen["lexicon"] = Path(stack.enter_context(tempfile.TemporaryDirectory()), "lexicon")
            write_lexicon(chosen["lexicon"], lexicon_from(*new_lexicon))
        training = Settings(**chosen)
        if partitions:
            from ner_core.spark.session import start
            from ner_core.spark.training import train_on_spark

            spark, paths = stack.enter_context(start("train_model", settings)), [s.path for s in sources]
            model = train_on_spark(
                spark,
                corpora,
                training,
                partitions,
                paths=paths,
                output=output,
                dev=held_out,
                on_epoch=_report,
            )
        else:
            from ner_core.tagging.plan import with_one_spelling
            from ner_core.tagging.training import train as train_here

            corpora, held_out = with_one_spelling(corpora, held_out, training)
            model = train_here(corpora, training, dev=held_out, on_epoch=_report)
    write_model(output, model)
    click.echo(_summary(output, model, time.perf_counter() - started))


def _refuse_unused(chosen: dict[str, Any], *, builds_lexicon: bool) -> None:
    if "base" in chosen and chosen.keys() & {"lexicon", "kb_feature"}:
        raise UsageError("A model that carries on keeps the lexicon and the names of --base. Give no others.")
    if "base" in chosen and builds_lexicon:
        raise UsageError(
            "A model that carries on keeps the lexicon of --base. Drop --base or the recipe's [new_lexicon]."
        )
    if chosen.get("preset") == "thesis" and (builds_lexicon or chosen.get("lexicon", "none") != "none"):
        raise UsageError("The thesis preset uses no lexicon. Drop the preset, or give --lexicon none.")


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
