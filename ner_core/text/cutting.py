"""One pass over UTF-8 that cuts it into tokens."""

import string
from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text.addresses import AT, DOT, in_mailbox, mail_host_end
from ner_core.text.characters import DIGIT, INVISIBLE, MARK, NEWLINE, PAGE, SPACE, decode, kind_of
from ner_core.text.hashing import Hash, as_int
from ner_core.text.letter_runs import letter_run, token_hash
from ner_core.text.markup import BLANK, LESS, A, Z, read, tag_at
from ner_core.text.word_ends import CR, LF, symbol_end, word_end
from ner_core.text.word_lists import ANY_ABBREVIATION, LABELLED, marks_of

# What lies between a token and the one before it.
GLUED, SPACED, LINE_BREAK, PARAGRAPH_BREAK = range(4)
_TAB, _BACKSLASH, _N, _R = b"\t\\nr"
_MAX_MAILBOX = 64

# What a byte does in a plain token. A _BREAK always ends a word, and a _MARK does before one.
_OTHER, _LETTER, _BREAK, _MARK = range(4)
_ROLE = np.zeros(256, np.uint8)
_ROLE[list((string.ascii_letters + string.digits).encode())] = _LETTER
_ROLE[[0xD0, 0xD1]] = _LETTER
_ROLE[list(b' \r\n\t"()[]')] = _BREAK
_ROLE[list(b",.:;!?%$")] = _MARK
_TYPOGRAPHIC = tuple(map(ord, "«»“”—–"))


class Cuts(NamedTuple):
    """Output buffers, each with room for a token a byte. `raw` is the hash of the token's bytes."""

    raw: np.ndarray
    start: np.ndarray
    end: np.ndarray
    byte_start: np.ndarray
    byte_end: np.ndarray
    gap: np.ndarray

    @classmethod
    def allocate(cls, room: int) -> "Cuts":
        return cls(
            *(np.empty(room, t) for t in (np.uint64, np.int32, np.int32, np.int64, np.int64, np.uint8))
        )


@hot_kernel
def cut(
    data: np.ndarray, offsets: np.ndarray, listed: np.ndarray, cuts: Cuts, doc_tokens: np.ndarray
) -> None:
    """Fill `cuts`, and `doc_tokens` (documents + 1) with where each document's tokens start."""
    count = doc_tokens[0] = 0
    # One function for both loops, since numba optimises all the rules again for each caller above them.
    for doc in range(len(offsets) - 1):
        i, end = offsets[doc], offsets[doc + 1]
        first, gap, position, line_ends = count, PARAGRAPH_BREAK, 0, 0
        while i < end:
            if data[np.uint64(i)] == BLANK:
                gap, position, i = max(gap, SPACED), position + 1, i + 1
                continue
            if data[np.uint64(i)] == LF:
                line_ends, position, i = line_ends + 1, position + 1, i + 1
                gap = PARAGRAPH_BREAK if line_ends > 1 else max(gap, LINE_BREAK)
                continue
            stop, raw, length = _plain_token(data, i, end, listed)
            if stop == i:
                stop, skipped = _next_piece(data, i, end, listed, count > first and gap <= SPACED)
                if skipped >= 0:
                    line_ends += skipped == LINE_BREAK and _ends_line(data, i, end)
                    gap = PARAGRAPH_BREAK if line_ends > 1 else max(gap, skipped)
                    position, i = position + _length(data, i, stop), stop
                    continue
                if data[i] == AT and gap == GLUED and mail_host_end(data, i, end) > i:
                    stop = mail_host_end(data, i, end)
                    mailbox = _mailbox(data, cuts, count)
                    if mailbox < count:
                        count, i = mailbox, cuts.byte_start[mailbox]
                        position, gap = cuts.start[mailbox], cuts.gap[mailbox]
                elif gap == SPACED and _is_label(data, i, stop, listed, cuts, count - 1):
                    stop -= 1
                raw, length = token_hash(data, i, stop), _length(data, i, stop)
            token = np.uint64(count)
            cuts.raw[token], cuts.gap[token] = raw, gap
            cuts.byte_start[token], cuts.byte_end[token] = i, stop
            cuts.start[token], cuts.end[token] = position, position + length
            # Taking the usual space here, without a branch, saves a turn of the loop.
            spaced = as_int(stop < end and data[np.uint64(stop)] == BLANK)
            count, gap, line_ends, position, i = (
                count + 1,
                spaced,
                0,
                position + length + spaced,
                stop + spaced,
            )
        doc_tokens[doc + 1] = count


