"""Get this package and its users' files to the executors, once each."""

import atexit
import functools
import hashlib
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pyspark.sql import SparkSession

from ner_core.settings import CONF
from ner_core.store import BUNDLED

PACKAGE = BUNDLED.parent
_sent: WeakKeyDictionary[object, set[str]] = WeakKeyDictionary()


class Shipped(NamedTuple):
    """A file's address, small enough for a task's closure."""

    kind: str  # "bundled", "local" or "sent"
    name: str

    def path(self) -> Path:
        """Where the file is on the executor that calls this."""
        if self.kind == "sent":
            from pyspark import SparkFiles  # a Spark Connect client may lack it

            return Path(SparkFiles.get(self.name)).absolute()
        return BUNDLED / self.name if self.kind == "bundled" else Path(self.name)


def ship(spark: SparkSession, path: str | Path) -> Shipped:
    """Make a file on the driver available to every executor, where its workers can map it."""
    path = Path(path).resolve()
    if path.parent == BUNDLED.resolve():
        return Shipped("bundled", path.name)
    if is_local(spark):
        return Shipped("local", str(path))
    # Spark knows a file by its name alone, so two models called en.model need two names.
    status = path.stat()
    name = hashlib.sha256(f"{path} {status.st_size} {status.st_mtime_ns}".encode()).hexdigest()[:20]
    if name not in _sent_by(spark):
        copy = _outbox() / name
        if not copy.exists():
            try:
                copy.hardlink_to(path)
            except OSError:
                shutil.copyfile(path, copy)
        if _is_connect(spark):
            spark.addArtifacts(str(copy), file=True)
        else:
            spark.sparkContext.addFile(str(copy))
        _sent_by(spark).add(name)
    return Shipped("sent", name)


def ship_package(spark: SparkSession) -> None:
    """Let executors import ner_core, bundled models included, whether or not they have it installed."""
    if PACKAGE.name in _sent_by(spark):
        return
    if is_local(spark):
        environment = spark.sparkContext.environment
        if PACKAGE.parent.name not in ("site-packages", "dist-packages"):  # a clone
            environment["PYTHONPATH"] = ":".join(
                filter(None, [str(PACKAGE.parent), environment.get("PYTHONPATH")])
            )
    elif _is_connect(spark):
        spark.addArtifacts(f"{_package_archive()}#{PACKAGE.name}", archive=True)
    else:
        # Unpacked, not a zip on the path: models must be real files to be mapped into memory.
        spark.sparkContext.addArchive(f"{_package_archive()}#{PACKAGE.name}")
    _sent_by(spark).add(PACKAGE.name)


@functools.cache
def code_digest() -> str:
    """A hash of the package's source and small data files."""
    digest = hashlib.sha256()
    for path in _package_files():
        if path.suffix not in (".model", ".kb"):  # those in use have digests of their own
            digest.update(path.relative_to(PACKAGE).as_posix().encode())
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _package_files() -> list[Path]:
    files = (path for path in sorted(PACKAGE.rglob("*")) if path.is_file())
    return [path for path in files if path.parent.name != "__pycache__" and CONF not in path.parents]


@functools.cache
def _package_archive() -> Path:
    path = _outbox() / f"{PACKAGE.name}.zip"
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        for file in _package_files():
            archive.write(file, file.relative_to(PACKAGE))
    return path


@functools.cache
def _outbox() -> Path:
    folder = tempfile.mkdtemp(prefix="ner-core-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _sent_by(spark: SparkSession) -> set[str]:
    return _sent.setdefault(spark if _is_connect(spark) else spark.sparkContext, set())


def _is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def is_local(spark: SparkSession) -> bool:
    return not _is_connect(spark) and str(spark.sparkContext.master).partition("[")[0] == "local"
