"""What the benchmarks share: options, running and timing, and Markdown output."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import click
import platformdirs

ROOT = Path(__file__).resolve().parent.parent
CACHE = platformdirs.user_cache_path("ner-core-benchmarks")  # peers' models and predictions
CONLL_TRAIN, CONLL_DEV = "en/conll2003/eng.train", "en/conll2003/eng.testa"

data_option = click.option(
    "--data",
    envvar="NER_CORE_DATA",
    required=True,
    show_envvar=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder of public corpora.",
)

scale_option = click.option(
    "--scale",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    help="The share of the corpora to use. Figures below 1 only show that the benchmark runs.",
)


def run(command: Sequence[str | Path], *, on_cores: Sequence[int] | None = None) -> str:
    """What a program prints. This environment's own programs, such as spark-submit, come first."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "NER_CORE_VENV": sys.prefix, "SPARK_LOCAL_IP": "127.0.0.1"}
    pinned = ["taskset", "--cpu-list", ",".join(map(str, on_cores))] if on_cores else []
    done = subprocess.run([*pinned, *command], cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def seconds_of(action: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def print_machine(*packages: str) -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.partition(":")[2].strip() for line in lines if "model name" in line), platform.machine())
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    print(f"{len(cores())} cores of {cpu}; Python {platform.python_version()}, {versions}.\n", flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print each row as soon as it is measured, so that a run cut short still shows something."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print(flush=True)


def note(message: str) -> None:
    """Progress and raw timings go to stderr, so that stdout is the Markdown alone."""
    print(f"  {message}", file=sys.stderr, flush=True)