@inline
def _plain_token(data: np.ndarray, start: int, end: int, listed: np.ndarray) -> tuple[int, Hash, int]:
    """The end, hash and length of a token that needs no rule, as nine in ten do; else it ends at `start`."""
    i, raw, length = letter_run(data, start, end)
    if i >= end:
        return start, raw, 0
    byte = data[np.uint64(i)]
    if length and _ROLE[byte] == _BREAK:
        return i, raw, length
    after = _sign_end(data, i, end)
    role = _ROLE[data[np.uint64(after)]] if after < end else _BREAK
    if after > i and length == 0 and role != _OTHER and not (after < end and data[after] == byte):
        return after, token_hash(data, i, after), 1
    if after > i and length and (byte > 0x7F or role == _BREAK):
        may_take_dot = byte == DOT and (
            length == 1 or marks_of(listed, data, start, i) & ANY_ABBREVIATION != 0
        )
        return start if may_take_dot else i, raw, length
    return start, raw, 0


@inline
def _sign_end(data: np.ndarray, i: int, end: int) -> int:
    """The end of a common punctuation mark at `i`, or `i`."""
    if data[i] < 0x80:
        return i + (data[i] > BLANK and _ROLE[data[i]] >= _BREAK)
    code, after = decode(data, i, end)
    return after if code in _TYPOGRAPHIC else i


@hot_kernel
def _next_piece(data: np.ndarray, i: int, end: int, listed: np.ndarray, after_word: bool) -> tuple[int, int]:
    """The end of what starts at `i`, and the gap that it makes, or -1 if it is a token."""
    code, after = read(data, i, end, listed)
    kind = kind_of(code)
    if kind <= DIGIT:
        return word_end(data, i, end, listed), -1
    if kind in (INVISIBLE, MARK):
        return after, GLUED
    if kind in (SPACE, NEWLINE, PAGE):
        return after, SPACED if kind == SPACE else LINE_BREAK if kind == NEWLINE else PARAGRAPH_BREAK
    if data[i] == LESS:
        stop, is_block = tag_at(data, i, end, listed)
        if stop > i:
            return stop, PARAGRAPH_BREAK if is_block else GLUED
    if _is_escaped_break(data, i, end):
        return i + 2, LINE_BREAK if data[i + 1] == _N else SPACED
    return symbol_end(data, i, end, listed, after_word), -1


@inline
def _mailbox(data: np.ndarray, cuts: Cuts, count: int) -> int:
    """The first of the tokens just cut that make up what stands before an address's @."""
    first = count
    while in_mailbox(data[cuts.byte_start[first - 1]]):
        if cuts.byte_end[count - 1] - cuts.byte_start[first - 1] > _MAX_MAILBOX:
            break
        first -= 1
        if cuts.gap[first] != GLUED:
            break
    return first


@inline
def _is_label(data: np.ndarray, start: int, stop: int, listed: np.ndarray, cuts: Cuts, before: int) -> bool:
    """Whether what looks like an initial is a label and a full stop, as in "vitamin D."."""
    is_initial = data[stop - 1] == DOT and data[start] != DOT and _length(data, start, stop) == 2
    return (
        is_initial and marks_of(listed, data, cuts.byte_start[before], cuts.byte_end[before]) & LABELLED != 0
    )


@inline
def _is_escaped_break(data: np.ndarray, i: int, end: int) -> bool:
    """Whether a line end was left written as a backslash and a letter. In a path, more letters follow."""
    is_escape = data[i] == _BACKSLASH and i + 1 < end and (data[i + 1] == _N or data[i + 1] == _R)
    return is_escape and not (i + 2 < end and A <= data[i + 2] <= Z)


@inline
def _ends_line(data: np.ndarray, i: int, end: int) -> bool:
    """A tab parts cells as a line break parts lines, but only line ends add up to a paragraph break."""
    return data[i] != _TAB and not (data[i] == CR and i + 1 < end and data[i + 1] == LF)


@inline
def _length(data: np.ndarray, start: int, stop: int) -> int:
    length = 0
    for i in range(np.uint64(start), np.uint64(stop)):
        length += data[i] & 0xC0 != 0x80
    return length
