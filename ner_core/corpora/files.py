"""The files under a path, whether it is one file, a folder or an archive, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ner_core.errors import DataError, UsageError

DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


@dataclass(frozen=True)
class File:
    """One file on disk or in an archive."""

    name: str  # as messages show it
    path: PurePosixPath  # below the folder or archive, without a compression ending
    open_raw: Callable[[], IO[bytes]]
    encoding: str | None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes."""
        decompress = DECOMPRESSORS.get(Path(self.name).suffix.lower())
        with damage_named(self.name), self.open_raw() as raw:
            yield decompress(raw) if decompress else raw

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """The text with its line ends as they are, since standoff offsets may count them."""
        encoding = codecs.lookup(self.encoding or "utf-8").name
        try:
            with self.open() as data:
                codec = "utf-8-sig" if encoding == "utf-8" else encoding
                yield io.TextIOWrapper(data, codec, newline="")
        except UnicodeError:
            raise DataError(
                f"{self.name} is not {encoding} text. Name its encoding with --encoding, "
                "such as windows-1252, windows-1251 or utf-16."
            ) from None

    def text(self) -> str:
        with self.open_text() as stream:
            return stream.read()

    def start(self, size: int) -> str:
        """Enough to tell the format by, even where the encoding is wrong."""
        with self.open() as stream:
            return stream.read(size).decode(self.encoding or "utf-8", errors="replace")


def list_files(path: Path, encoding: str | None) -> list[File]:
    """The files in name order. Hidden ones, and those starting with `_`, are not data."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(f'"{encoding}" is not an encoding. Try utf-8 or windows-1251.') from None
    outer = next(each for each in (path, *path.parents) if each.exists())
    openers: dict[str, Callable[[], IO[bytes]]]
    if outer.is_file() and outer.name.lower().endswith(ARCHIVE_ENDINGS):
        inner = path.relative_to(outer)  # corpus.zip/test names a folder in the archive
        with damage_named(str(outer)):
            members = {name: data for name, data in _members(outer) if Path(name).is_relative_to(inner)}
        if not members and outer != path:
            raise UsageError(f"{outer} holds no {inner}.")
        openers = {name: partial(io.BytesIO, data) for name, data in members.items()}
    elif outer != path:
        raise UsageError(f"{path} does not exist.")
    elif path.is_dir():
        found = (item for item in path.rglob("*") if item.is_file())
        openers = {item.relative_to(path).as_posix(): partial(_open_bytes, item) for item in found}
    else:
        return [File(str(path), _plain(path.name), partial(_open_bytes, path), encoding)]
    return [
        File(f"{outer}/{name}", _plain(name), openers[name], encoding)
        for name in sorted(openers)
        if not any(part.startswith((".", "_")) for part in PurePosixPath(name).parts)
    ]


def _open_bytes(path: Path) -> IO[bytes]:
    return path.open("rb")


def _members(path: Path) -> Iterator[tuple[str, bytes]]:
    """Read an archive in one pass, into memory: nothing is unpacked to disk."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                if not entry.is_dir():
                    yield entry.filename, archive.read(entry)
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (stream := tar.extractfile(member)):
                    yield member.name, stream.read()


def _plain(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


@contextmanager
def damage_named(name: str) -> Iterator[None]:
    """Turn a failure to read or decompress into an error that names the file."""
    try:
        yield
    except _DAMAGE as error:
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise DataError(f"{name} cannot be read: {cause}") from None
