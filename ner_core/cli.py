"""The `ner-core` command, and the entry point of the scripts in jobs/."""

import pkgutil
import sys
from importlib import import_module

import click

from ner_core import __version__, commands
from ner_core.errors import NerCoreError, UsageError

EXTRA_OF_PACKAGE = {
    "pyspark": "spark",
    "pandas": "spark",
    "starlette": "web",
    "uvicorn": "web",
    "sklearn": "lexicon",
}


class _Commands(click.Group):
    """Imports only the command that was asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [m.name for m in pkgutil.iter_modules(commands.__path__) if not m.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in self.list_commands(ctx) else None


@click.group(cls=_Commands, epilog='Example: ner-core tag "Helen Carter flew to London."')
@click.version_option(__version__, prog_name="ner-core")
def group() -> None:
    """Find, type and link the names in English and Russian text."""


def main() -> None:
    _run(group, "ner-core")


def run_job(name: str) -> None:
    """Run one command on this process's arguments, and exit with its code."""
    _run(_load(name), name)


def _load(name: str) -> click.Command:
    return import_module(f"{commands.__name__}.{name}").command


def _run(command: click.Command, name: str) -> None:
    try:
        command.main(prog_name=name, help_option_names=["-h", "--help"])
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in EXTRA_OF_PACKAGE:
            raise
        extra = EXTRA_OF_PACKAGE[package]
        _exit(
            UsageError(f'This command needs {package}. Install ner-core with its extra: "ner-core[{extra}]".')
        )
    except NerCoreError as error:
        _exit(error)
    except OSError as error:
        _exit(NerCoreError(str(error)))


def _exit(error: NerCoreError) -> None:
    click.echo(f"Error: {error}", err=True)
    sys.exit(error.exit_code)
