"""Install the last commit as users do, and run it away from the checkout. Needs a package index."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
# Older pips, such as 23.2, refuse a named requirement whose address has no host.
REPOSITORY = ROOT.as_uri().replace("file://", "git+file://localhost")
MAX_WHEEL_BYTES = 90 * 10**6
INHERITED = ("PYTHONPATH", "PYSPARK_PYTHON", "SPARK_HOME", "VIRTUAL_ENV")


def run(*command, cwd=None, status=0):
    environment = {key: value for key, value in os.environ.items() if key not in INHERITED}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=1800)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, REPOSITORY)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture
def install(tmp_path):
    def install(python, requirement):
        run(python, "-m", "venv", tmp_path / "venv")
        run(tmp_path / "venv/bin/pip", "install", "--no-compile", requirement)
        shutil.copy(ROOT / "examples/news.jsonl", tmp_path)
        return tmp_path / "venv/bin/ner-core"

    yield install
    shutil.rmtree(tmp_path / "venv")  # a gigabyte each


def find_python(version):
    on_path = shutil.which(f"python{version}")
    if on_path and subprocess.run([on_path, "--version"], capture_output=True).returncode == 0:
        return on_path
    from_pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    return from_pyenv[-1] if from_pyenv else pytest.skip(f"needs python{version} on PATH")


def test_the_wheel_is_small_enough(wheel):
    assert wheel.stat().st_size < MAX_WHEEL_BYTES


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_main_job(source, version, wheel, install, tmp_path):
    place = wheel.as_uri() if source == "wheel" else REPOSITORY
    program = install(find_python(version), f"ner-core[spark] @ {place}")
    job = ["tag_corpus", "--input", "news.jsonl", "--output", "out", "--settings", "nightly"]
    run(program, *job, cwd=tmp_path)
    rows = pq.read_table(tmp_path / "out").to_pylist()
    linked = {row["lang"] for row in rows for entity in row["entities"] or () if entity["entity_id"]}
    assert linked == {"en", "ru"}
    assert "Top entities" in (tmp_path / "out/_report.html").read_text("utf-8")


def test_without_extras_it_tags_and_names_the_extra_that_is_missing(wheel, install, tmp_path):
    program = install(sys.executable, wheel)
    assert "[London LOC]" in run(program, "tag", "Helen Carter flew to London.", cwd=tmp_path)
    assert "tag_corpus" in run(program, "--help")
    job = ["tag_corpus", "--input", "news.jsonl", "--output", "out"]
    assert "ner-core[spark]" in run(program, *job, cwd=tmp_path, status=2)
    assert "ner-core[web]" in run(program, "serve", "--port", "0", status=2)
    for statement in ("import ner_core.analysis.plots", "from ner_core.analysis import read_mentions"):
        assert "ner-core[notebooks]" in run(
            program.with_name("python"), "-c", statement, cwd=tmp_path, status=1
        )
