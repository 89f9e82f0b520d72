"""Places on HDFS, object stores and whatever else Hadoop knows, through the driver's JVM."""

import io
import os
from contextlib import suppress
from typing import IO, Any, Self

from ner_core.spark.places import Entry, Place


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
