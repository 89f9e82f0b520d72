"""Run the code blocks that the README and docs/ mark with `<!-- run -->`, a page at a time.

Words after `run` say more: `slow` keeps a block for the slow tests, and `duckdb` or `spark duckdb`
names the engines of an SQL block, which is otherwise Spark's.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from ner_core import cli

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MARK = re.compile(r"^<!-- run\b", re.MULTILINE)
BLOCK = re.compile(r"^<!-- run((?: \w+)*) -->\n```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LAUNCHER = re.compile(r"(?:ner-core |\./submit\.sh |spark-submit jobs/)(\w+)(?:\.py)?(.*)")
SHELL_SYNTAX = re.compile(r"[|&;<>$`*]")
QUOTED = re.compile(r"'[^']*'|\"[^\"$`]*\"")
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")


class Block(NamedTuple):
    words: list[str]
    language: str
    code: str


def blocks_of(page):
    text = page.read_text("utf-8")
    return [Block(words.split(), language, code) for words, language, code in BLOCK.findall(text)]


def cases():
    for page in PAGES:
        blocks = blocks_of(page)
        quick = [block for block in blocks if "slow" not in block.words]
        if quick:
            yield pytest.param(quick, id=page.stem)
        if quick != blocks:
            yield pytest.param(blocks, id=f"{page.stem}-whole", marks=pytest.mark.slow)


@pytest.fixture
def clone(tmp_path, monkeypatch, spark):
    """An empty folder with the examples, which Python, the shell and the JVM all work in."""
    for name in ("examples", "jobs", "conf"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    hadoop = spark._jvm.org.apache.hadoop.fs
    disk = hadoop.FileSystem.getLocal(spark._jsc.hadoopConfiguration())
    before = disk.getWorkingDirectory()
    disk.setWorkingDirectory(hadoop.Path(str(tmp_path)))
    yield
    disk.setWorkingDirectory(before)


def run_shell(code):
    """Our own commands run in this process, since a JVM for each would take minutes."""
    script = []
    for line in code.replace("\\\n", " ").splitlines():
        ours = LAUNCHER.fullmatch(line)
        if ours and not SHELL_SYNTAX.search(QUOTED.sub("", line).partition(" #")[0]):
            run_bash(script)
            script = []
            arguments = [ours[1], *shlex.split(ours[2], comments=True)]
            assert not cli.group.main(arguments, "ner-core", standalone_mode=False), line
        else:
            script.append(line)
    run_bash(script)


def run_bash(lines):
    subprocess.run(["bash", "-euo", "pipefail", "-c", "\n".join(lines)], check=True, timeout=600)


def run_python(code, names):
    if not code.startswith(">>>"):
        exec(code, names)
        return
    test = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test, clear_globs=False).failed
    names.update(test.globs)


def run_sql(code, rows_of):
    for statement in filter(str.strip, code.split(";\n")):
        assert rows_of(statement) or re.search(r"^CREATE", statement, re.MULTILINE), f"no rows: {statement}"


@pytest.mark.parametrize("blocks", list(cases()))
def test_the_examples_of_a_page_run(blocks, clone, spark):
    import duckdb

    names, database = {"__name__": "example", "spark": spark}, duckdb.connect()
    engines = {
        "spark": lambda statement: spark.sql(statement).collect(),
        "duckdb": lambda statement: database.execute(statement).fetchall(),
    }
    for words, language, code in blocks:
        if language == "python":
            run_python(code, names)
        elif language == "sql":
            for engine in [engines[word] for word in words if word in engines] or [engines["spark"]]:
                run_sql(code, engine)
        else:
            assert language in ("sh", "bash"), f"no way to run a {language} block"
            run_shell(code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_mark_is_on_a_block_and_every_link_leads_somewhere(page):
    text = page.read_text("utf-8")
    assert len(MARK.findall(text)) == len(blocks_of(page))
    assert [target for target in LINK.findall(text) if not (page.parent / target).exists()] == []
