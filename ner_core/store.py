"""Arrays with a manifest in one file: how models, knowledge bases and other tables are stored.

The file is Arrow IPC with one row and one binary column an array, so it maps into memory and is
shared by every process on a machine. Nothing in it is executed.
"""

import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from ner_core.errors import DataError, UsageError

BUNDLED = Path(__file__).parent / "bundled"
BUNDLED_KB = BUNDLED / "starter.kb"


class Format(NamedTuple):
    """What a file holds, as errors name it ("model"), and the version of its layout."""

    kind: str
    version: int


class Stored(NamedTuple):
    """A file's content. The arrays are read-only views of the mapped file."""

    manifest: dict[str, Any]
    arrays: dict[str, np.ndarray]
    digest: str


def write_arrays(
    path: str | Path, format: Format, manifest: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> str:
    """Write the file aside and swap it in. Returns its digest."""
    path = Path(path)
    check_replaceable(path, format)
    layout = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    header = json.dumps({"manifest": manifest, "layout": layout}, sort_keys=True).encode()
    buffers = {name: np.ascontiguousarray(arrays[name]).reshape(-1).view(np.uint8) for name in sorted(arrays)}
    digest = _digest(header, buffers)
    metadata = {"kind": format.kind, "version": str(format.version), "header": header, "digest": digest}
    batch = pa.record_batch({name: _cell(data) for name, data in buffers.items()}, metadata=metadata)
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with aside.open("wb") as file:
            with pa.ipc.new_file(file, batch.schema) as writer:
                writer.write_batch(batch)
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)
    return digest


def read_arrays(path: str | Path, format: Format, *, verify: bool = True) -> Stored:
    """Map the file. `verify` reads it through once, to refuse one that is damaged."""
    if not Path(path).is_file():
        raise UsageError(f"There is no {format.kind} file at {path}.")
    damaged = DataError(f"{path} is damaged, cut short or not a {format.kind} file. Copy or build it again.")
    try:
        reader = pa.ipc.open_file(pa.memory_map(str(path)))
        metadata = reader.schema.metadata
        _check_format(path, Format(metadata[b"kind"].decode(), int(metadata[b"version"])), format)
        batch = reader.get_batch(0)
        batch.validate(full=True)
        buffers = {name: _content(batch[name]) for name in batch.schema.names}
        digest, header = metadata[b"digest"].decode(), json.loads(metadata[b"header"])
        if verify and digest != _digest(metadata[b"header"], buffers):
            raise damaged
        arrays = {name: buffers[name].view(t).reshape(shape) for name, (t, shape) in header["layout"].items()}
    except PermissionError:
        raise
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged from error
    for array in arrays.values():
        array.flags.writeable = False
    return Stored(header["manifest"], arrays, digest)


def check_replaceable(path: str | Path, format: Format) -> None:
    """Refuse a path that holds anything but an earlier file of this kind."""
    if not Path(path).exists():
        return
    try:
        kind = (pa.ipc.open_file(pa.memory_map(str(path))).schema.metadata or {}).get(b"kind")
    except (pa.ArrowException, OSError):
        kind = None
    if kind != format.kind.encode():
        raise UsageError(
            f"{path} exists and is not a {format.kind} file, so it is kept. Name another output."
        )


def _check_format(path: str | Path, found: Format, wanted: Format) -> None:
    if found.kind != wanted.kind:
        raise DataError(f"{path} is a {found.kind} file, not a {wanted.kind} file.")
    if found.version != wanted.version:
        raise DataError(
            f"{path} has {found.kind} format {found.version}, and this release reads format "
            f"{wanted.version}. {'Upgrade ner-core' if found.version > wanted.version else 'Build it again'}."
        )


def _cell(data: np.ndarray) -> pa.Array:
    offsets = np.array([0, len(data)], np.int64)
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def _content(cell: pa.Array) -> np.ndarray:
    # Through the buffers, because taking the cell as a scalar would copy it out of the mapped file.
    _, offsets, data = cell.buffers()
    start, end = np.frombuffer(offsets, np.int64, 2)
    return np.frombuffer(data or b"", np.uint8)[start:end]


def _digest(header: bytes, buffers: Mapping[str, np.ndarray]) -> str:
    digest = xxhash.xxh3_128(header)
    for name, data in buffers.items():
        digest.update(f"{name} {len(data)}".encode())
        digest.update(data.data)
    return digest.hexdigest()
