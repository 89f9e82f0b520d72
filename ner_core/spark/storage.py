"""From a path or a glob, on any file system, to the files that it names."""

import atexit
import fnmatch
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from ner_core.errors import UsageError
from ner_core.spark.hadoop import HadoopPlace
from ner_core.spark.places import Entry, LocalPlace, Place

# Hadoop's default local file system litters .crc files, and fails on a colon in a file's name.
PLAIN_LOCAL_FILES = {
    "fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "fs.file.impl.disable.cache": "true",
}
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:(//[^/]*)?(?=/|$)")
_WILDCARD = re.compile(r"[*?\[{]")


def locate(spark: SparkSession, path: str | Path) -> Place:
    """The place that Spark would take `path` to mean."""
    path = str(path)
    if not path.strip():
        raise UsageError("A path is empty. Is a shell variable unset?")
    context: Any = spark.sparkContext
    configuration = context._jsc.hadoopConfiguration()
    scheme = _SCHEME.match(path)
    if (scheme[0] if scheme else configuration.get("fs.defaultFS")).startswith("file:"):
        return LocalPlace(os.path.abspath(os.path.expanduser(path[scheme.end() if scheme else 0 :])))
    hadoop_path = context._jvm.org.apache.hadoop.fs.Path(path)
    files = hadoop_path.getFileSystem(configuration)
    uri = files.makeQualified(hadoop_path).toUri()
    authority = f"{uri.getScheme()}://{uri.getAuthority() or ''}"
    return HadoopPlace(authority, uri.getPath() or "/", files, context._jvm)


def has_scheme(path: str | Path) -> bool:
    return bool(_SCHEME.match(str(path)))


def local_copy(spark: SparkSession, path: str | Path) -> str:
    """A model or the like as a file on the driver. A path with no scheme is there already."""
    if not has_scheme(path):
        return str(path)
    place = locate(spark, path)
    if not isinstance(place, HadoopPlace):
        return place.path
    if not place.exists():
        raise UsageError(f"{place} does not exist.")
    copy = LocalPlace(tempfile.mkdtemp(prefix="ner-core-")) / place.name
    atexit.register(copy.parent.delete)
    place.files.copyToLocalFile(False, place.hadoop_path(), place.hadoop_path(copy.uri), True)
    return copy.path


def is_data(name: str) -> bool:
    return not name.startswith(("_", "."))


def expand(pattern: Place) -> tuple[Place, list[Entry]]:
    """The folder that a path or glob starts from, and what it names by `*`, `?`, `[a-z]`, `{a,b}`, `**`."""
    if entry := pattern.entry():
        return (pattern if entry.is_folder else pattern.parent), [entry]
    root, parts = pattern, list[str]()
    while _WILDCARD.search(root.path) and not root.exists():
        root, parts = root.parent, [root.name, *parts]
    matches = {entry.place.path: entry for entry in _match(root, parts)} if parts else {}
    return root, list(matches.values())


def _match(folder: Place, parts: list[str]) -> Iterator[Entry]:
    part, rest = parts[0], parts[1:]
    if part == "**" and rest:
        yield from _match(folder, rest)
        rest = parts
    for entry in folder.children():
        name = entry.place.name
        if name == part or (is_data(name) and any(fnmatch.fnmatchcase(name, p) for p in _choices(part))):
            yield from _match(entry.place, rest) if rest else [entry]


def _choices(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [choice for word in braces[1].split(",") for choice in _choices(before + word + after)]


def walk(entries: list[Entry], *, hidden: bool = False) -> Iterator[Entry]:
    """Every file at or below the entries."""
    for entry in entries:
        if entry.is_folder:
            below = [child for child in entry.place.children() if hidden or is_data(child.place.name)]
            yield from walk(below, hidden=hidden)
        else:
            yield entry
