"""Arrow arrays as numpy buffers and back, without copies and without importing pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ner_core.compiled import hot_kernel


def text_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The read-only bytes and the int64 offsets of a string or binary array, small or large."""
    _, offsets, data = texts.buffers()
    is_large = pa.types.is_large_string(texts.type) or pa.types.is_large_binary(texts.type)
    bounds = np.frombuffer(offsets, np.int64 if is_large else np.int32) if len(texts) else np.zeros(1)
    first = texts.offset if len(texts) else 0
    content = np.frombuffer(data or b"", np.uint8)
    content.flags.writeable = False
    return content, bounds[first : first + len(texts) + 1].astype(np.int64)


def number_array(values: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def with_nulls(array: pa.Array, valid: np.ndarray) -> pa.Array:
    bitmap = pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(array.type, len(array), [bitmap, *array.buffers()[1:]])


def string_array(data: np.ndarray | bytes, offsets: np.ndarray, type: pa.DataType | None = None) -> pa.Array:
    bounds = offsets.astype(np.int64 if type in (pa.large_string(), pa.large_binary()) else np.int32)
    return pa.Array.from_buffers(
        type or pa.string(), len(offsets) - 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    )


def strings_array(strings: Sequence[str], type: pa.DataType | None = None) -> pa.Array:
    """A lone surrogate becomes invalid UTF-8, for the reader to report."""
    encoded = [string.encode(errors="surrogatepass") for string in strings]
    return string_array(b"".join(encoded), np.cumsum([0, *map(len, encoded)]), type)


def gather_strings(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, type: pa.DataType | None = None
) -> pa.Array:
    """The strings `data[starts[i]:ends[i]]`."""
    offsets = offsets_of(ends - starts)
    gathered = np.empty(offsets[-1], np.uint8)
    _gather(data, starts, offsets, gathered)
    return string_array(gathered, offsets, type)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The numbers `first[i]:stop[i]`, one range after another."""
    offsets = offsets_of(stop - first)
    return np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], stop - first)


@hot_kernel
def _gather(data: np.ndarray, starts: np.ndarray, offsets: np.ndarray, gathered: np.ndarray) -> None:
    for i in range(len(starts)):
        source, target = np.uint64(starts[i]), np.uint64(offsets[i])
        for k in range(np.uint64(offsets[i + 1] - offsets[i])):
            gathered[target + k] = data[source + k]
