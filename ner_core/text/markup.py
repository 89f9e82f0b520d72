"""HTML tags and character references, recognised in place so that offsets stay true."""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text.characters import clean, decode
from ner_core.text.word_lists import BLOCK_TAG, HIDDEN_TAG, INLINE_TAG, REFERENCE_SHIFT, marks_of

AMPERSAND, LESS, GREATER, SLASH, HASH, SEMICOLON, BANG, EQUALS, HYPHEN, BLANK = b"&<>/#;!=- "
ZERO, NINE, A, Z, X = b"09azx"
# HTML reads the numbers of the C1 controls, such as &#146;, as this code page.
_WINDOWS_1252 = np.array([ord(c) for c in bytes(range(0x80, 0xA0)).decode("cp1252", "replace")])
_LOWER_BIT = 0x20
_MAX_REFERENCE = 9
_MAX_TAG = 4000


@hot_kernel
def read(data: np.ndarray, i: int, end: int, listed: np.ndarray) -> tuple[int, int]:
    """The clean character at byte `i`, where a reference such as &laquo; is one, and the next position."""
    code, after = decode(data, i, end)
    # Text that was escaped twice has &amp;nbsp;.
    for _ in range(2):
        if code != AMPERSAND:
            break
        code, after = _reference(data, after, end, listed)
    return clean(code), after


@inline
def read_quickly(data: np.ndarray, i: int, end: int, listed: np.ndarray) -> tuple[int, int]:
    """`read` for a loop over letters, which saves the call where there is nothing to clean."""
    code, after = decode(data, i, end)
    return (code, after) if code != AMPERSAND and clean(code) == code else read(data, i, end, listed)


@inline
def _reference(data: np.ndarray, name: int, end: int, listed: np.ndarray) -> tuple[int, int]:
    numeric = name < end and data[name] == HASH
    stop = ascii_run_end(data, name + numeric, min(end, name + _MAX_REFERENCE))
    if stop < end and data[stop] == SEMICOLON:
        code = (
            _number(data, name + 1, stop)
            if numeric
            else marks_of(listed, data, name, stop) >> REFERENCE_SHIFT
        )
        if 0x80 <= code < 0xA0:
            return _WINDOWS_1252[code - 0x80], stop + 1
        if 0 < code < 0xD800 or 0xE000 <= code < 0x110000:
            return code, stop + 1
    return AMPERSAND, name


@hot_kernel
def tag_at(data: np.ndarray, i: int, end: int, listed: np.ndarray) -> tuple[int, bool]:
    """The end of the tag that opens at `i`, or `i` if there is none, and whether it ends a block.

    Angle brackets also hold tickers and quotations, so a tag needs a known name or an attribute.
    A comment, a script and a style sheet count as one tag each.
    """
    if _opens_comment(data, i, end):
        return _comment_end(data, i, end), False
    name = i + 1 + (i + 1 < end and (data[i + 1] == SLASH or data[i + 1] == BANG))
    name_end = ascii_run_end(data, name, end)
    if name_end in (name, end):
        return i, False
    has_attribute = False
    for close in range(name_end, min(end, i + _MAX_TAG)):
        if data[close] == LESS:
            break
        has_attribute |= data[close] == EQUALS and data[name_end] <= BLANK
        if data[close] == GREATER:
            marks = marks_of(listed, data, name, name_end)
            bare = close - name_end <= 2 or data[i + 1] == BANG
            if not (has_attribute or (bare and marks & (INLINE_TAG | BLOCK_TAG))):
                break
            hides = marks & HIDDEN_TAG != 0 and name == i + 1
            return _hidden_end(data, close + 1, end, listed) if hides else close + 1, marks & INLINE_TAG == 0
    return i, False


@inline
def _opens_comment(data: np.ndarray, i: int, end: int) -> bool:
    return i + 3 < end and data[i] == LESS and data[i + 1] == BANG and data[i + 2] == data[i + 3] == HYPHEN


@inline
def _comment_end(data: np.ndarray, start: int, end: int) -> int:
    for i in range(start + 4, end):
        if data[i] == GREATER and data[i - 1] == data[i - 2] == HYPHEN:
            return i + 1
        if _opens_comment(data, i, end):
            break
    return start


@inline
def _hidden_end(data: np.ndarray, start: int, end: int, listed: np.ndarray) -> int:
    """Where the closing tag of a script or style sheet opens, or `start` if it has none."""
    for i in range(start, end - 1):
        if data[i] == LESS:
            name = i + 1 + (data[i + 1] == SLASH)
            if marks_of(listed, data, name, ascii_run_end(data, name, end)) & HIDDEN_TAG:
                return i if name > i + 1 else start
    return start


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
