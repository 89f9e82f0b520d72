"""submit.sh and spark-submit, as real processes."""

import os
import shutil
import sys

import pytest
from job_runs import NEWS, ROOT, SUBMIT_ENVIRONMENT, read, submit


def test_a_run_logs_a_few_clean_lines_and_a_bad_night_has_its_own_exit_code(tmp_path):
    shutil.copy(NEWS, tmp_path / "2026-03-01.jsonl")
    nights = ["--input", "{date}.jsonl", "--date", "2026-03-01..2026-03-02", "--output", "out"]
    run = submit(
        "--driver-memory",
        "1g",
        "tag_corpus",
        *nights,
        "--master=local[1]",
        "--settings",
        "nightly",
        cwd=tmp_path,
    )
    assert run.stderr.splitlines() == [
        "2026-03-02: The input 2026-03-02.jsonl does not exist.",
        "Error: 1 of 2 nights failed: 2026-03-02.",
    ]
    assert run.returncode == 3
    assert run.stdout.startswith("2026-03-01: 10 documents") and len(run.stdout.splitlines()) == 3
    assert len(read(tmp_path / "out")) == 10
    assert sorted(path.name for path in tmp_path.iterdir()) == ["2026-03-01.jsonl", "out"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tag_corpos"], 'Did you mean "tag_corpus"?'),
        (["tag_corpus", "--settings", "nigthly"], 'Did you mean "nightly"?'),
        (["tag_corpus", "--master"], "needs a value"),
    ],
)
def test_bad_usage_exits_with_2(arguments, message):
    run = submit(*arguments)
    assert run.returncode == 2 and message in run.stderr and len(run.stderr.splitlines()) == 1


def test_help_needs_no_java(tmp_path):
    run = submit("tag_corpus", "--help", env=SUBMIT_ENVIRONMENT | {"JAVA_HOME": str(tmp_path)})
    assert run.returncode == 0 and "--max-bad-share" in run.stdout


@pytest.mark.parametrize(
    ("lacking", "message"), [("java", "Install Java 17"), ("new java", "too old"), ("python", "Python 3.11")]
)
def test_what_is_missing_is_named_in_one_line_before_anything_is_installed(tmp_path, lacking, message):
    clone, java = tmp_path / "clone", tmp_path / "jdk" / "bin" / "java"
    clone.mkdir()
    shutil.copy(ROOT / "submit.sh", clone)
    (clone / "ner_core").symlink_to(ROOT / "ner_core")
    if lacking == "new java":
        java.parent.mkdir(parents=True)
        java.touch(0o755)
        (tmp_path / "jdk" / "release").write_text('JAVA_VERSION="1.8.0_402"')
    python = shutil.which("false") if lacking == "python" else sys.executable
    environment = {"PATH": os.environ["PATH"], "JAVA_HOME": str(tmp_path / "jdk"), "PYTHON": python}
    run = submit("tag_corpus", root=clone, env=environment)
    assert run.returncode == 1 and message in run.stderr and len(run.stderr.splitlines()) == 1
    assert not (clone / ".venv").exists()
