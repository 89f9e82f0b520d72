"""Which texts of a batch can be tagged, and how to take them a few at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core import schema
from ner_core.errors import UsageError
from ner_core.text.buffers import gather_strings, string_array, text_buffers
from ner_core.text.tokens import Tokenizer

PASSAGE_BYTES = 1 << 20
_CHUNK_BYTES = 3 << 18  # enough to hide the Python between kernels, and its arrays are reused from the heap
_CHUNK_DOCUMENTS = 1 << 14
_WINDOW_BYTES = 1 << 15
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


class Screened(NamedTuple):
    """The texts' bytes and offsets, null and faulty ones empty, and by row each fault's status and cause."""

    data: np.ndarray
    offsets: np.ndarray
    faults: dict[int, tuple[str, str]]

    def texts(self, first: int, stop: int) -> pa.Array:
        return string_array(self.data, self.offsets[first : stop + 1], pa.large_binary())


def screen(texts: pa.Array | pa.ChunkedArray) -> Screened:
    texts = _plain(texts)
    data, offsets = text_buffers(texts)
    sizes = np.diff(offsets)
    present = _present(texts)
    too_long = np.flatnonzero(present & (sizes > schema.MAX_DOCUMENT_BYTES)).tolist()
    faults = dict.fromkeys(too_long, (schema.TOO_LONG, schema.TOO_LONG_ERROR))
    for row, byte in _invalid_rows(data, offsets, 0, len(sizes)):
        if present[row]:
            faults.setdefault(row, (schema.INVALID_UTF8, f"The text is not valid UTF-8 at byte {byte:,}."))
    present[list(faults)] = False
    if sizes[~present].any():
        data, offsets = text_buffers(
            gather_strings(data, offsets[:-1], offsets[:-1] + sizes * present, pa.large_binary())
        )
    return Screened(data, offsets, faults)


def chunks(offsets: np.ndarray) -> Iterator[tuple[int, int]]:
    """Runs of rows to tag together. A long text is a run of its own."""
    first = 0
    while first < len(offsets) - 1:
        fitting = int(np.searchsorted(offsets, offsets[first] + _CHUNK_BYTES, "right")) - 1
        stop = min(max(fitting, first + 1), first + _CHUNK_DOCUMENTS)
        yield first, stop
        first = stop


def passages(tokenizer: Tokenizer, data: np.ndarray, start: int, end: int) -> Iterator[tuple[pa.Array, int]]:
    """A long text in parts that end with a sentence where they can, each with the code points before it."""
    before = 0
    while start < end:
        stop = end if end - start <= PASSAGE_BYTES else _break_before(tokenizer, data, start + PASSAGE_BYTES)
        yield string_array(data, np.array([start, stop]), pa.large_binary()), before
        before += int(np.count_nonzero(data[start:stop] & 0xC0 != 0x80))
        start = stop


def _break_before(tokenizer: Tokenizer, data: np.ndarray, limit: int) -> int:
    while data[limit] & 0xC0 == 0x80:
        limit -= 1
    tokens = tokenizer.tokenize(
        string_array(data, np.array([limit - _WINDOW_BYTES, limit]), pa.large_binary())
    )
    # The middle, because what the window's edges cut through may be misread.
    for starts in (tokens.sentence_tokens[1:-1], np.arange(1, len(tokens.word))):
        if len(starts):
            return int(tokens.byte_start[starts[len(starts) // 2]])
    return limit


def _plain(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    kind = texts.type.value_type if pa.types.is_dictionary(texts.type) else texts.type
    if kind not in (*_TEXT_TYPES, pa.string_view(), pa.binary_view(), pa.null()):
        raise UsageError(f"The texts have the type {texts.type}. Give strings, or bytes in UTF-8.")
    if isinstance(texts, pa.ChunkedArray):
        return texts.cast(pa.large_binary()).combine_chunks()
    return texts if texts.type in _TEXT_TYPES else texts.cast(pa.large_binary())


def _present(texts: pa.Array) -> np.ndarray:
    if not texts.null_count:
        return np.ones(len(texts), bool)
    bits = np.unpackbits(np.frombuffer(texts.buffers()[0], np.uint8), bitorder="little")
    return bits[texts.offset : texts.offset + len(texts)].astype(bool)


def _invalid_rows(data: np.ndarray, offsets: np.ndarray, first: int, stop: int) -> Iterator[tuple[int, int]]:
    """Each row that is not UTF-8, with its first bad byte. Arrow checks a run, and a bad one is halved."""
    try:
        if stop - first == 1:
            str(data[offsets[first] : offsets[stop]].data, "utf-8")
        else:
            string_array(data, offsets[first : stop + 1], pa.large_string()).validate(full=True)
    except UnicodeDecodeError as error:
        yield first, error.start
    except pa.ArrowInvalid:
        middle = (first + stop) // 2
        yield from _invalid_rows(data, offsets, first, middle)
        yield from _invalid_rows(data, offsets, middle, stop)
