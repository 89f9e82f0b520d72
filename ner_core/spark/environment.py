"""This Python environment as an archive, for executors that have nothing but an interpreter."""

import hashlib
import io
import os
import re
import shlex
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Iterable
from importlib import metadata
from importlib.util import cache_from_source
from pathlib import Path

import platformdirs

FOLDER = "environment"  # where Spark unpacks it, in each executor's working folder
PYTHON = f"./{FOLDER}/python"
_PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"
_LAUNCHER = """#!/bin/sh
PYTHONPATH="$(cd "$(dirname "$0")" && pwd)${{PYTHONPATH:+:$PYTHONPATH}}"
export PYTHONPATH
for python in {same} python{version} python3; do
    if "$python" -ISc 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "{version}")' 2>/dev/null; then
        exec "$python" -s "$@"
    fi
done
echo "ner-core needs Python {version} on $(hostname), as on the machine that submitted the job." >&2
exit 1
"""


def packed() -> Path:
    """The archive, made once for each set of versions. The package itself travels with the job."""
    needed = tomllib.loads(_PYPROJECT.read_text(encoding="utf-8"))["project"]["dependencies"]
    packages = _with_requirements([*needed, "pandas"])  # pyspark comes with the cluster
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    launcher = _LAUNCHER.format(same=shlex.quote(os.path.realpath(sys.executable)), version=version).encode()
    versions = sorted((name, package.version) for name, package in packages.items())
    key = hashlib.sha256(launcher + ascii(versions).encode()).hexdigest()[:16]
    path = platformdirs.user_cache_path("ner-core", ensure_exists=True) / f"environment-{key}.tar.gz"
    if not path.exists():
        print(f"Packing the environment for the executors, once: {path}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=path.parent) as aside:
            _write(Path(aside, path.name), packages.values(), launcher).replace(path)
    return path


def _with_requirements(requirements: Iterable[str]) -> dict[str, metadata.Distribution]:
    found, waiting = {}, list(requirements)
    while waiting:
        name = re.sub(r"[_.]", "-", re.split(r"[^\w.-]", waiting.pop())[0].lower())
        # One that is not installed is required only on another platform.
        if name not in found and (package := next(iter(metadata.distributions(name=name)), None)):
            found[name] = package
            waiting += [line for line in package.requires or () if "extra ==" not in line]
    return found


def _write(path: Path, packages: Iterable[metadata.Distribution], launcher: bytes) -> Path:
    with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as archive:
        entry = tarfile.TarInfo("python")
        entry.size, entry.mode = len(launcher), 0o755
        archive.addfile(entry, io.BytesIO(launcher))
        for package in packages:
            for name in _files_of(package):
                archive.add(str(package.locate_file(name)), name)
    return path


def _files_of(package: metadata.Distribution) -> list[str]:
    """With whatever bytecode there is, so that executors need not compile it."""
    names = {str(file) for file in package.files or () if not {"..", "tests"} & set(file.parts)}
    names |= {cache_from_source(name) for name in names if name.endswith(".py")}
    return sorted(name for name in names if os.path.isfile(str(package.locate_file(name))))
