"""One pass over UTF-8 that cuts it into tokens."""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text.characters import DIGIT, INVISIBLE, MARK, NEWLINE, PAGE, SPACE, kind_of
from ner_core.text.hashing import hash_run
from ner_core.text.markup import BLANK, LESS, read, tag_at
from ner_core.text.word_ends import AT, COMMA, in_mailbox, letters_end, mail_host_end, symbol_end, word_end

# What lies between a token and the one before it.
GLUED, SPACED, LINE_BREAK, PARAGRAPH_BREAK = range(4)
_CR, _LF, _TAB = b"\r\n\t"
_MAX_ADDRESS = 254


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
    for doc in range(len(offsets) - 1):
        count = _cut_document(data, offsets[doc], offsets[doc + 1], listed, cuts, count)
        doc_tokens[doc + 1] = count


@inline
def _cut_document(data: np.ndarray, i: int, end: int, listed: np.ndarray, cuts: Cuts, count: int) -> int:
    first, gap, position, line_ends = count, PARAGRAPH_BREAK, 0, 0
    while i < end:
        if data[np.uint64(i)] == BLANK:
            gap, position, i = max(gap, SPACED), position + 1, i + 1
            continue
        stop = letters_end(data, i, end)
        if stop == i or not _ends_plainly(data, stop, end):
            stop, skipped = _next_piece(data, i, end, listed, count > first and gap <= SPACED)
            if skipped >= 0:
                line_ends += skipped == LINE_BREAK and _ends_line(data, i, end)
                gap = PARAGRAPH_BREAK if line_ends > 1 else max(gap, skipped)
                position, i = position + _length(data, i, stop), stop
                continue
            if data[i] == AT and gap == GLUED and mail_host_end(data, i, end) > i:
                stop = mail_host_end(data, i, end)
                while (
                    gap == GLUED and stop - i < _MAX_ADDRESS and in_mailbox(data[cuts.byte_start[count - 1]])
                ):
                    count -= 1
                    i, position, gap = cuts.byte_start[count], cuts.start[count], cuts.gap[count]
        token = np.uint64(count)
        cuts.raw[token] = hash_run(data, i, stop)
        cuts.byte_start[token], cuts.byte_end[token], cuts.gap[token] = i, stop, gap
        cuts.start[token] = position
        position += _length(data, i, stop)
        cuts.end[token] = position
        count, gap, line_ends, i = count + 1, GLUED, 0, stop
    return count


@inline
def _ends_plainly(data: np.ndarray, stop: int, end: int) -> bool:
    if stop == end or data[np.uint64(stop)] == BLANK:
        return True
    return data[stop] == COMMA and stop + 1 < end and data[stop + 1] == BLANK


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
    return symbol_end(data, i, end, listed, after_word), -1


@inline
def _ends_line(data: np.ndarray, i: int, end: int) -> bool:
    """A tab parts cells as a line break parts lines, but only line ends add up to a paragraph break."""
    return data[i] != _TAB and not (data[i] == _CR and i + 1 < end and data[i + 1] == _LF)


@inline
def _length(data: np.ndarray, start: int, stop: int) -> int:
    length = 0
    for i in range(np.uint64(start), np.uint64(stop)):
        length += data[i] & 0xC0 != 0x80
    return length
