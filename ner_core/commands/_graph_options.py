"""What build_graph and type_mentions share: the options that say where mentions come from."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from ner_core.commands._options import Command
from ner_core.errors import UsageError
from ner_core.graph.settings import SPAN_SOURCES

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from ner_core.resources import Resources


def span_options(default: str) -> Callable[[Command], Command]:
    """Add --spans, --model and --dictionary. `default` tells what the job does without --spans."""
    options = [
        click.option(
            "--spans",
            type=click.Choice(SPAN_SOURCES, case_sensitive=False),
            help=f"What finds the names; gold takes the input's column of entities.  [default: {default}]",
        ),
        click.option(
            "--model", metavar="FILE", help="The tagger's Russian model.  [default: the bundled one]"
        ),
        click.option(
            "--dictionary", metavar="DIR", help="The output of build_dictionary.  [default: build it]"
        ),
    ]

    def with_options(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return with_options


def russian_resources(spark: "SparkSession", model: str | None, kb: str) -> "Resources":
    from ner_core.resources import resolve
    from ner_core.spark.storage import local_copy
    from ner_core.tagging.model import bundled_model, read_model

    path = local_copy(spark, model or bundled_model("ru"))
    if (lang := read_model(path, verify=False).manifest.lang) != "ru":
        raise UsageError(f'{model} is a model for "{lang}", and this job reads Russian alone.')
    return resolve([path], local_copy(spark, kb))
