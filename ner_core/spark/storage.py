"""Files and folders on whatever file system Hadoop knows.

Local paths bypass the JVM: there the operating system gives locks and renames that never fall back
to copying, and lists a folder a hundred times faster.
"""

import atexit
import fcntl
import fnmatch
import io
import os
import re
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from pyspark.sql import SparkSession

from ner_core.errors import UsageError

# Hadoop's default local file system litters .crc files, and fails on a colon in a file's name.
PLAIN_LOCAL_FILES = {
    "fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "fs.file.impl.disable.cache": "true",
}
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:(//[^/]*)?(?=/|$)")
_WILDCARD = re.compile(r"[*?\[{]")


class Entry(NamedTuple):
    place: "Place"
    is_folder: bool
    size: int
    changed_ns: int  # locally the inode's time, which `cp -p` and `rsync` cannot set back


class Place(ABC):
    """An absolute path, which need not exist."""

    def __init__(self, authority: str, path: str) -> None:
        self.authority, self.path = authority, path
        self.name = path.rpartition("/")[2]
        self.uri = authority + path

    def __truediv__(self, name: str) -> Self:
        return self._at(f"{self.path.rstrip('/')}/{name}") if name else self

    @property
    def parent(self) -> Self:
        return self._at(self.path.rpartition("/")[0] or "/")

    def holds(self, other: "Place") -> bool:
        """Whether `other` is this place or lies below it."""
        return f"{other.real().uri}/".startswith(f"{self.real().uri.rstrip('/')}/")

    def exists(self) -> bool:
        return self.entry() is not None

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()

    def real(self) -> Self:
        """The place that any symbolic links lead to."""
        return self

    def lock(self, *, wait: bool) -> AbstractContextManager[bool | None]:
        """Make this folder and lock it: True if held, False if another has it, None if there are no locks."""
        return nullcontext()

    @abstractmethod
    def _at(self, path: str) -> Self: ...

    @abstractmethod
    def entry(self) -> Entry | None: ...

    @abstractmethod
    def children(self) -> list[Entry]:
        """In name order; none if the folder is missing."""

    @abstractmethod
    def open(self) -> IO[bytes]: ...

    @abstractmethod
    def write_bytes(self, data: bytes) -> None: ...

    @abstractmethod
    def make_folder(self) -> None: ...

    @abstractmethod
    def rename(self, target: "Place") -> None: ...

    @abstractmethod
    def delete(self) -> None: ...

    @abstractmethod
    def delete_if_empty(self) -> None: ...


class LocalPlace(Place):
    def __init__(self, path: str) -> None:
        super().__init__("file://", path)

    def __str__(self) -> str:
        return self.path

    def _at(self, path: str) -> Self:
        return type(self)(path)

    def real(self) -> Self:
        return self._at(os.path.realpath(self.path))

    def entry(self) -> Entry | None:
        try:
            status = os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            # A link that leads nowhere is a file that cannot be read, not an absence.
            return Entry(self, False, 1, 0) if os.path.islink(self.path) else None
        return Entry(self, os.path.isdir(self.path), status.st_size, status.st_ctime_ns)

    def children(self) -> list[Entry]:
        try:
            names = sorted(os.listdir(self.path))
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [entry for name in names if (entry := (self / name).entry())]

    def open(self) -> IO[bytes]:
        return open(self.path, "rb")

    def write_bytes(self, data: bytes) -> None:
        Path(self.path).write_bytes(data)

    def make_folder(self) -> None:
        os.makedirs(self.path, exist_ok=True)

    def rename(self, target: Place) -> None:
        os.rename(self.path, target.path)

    def delete(self) -> None:
        with suppress(OSError):
            os.unlink(self.path)
        shutil.rmtree(self.path, ignore_errors=True)

    def delete_if_empty(self) -> None:
        with suppress(OSError):
            os.rmdir(self.path)

    @contextmanager
    def lock(self, *, wait: bool) -> Iterator[bool | None]:
        while True:
            try:
                self.make_folder()
                handle = os.open(self.path, os.O_RDONLY)
            except FileNotFoundError:  # a run that just ended removed the empty folder
                continue
            try:
                held = _flock(handle, wait)
                if not held or (os.path.exists(self.path) and os.path.samefile(handle, self.path)):
                    yield held
                    return
            finally:
                os.close(handle)


def _flock(handle: int, wait: bool) -> bool | None:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except OSError:  # some network mounts
        return None
    return True


class HadoopPlace(Place):
    def __init__(self, authority: str, path: str, files: Any, jvm: Any) -> None:
        super().__init__(authority, path)
        self.files, self._jvm = files, jvm

    def __str__(self) -> str:
        return self.uri

    def _at(self, path: str) -> Self:
        return type(self)(self.authority, path, self.files, self._jvm)

    def hadoop_path(self, uri: str | None = None) -> Any:
        return self._jvm.org.apache.hadoop.fs.Path(uri or self.uri)

    def entry(self) -> Entry | None:
        path = self.hadoop_path()
        return self._describe(self.files.getFileStatus(path)) if self.files.exists(path) else None

    def children(self) -> list[Entry]:
        entry = self.entry()
        statuses = self.files.listStatus(self.hadoop_path()) if entry and entry.is_folder else []
        entries = [(self / status.getPath().getName())._describe(status) for status in statuses]
        return sorted(entries, key=lambda entry: entry.place.name)

    def _describe(self, status: Any) -> Entry:
        return Entry(self, status.isDirectory(), status.getLen(), status.getModificationTime() * 10**6)

    def open(self) -> IO[bytes]:
        path = self.hadoop_path()
        raw = _HadoopStream(self.files.open(path), self.files.getFileStatus(path).getLen())
        return io.BufferedReader(raw, 1 << 16)

    def write_bytes(self, data: bytes) -> None:
        stream = self.files.create(self.hadoop_path())
        try:
            stream.write(data)
        finally:
            stream.close()

    def make_folder(self) -> None:
        self.files.mkdirs(self.hadoop_path())

    def rename(self, target: Place) -> None:
        # Given a folder that exists, Hadoop would move this one into it.
        if target.exists() or not self.files.rename(self.hadoop_path(), self.hadoop_path(target.uri)):
            raise OSError(f"{self} could not be renamed to {target}.")

    def delete(self) -> None:
        self.files.delete(self.hadoop_path(), True)

    def delete_if_empty(self) -> None:
        with suppress(Exception):  # each file system refuses a full folder in its own way
            self.files.delete(self.hadoop_path(), False)


class _HadoopStream(io.RawIOBase):
    def __init__(self, stream: Any, size: int) -> None:
        self._stream, self._size, self._position = stream, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        self._stream.seek(self._position)
        data = self._stream.readNBytes(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()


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
