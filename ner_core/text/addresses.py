"""Web and e-mail addresses, each of which is one token, so that no name is found inside one."""

import numpy as np

from ner_core.compiled import inline
from ner_core.text.characters import MARK, decode, kind_of
from ner_core.text.markup import BLANK, HYPHEN, SLASH, ascii_run_end, is_ascii_alphanumeric
from ner_core.text.word_lists import DOMAIN, SCHEME, marks_of

DOT, COLON, AT, UNDERSCORE, PLUS, _A, _Z = b".:@_+az"
_NOT_IN_ADDRESS = tuple(map(ord, '<>"«»“”'))
_NOT_LAST_IN_ADDRESS = tuple(b".,;:!?)]'")
_MAX_HOST = 255
_WWW = len("www")
_SCHEME_LENGTHS = (len("https"), len("http"), len("ftp"))


@inline
def address_start(data: np.ndarray, start: int, i: int, end: int, listed: np.ndarray) -> int:
    """Where an address starts in the word `start:i`, given the punctuation at `i`, or -1 if none does."""
    if i + 2 >= end:
        return -1
    if data[i] == COLON and data[i + 1] == data[i + 2] == SLASH:
        for length in _SCHEME_LENGTHS:
            if i - length >= start and marks_of(listed, data, i - length, i) & SCHEME:
                return i - length
        return start
    if data[i] != DOT or not is_ascii_alphanumeric(data[i + 1]):
        return -1
    if i - start == _WWW and marks_of(listed, data, start, i) & SCHEME:
        return start
    stop = ascii_run_end(data, i + 1, end)
    if stop == end or data[stop] != SLASH:
        return -1
    is_country = stop - i == 3 and _A <= data[i + 1] <= _Z and _A <= data[i + 2] <= _Z
    return start if is_country or marks_of(listed, data, i + 1, stop) & DOMAIN else -1


@inline
def address_end(data: np.ndarray, i: int, end: int) -> int:
    stop = i
    while i < end:
        code, i = decode(data, i, end)
        if kind_of(code) > MARK and (code <= BLANK or code > 0x7E or code in _NOT_IN_ADDRESS):
            break
        if code not in _NOT_LAST_IN_ADDRESS:
            stop = i
    return stop


@inline
def in_mailbox(byte: int) -> bool:
    return is_ascii_alphanumeric(byte) or byte in (DOT, HYPHEN, UNDERSCORE, PLUS, 0xD0, 0xD1)


@inline
def mail_host_end(data: np.ndarray, at: int, end: int) -> int:
    """The end of the host name after the @ at `at`, or `at` if no host follows."""
    stop, i, dotted = at, at + 1, False
    while i < min(end, at + _MAX_HOST) and in_mailbox(data[i]):
        is_letter = data[i] > 0x7F or is_ascii_alphanumeric(data[i])
        dotted |= data[i] == DOT
        i = decode(data, i, end)[1]
        if dotted and is_letter:
            stop = i
    return stop
