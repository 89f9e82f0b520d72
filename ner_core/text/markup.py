"""HTML tags and character references, recognised in place so that offsets stay true."""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text.characters import clean, decode
from ner_core.text.word_lists import BLOCK_TAG, INLINE_TAG, REFERENCE_SHIFT, marks_of

AMPERSAND, LESS, GREATER, SLASH, HASH, SEMICOLON, BANG, EQUALS, BLANK, ZERO, NINE, A, Z, X = b"&<>/#;!= 09azx"
_LOWER_BIT = 0x20
_MAX_REFERENCE = 10
_MAX_TAG = 4000


@hot_kernel
def read(data: np.ndarray, i: int, end: int, listed: np.ndarray) -> tuple[int, int]:
    """The clean character at byte `i`, where a reference such as &laquo; is one, and the next position."""
    code, after = decode(data, i, end)
    if code == AMPERSAND:
        numeric = after < end and data[after] == HASH
        stop = ascii_run_end(data, after + numeric, min(end, i + _MAX_REFERENCE))
        if stop < end and data[stop] == SEMICOLON:
            named = (
                _number(data, after + 1, stop)
                if numeric
                else marks_of(listed, data, after, stop) >> REFERENCE_SHIFT
            )
            if 0 < named < 0xD800 or 0xE000 <= named < 0x110000:
                return clean(named), stop + 1
    return clean(code), after


@hot_kernel
def tag_at(data: np.ndarray, i: int, end: int, listed: np.ndarray) -> tuple[int, bool]:
    """The end of the tag that opens at `i`, or `i` if there is none, and whether it ends a block.

    Angle brackets also hold tickers and quotations, so a tag needs a known name or an attribute.
    """
    name = i + 1 + (i + 1 < end and (data[i + 1] == SLASH or data[i + 1] == BANG))
    name_end = ascii_run_end(data, name, end)
    if name_end == name or name_end == end:
        return i, False
    has_attribute = False
    for close in range(name_end, min(end, i + _MAX_TAG)):
        if data[close] == LESS:
            break
        has_attribute |= data[close] == EQUALS and data[name_end] == BLANK
        if data[close] == GREATER:
            marks = marks_of(listed, data, name, name_end)
            bare = close - name_end <= 2 or data[i + 1] == BANG
            if has_attribute or (bare and marks & (INLINE_TAG | BLOCK_TAG)):
                return close + 1, marks & INLINE_TAG == 0
            break
    return i, False


@inline
def is_ascii_alphanumeric(byte: int) -> bool:
    return A <= (byte | _LOWER_BIT) <= Z or ZERO <= byte <= NINE


@inline
def ascii_run_end(data: np.ndarray, i: int, end: int) -> int:
    while i < end and is_ascii_alphanumeric(data[i]):
        i += 1
    return i


@inline
def _number(data: np.ndarray, start: int, stop: int) -> int:
    hexadecimal = start < stop and (data[start] | _LOWER_BIT) == X
    base, number = 16 if hexadecimal else 10, 0
    for i in range(start + hexadecimal, stop):
        digit = data[i] - ZERO if data[i] <= NINE else (data[i] | _LOWER_BIT) - A + 10
        if digit >= base:
            return 0
        number = number * base + digit
    return number
