"""Where a token ends: the rules for hyphens, apostrophes, full stops and symbols.

Each function takes the document's bytes, a position, the document's end and the listed words.
"""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text.addresses import AT, COLON, DOT, UNDERSCORE, address_end, address_start
from ner_core.text.characters import (
    CYRILLIC,
    DIGIT,
    EMOJI,
    INVISIBLE,
    LATIN,
    MARK,
    NEWLINE,
    OTHER_LETTER,
    SOFT_HYPHEN,
    decode,
    is_upper,
    kind_of,
    twin,
)
from ner_core.text.hashing import as_int
from ner_core.text.markup import AMPERSAND, BLANK, HYPHEN, SLASH, is_ascii_alphanumeric, read, read_quickly
from ner_core.text.word_lists import (
    ANY_ABBREVIATION,
    CLITIC,
    COMPOUND_END,
    DOMAIN,
    FUNCTION,
    TITLE_ABBREVIATION,
    WORD_DOMAIN,
    marks_of,
)

APOSTROPHE, COMMA, CR, LF, _S = b"',\r\ns"
_REPEATING = tuple(b".-!?*=_`'~")
_AFTER_INITIAL = tuple(b",;&(")
_NOT_INITIALS = tuple(map(ord, "яЪЬ"))
_LONGEST_ABBREVIATION = 12
_LONGEST_PARTICLE = 3
_WIDEST_GAP = 8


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
    i, stop, last, part_letters = start, start, as_int(0), as_int(0)
    initials = i == start
    has_capital = is_russian = unseen_gap = not initials
    while i < end:
        code, after = read_quickly(data, i, end, listed)
        kind = kind_of(code)
        if kind <= DIGIT:
            if unseen_gap and is_upper(code) and not is_upper(last):
                break
            stop, last, part_letters, unseen_gap = after, code, part_letters + 1, False
            initials &= part_letters == 1 and kind != DIGIT
            has_capital, is_russian = has_capital | is_upper(code), is_russian | (kind == CYRILLIC)
        elif kind == MARK:
            stop = after
        elif kind == INVISIBLE and code != SOFT_HYPHEN:
            unseen_gap = True
        elif code == SOFT_HYPHEN:
            after = _next_line(data, after, end)
        elif code == HYPHEN:
            after = _past_hyphen(data, after, end, listed, last, is_russian, has_capital, part_letters)
            if after < 0:
                break
            part_letters, initials = 0, False
        else:
            address = address_start(data, start, i, end, listed)
            if address >= start:
                return address_end(data, i, end) if address == start else address
            if not _joins(data, start, last, code, after, end, listed, initials):
                takes_dot = code == DOT and _takes_dot(data, start, i, after, last, end, listed, initials)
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
        first = stop + (stop + 1 < end and data[stop] == BLANK and data[stop + 1] == _S)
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
def _next_line(data: np.ndarray, i: int, end: int) -> int:
    """Past one line end at `i` and the indent after it, or `i` if the line goes on."""
    stop = i + (i < end and data[i] == CR)
    if stop == end or data[stop] != LF:
        return i
    stop += 1
    while stop < end and data[stop] == BLANK:
        stop += 1
    return stop


@inline
def _past_hyphen(
    data: np.ndarray,
    after: int,
    end: int,
    listed: np.ndarray,
    last: int,
    is_russian: bool,
    has_capital: bool,
    letters: int,
) -> int:
    """Where the word goes on after a hyphen, or -1 if it has ended.

    An English hyphen parts words, as in London-based, unless it breaks a name at the end of a line.
    A Russian one joins them, unless a common word stands before a name: мини-Давос, but аль-Каида.
    """
    i = _next_line(data, after, end)
    following, next_after = read(data, i, end, listed)
    if kind_of(last) > CYRILLIC or kind_of(following) > CYRILLIC:
        return -1
    if not is_russian:
        is_broken = i > after and has_capital and not is_upper(last) and not is_upper(following)
        return (
            i
            if is_broken and marks_of(listed, data, i, letters_end(data, i, end)) & COMPOUND_END == 0
            else -1
        )
    if kind_of(following) == LATIN:
        is_mistyped = twin(following) != following and kind_of(decode(data, next_after, end)[0]) == CYRILLIC
        if not is_mistyped:
            return -1
    return -1 if is_upper(following) and not has_capital and letters > _LONGEST_PARTICLE else i


@inline
def _joins(
    data: np.ndarray,
    start: int,
    last: int,
    code: int,
    after: int,
    end: int,
    listed: np.ndarray,
    initials: bool,
) -> bool:
    """Whether the punctuation `code`, between the letter `last` and position `after`, is inside a word."""
    following, next_after = read(data, after, end, listed)
    before, behind = kind_of(last), kind_of(following)
    if behind > DIGIT:
        return False
    if before == DIGIT and behind == DIGIT:
        return code in (DOT, COMMA, COLON, SLASH)
    if code == AMPERSAND:
        return is_upper(last) and is_upper(following)
    if behind == DIGIT or (code != APOSTROPHE and code != DOT):
        return False
    stop = letters_end(data, after, end)
    marks = marks_of(listed, data, after, stop)
    if code == APOSTROPHE:
        has_russian_ending = before == LATIN and behind == CYRILLIC and not is_upper(following)  # Google'ом
        return marks & CLITIC == 0 and not has_russian_ending
    if marks & DOMAIN and not (marks & WORD_DOMAIN and is_upper(following)):
        return True
    if initials:
        return kind_of(decode(data, next_after, end)[0]) > MARK
    return (
        stop - start <= _LONGEST_ABBREVIATION and marks_of(listed, data, start, stop) & ANY_ABBREVIATION != 0
    )


@inline
def _takes_dot(
    data: np.ndarray,
    start: int,
    dot: int,
    after: int,
    last: int,
    end: int,
    listed: np.ndarray,
    initials: bool,
) -> bool:
    if after < end and data[dot] == DOT and data[after] == DOT:
        return False
    first_letter, second = read(data, start, end, listed)
    if not initials:
        marks = marks_of(listed, data, start, dot)
        # A title stands before a name, so with none after it the word is itself a name: Hun Sen.
        if not (marks & TITLE_ABBREVIATION and is_upper(first_letter)):
            return marks & ANY_ABBREVIATION != 0
    elif second < dot:
        return True
    elif kind_of(last) != LATIN:
        return last not in _NOT_INITIALS
    return _precedes_name(data, after, end, listed, initials and twin(last) == last)


@inline
def _precedes_name(data: np.ndarray, i: int, end: int, listed: np.ndarray, only_latin: bool) -> bool:
    """Whether a name may come next, past a little white space: not in "Charles I. The"."""
    following, after = read(data, i, end, listed)
    line_ends = 0
    for _ in range(_WIDEST_GAP):
        if i < end and INVISIBLE <= kind_of(following) <= NEWLINE:
            i, line_ends = after, line_ends + (following == LF)
            following, after = read(data, i, end, listed)
    if following in _AFTER_INITIAL:
        return True
    if line_ends > 1 or kind_of(following) > (LATIN if only_latin else CYRILLIC):
        return False
    stop = letters_end(data, i, end)
    is_dotted = stop < end and data[stop] == DOT
    return is_dotted or not is_upper(following) or marks_of(listed, data, i, stop) & FUNCTION == 0
