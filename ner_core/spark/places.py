"""A file or folder, and the few things that jobs do with one.

Local paths bypass the JVM: there the operating system gives locks and renames that never fall back
to copying, and lists a folder far faster.
"""

import fcntl
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, NamedTuple, Self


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
