"""Where a token ends: the rules for hyphens, apostrophes, full stops, addresses and symbols.

Each function takes the document's bytes, a position, the document's end and the listed words.
"""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text.characters import (
    CYRILLIC,
    DIGIT,
    EMOJI,
    INVISIBLE,
    LATIN,
    MARK,
    OTHER_LETTER,
    decode,
    is_upper,
    kind_of,
)
from ner_core.text.markup import AMPERSAND, BLANK, SLASH, ascii_run_end, is_ascii_alphanumeric, read
from ner_core.text.word_lists import (
    ABBREVIATION,
    CLITIC,
    DOMAIN,
    FINAL_ABBREVIATION,
    FUNCTION,
    SCHEME,
    TITLE_ABBREVIATION,
    marks_of,
)

DOT, HYPHEN, APOSTROPHE, COMMA, COLON, AT, UNDERSCORE, PLUS, S, W = b".-',:@_+sw"
_ANY_ABBREVIATION = ABBREVIATION | FINAL_ABBREVIATION | TITLE_ABBREVIATION
_NOT_IN_ADDRESS = tuple(map(ord, '<>"«»“”'))
_NOT_LAST_IN_ADDRESS = tuple(b".,;:!?)]'")
_REPEATING = tuple(b".-!?*=_`'~")
_YA = ord("я")
_MAX_HOST = 255


@inline
def letters_end(data: np.ndarray, i: int, end: int) -> int:
    """The end of a run of ASCII letters and digits and of Russian letters: nearly every word."""
    while i < end:
        byte = data[np.uint64(i)]
        if is_ascii_alphanumeric(byte):
            i += 1
        elif byte & 0xFE == 0xD0 and i + 1 < end:
            i += 2
        else:
            break
    return i


@hot_kernel
def word_end(data: np.ndarray, start: int, end: int, listed: np.ndarray) -> int:
    """The end of the word that starts with a letter or a digit at `start`."""
    stop, last, part_letters, initials = start, 0, 0, True
    i = start
    while i < end:
        code, after = read(data, i, end, listed)
        kind = kind_of(code)
        if kind <= DIGIT:
            stop, last, part_letters = after, code, part_letters + 1
            initials &= part_letters == 1 and kind != DIGIT
        elif kind == MARK:
            stop = after
        elif kind != INVISIBLE:
            if _starts_address(data, start, i, end, listed):
                return address_end(data, i, end)
            if not _joins(data, last, code, after, end, listed, initials):
                takes_dot = code == DOT and _takes_dot(data, start, i, last, end, listed, initials)
                return after if takes_dot else stop
            part_letters = 0
            initials &= code == DOT
        i = after
    return stop


@hot_kernel
def symbol_end(data: np.ndarray, start: int, end: int, listed: np.ndarray, after_word: bool) -> int:
    """The end of the token that starts with anything but a Latin, Cyrillic or Greek letter or a digit."""
    code, stop = read(data, start, end, listed)
    kind = kind_of(code)
    if code == APOSTROPHE and after_word:
        # Text that was tokenized before it reached us often has a space inside 's.
        first = stop + (stop + 1 < end and data[stop] == BLANK and data[stop + 1] == S)
        clitic_end = letters_end(data, first, end)
        if marks_of(listed, data, first, clitic_end) & CLITIC:
            return clitic_end
    if code == AT:
        while stop < end and (is_ascii_alphanumeric(data[stop]) or data[stop] == UNDERSCORE):
            stop += 1
        return stop
    i = stop
    while i < end:
        following, i = read(data, i, end, listed)
        next_kind = kind_of(following)
        same_run = next_kind == kind and (
            kind in (EMOJI, OTHER_LETTER) or (following == code and code in _REPEATING)
        )
        if same_run or next_kind == MARK or (next_kind == INVISIBLE and kind == EMOJI):
            stop = i
        else:
            break
    return stop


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
    return is_ascii_alphanumeric(byte) or byte in (DOT, HYPHEN, UNDERSCORE, PLUS)


@inline
def mail_host_end(data: np.ndarray, at: int, end: int) -> int:
    """The end of the host name after the @ at `at`, or `at` if no host follows."""
    stop, i, dotted = at, at + 1, False
    while i < min(end, at + _MAX_HOST) and in_mailbox(data[i]):
        dotted |= data[i] == DOT
        i += 1
        if dotted and is_ascii_alphanumeric(data[i - 1]):
            stop = i
    return stop


@inline
def _starts_address(data: np.ndarray, start: int, i: int, end: int, listed: np.ndarray) -> bool:
    if i + 1 >= end or data[i + 1] == BLANK:
        return False
    if (data[i] == COLON and data[i + 1] == SLASH) or (data[i] == DOT and (data[start] | BLANK) == W):
        return marks_of(listed, data, start, i) & SCHEME != 0
    if data[i] == DOT:
        domain_end = ascii_run_end(data, i + 1, end)
        has_path = domain_end < end and data[domain_end] == SLASH
        return has_path and marks_of(listed, data, i + 1, domain_end) & DOMAIN != 0
    return False


@inline
def _joins(
    data: np.ndarray, last: int, code: int, after: int, end: int, listed: np.ndarray, initials: bool
) -> bool:
    """Whether the punctuation `code`, between the letter `last` and position `after`, is inside a word."""
    following, next_after = read(data, after, end, listed)
    before, behind = kind_of(last), kind_of(following)
    if behind > DIGIT:
        return False
    if before == DIGIT and behind == DIGIT:
        return code in (DOT, COMMA, COLON, SLASH)
    if code == HYPHEN:
        return before == CYRILLIC and behind == CYRILLIC
    if code == AMPERSAND:
        return is_upper(last) and is_upper(following)
    if behind == DIGIT or (code != APOSTROPHE and code != DOT):
        return False
    marks = marks_of(listed, data, after, letters_end(data, after, end))
    if code == APOSTROPHE:
        return marks & CLITIC == 0
    # Capitalised, a domain is more often a word after a missing space: "London.By then".
    is_domain = marks & DOMAIN != 0 and not (is_upper(following) and marks & FUNCTION)
    return is_domain or (initials and kind_of(decode(data, next_after, end)[0]) > MARK)


@inline
def _takes_dot(
    data: np.ndarray, start: int, dot: int, last: int, end: int, listed: np.ndarray, initials: bool
) -> bool:
    if dot + 1 < end and data[dot] == DOT and data[dot + 1] == DOT:
        return False
    if not initials:
        return marks_of(listed, data, start, dot) & _ANY_ABBREVIATION != 0
    if decode(data, start, end)[1] < dot:
        return True
    if kind_of(last) != LATIN:
        return last != _YA
    # A lone Latin letter is an initial only before what may be a name: not in "World War I. The".
    i = dot + 1
    following, after = read(data, i, end, listed)
    if kind_of(following) > INVISIBLE:
        i = after
        following, after = read(data, i, end, listed)
    stop = letters_end(data, i, end)
    dotted = stop < end and data[stop] == DOT
    return kind_of(following) == LATIN and (dotted or marks_of(listed, data, i, stop) & FUNCTION == 0)
