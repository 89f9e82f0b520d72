"""Run tag_corpus, and read what it wrote."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
from click.testing import CliRunner

from ner_core.commands.tag_corpus import command

ROOT = Path(__file__).parents[2]
NEWS = ROOT / "examples" / "news.jsonl"
DOCUMENTS = [json.loads(line) for line in NEWS.read_text(encoding="utf-8").splitlines()]
SUBMIT_ENVIRONMENT = os.environ | {"NER_CORE_VENV": sys.prefix}


def tag(input, output, *options):
    """In this process, on the session that is running. Returns what the job printed."""
    arguments = map(str, ["--input", input, "--output", output, *options])
    return CliRunner().invoke(command, list(arguments), catch_exceptions=False, standalone_mode=False).output


def submit(*arguments, root=ROOT, **options):
    options = {"env": SUBMIT_ENVIRONMENT, "capture_output": True, "text": True, "timeout": 900} | options
    return subprocess.run([root / "submit.sh", *map(str, arguments)], **options)


def read(folder):
    return sorted(pq.read_table(folder).to_pylist(), key=lambda row: (row["doc_id"], str(row.get("date"))))


def record(folder):
    return json.loads((folder / "_run.json").read_text(encoding="utf-8"))


def write_lines(path, documents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(document) + "\n" for document in documents))
    return path


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
