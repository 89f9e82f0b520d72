"""Options that several jobs share."""

import functools
import os
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from importlib import import_module
from typing import Any

import click

from ner_core import commands, settings
from ner_core.errors import UsageError
from ner_core.source import FORMATS, Source
from ner_core.spark.startup import prefer_installed_pyspark

Command = Callable[..., None]

output_option = click.option(
    "--output", metavar="DIR", required=True, help="The folder of the Parquet table."
)
kb_option = click.option(
    "--kb", metavar="FILE|none", default="bundled", help="The knowledge base.  [default: the bundled one]"
)
min_score_option = click.option(
    "--min-score",
    metavar="P",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="Leave out less probable names.",
)
tokens_option = click.option("--tokens", is_flag=True, help="Also write each token, with its IOB tag.")
max_bad_share_option = click.option(
    "--max-bad-share",
    metavar="SHARE",
    type=click.FloatRange(0, 1),
    default=0.05,
    show_default=True,
    help="Publish nothing if more of the rows are bad.",
)


def spark_options(command: Command) -> Command:
    """Add --settings, --master and --conf; the command gets `settings`."""

    @click.option(
        "--settings",
        "loaded",
        metavar="NAME|FILE",
        multiple=True,
        is_eager=True,
        envvar="NER_CORE_SETTINGS",
        type=click.Path(),
        callback=_apply_settings,
        help="Settings to lay over conf/local.toml: cluster, nightly or a .toml file. May be repeated.",
    )
    @click.option("--master", metavar="URL", help="Spark's master.  [default: every core of this machine]")
    @click.option("--conf", metavar="KEY=VALUE", multiple=True, help="A Spark property. May be repeated.")
    @functools.wraps(command)
    def with_settings(
        loaded: settings.Settings, master: str | None, conf: tuple[str, ...], **options: Any
    ) -> None:
        overrides = parse_properties(conf) | ({"spark.master": master} if master else {})
        command(settings=replace(loaded, overrides=overrides), **options)

    return with_settings


def input_options(command: Command) -> Command:
    """Add the options that describe a corpus; the command gets `source`."""

    @click.option(
        "--input",
        "path",
        metavar="PATH",
        required=True,
        help="A file, a folder, a quoted glob, or table:NAME.",
    )
    @click.option("--id-col", metavar="COL", help="The column of ids.  [default: id, if there is one]")
    @click.option("--text-col", metavar="COL", default="text", show_default=True, help="The column of texts.")
    @click.option(
        "--keep",
        metavar="COLS",
        multiple=True,
        help="Columns to copy, such as text,url,date:published (a renaming).",
    )
    @click.option(
        "--format", type=click.Choice(list(FORMATS)), help="For files whose extension does not say."
    )
    @click.option(
        "--encoding", metavar="NAME", default="utf-8", show_default=True, help="Such as windows-1251."
    )
    @click.option("--lines", is_flag=True, help="Take each line of a text file as a document.")
    @click.option("--where", metavar="SQL", help="The rows of a catalog table to read.")
    @functools.wraps(command)
    def with_source(**options: Any) -> None:
        options["keep"] = tuple(
            name for names in options["keep"] for name in names.split(",") if name.strip()
        )
        source = Source(**{field.name: options.pop(field.name) for field in fields(Source)})
        command(source=source, **options)

    return with_source


def job_names() -> list[str]:
    return [job.name for job in pkgutil.iter_modules(commands.__path__) if not job.name.startswith("_")]


def load_settings(names: Sequence[str]) -> settings.Settings:
    return settings.load(names, {job: functools.partial(_job_options, job) for job in job_names()})


def parse_properties(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise UsageError(f'--conf "{pair}" is not KEY=VALUE.')
    return dict(pair.split("=", 1) for pair in pairs)


def _apply_settings(context: click.Context, _: click.Parameter, names: tuple[str, ...]) -> settings.Settings:
    """The first thing that a Spark job does."""
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # under spark-submit
        prefer_installed_pyspark()
        from ner_core.spark.console import restore_stderr

        restore_stderr()
    loaded = load_settings(names)
    options = _options_of(context.command)
    context.default_map = {
        str(options[key].name): [value] if options[key].multiple and not isinstance(value, list) else value
        for key, value in loaded.jobs.get(context.info_name or "", {}).items()
    }
    return loaded


def _job_options(job: str) -> dict[str, click.Parameter]:
    return _options_of(import_module(f"{commands.__name__}.{job}").command)


def _options_of(command: click.Command) -> dict[str, click.Parameter]:
    """Each option under the name that a settings file gives it: --max-bad-share is max_bad_share."""
    options = {max(option.opts, key=len).lstrip("-").replace("-", "_"): option for option in command.params}
    return {key: option for key, option in options.items() if key != "settings"}
