"""Which tokens start a sentence. No name crosses a sentence's end, so a doubtful end is left out."""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text.cutting import GLUED, LINE_BREAK, PARAGRAPH_BREAK
from ner_core.text.spelling import (
    CAPITALISED,
    CLOSING,
    CYRILLIC,
    DASH,
    DOTTED,
    HAS_DIGIT,
    HAS_LOWER,
    HAS_UPPER,
    QUOTE,
    TERMINAL,
    WORDLIKE,
)
from ner_core.text.word_lists import FINAL_ABBREVIATION, FUNCTION, TITLE_ABBREVIATION

# A sentence with no end is cut between lower-case words past the first length, and anywhere at the second.
LONG_SENTENCE, MAX_SENTENCE = 300, 1000
_WIDEST_WRAP = 120
_LIST_ITEM_TOKENS = 7
_LOOK_AHEAD = 3


class Layout(NamedTuple):
    """Of each token: its word's flags, the gap before it, and its offsets."""

    flags: np.ndarray
    gap: np.ndarray
    start: np.ndarray
    end: np.ndarray


@hot_kernel
def split_sentences(layout: Layout, doc_tokens: np.ndarray, starts: np.ndarray) -> int:
    """Write the first token of each sentence to `starts`, and return how many there are."""
    count = 0
    for doc in range(len(doc_tokens) - 1):
        sentence = line = doc_tokens[doc]
        stop, seen, ended, after_dot = doc_tokens[doc + 1], 0, False, False
        for token in range(sentence, stop):
            flags, gap = layout.flags[np.uint64(token)], layout.gap[np.uint64(token)]
            if gap < LINE_BREAK and not (
                ended or after_dot or token - sentence >= LONG_SENTENCE or flags & TERMINAL
            ):
                seen, after_dot = seen | flags, flags & DOTTED != 0
                continue
            trails = flags & (TERMINAL | CLOSING) != 0 or (
                flags & QUOTE != 0 and gap == GLUED and _closes(layout, token, stop)
            )
            if gap == PARAGRAPH_BREAK:
                starts_here = True
            elif ended and not trails:
                starts_here = _opens(layout, token, stop) or (seen & HAS_UPPER == 0 and gap != GLUED)
            elif after_dot and flags & CAPITALISED and gap != LINE_BREAK:
                starts_here = _ends_at_abbreviation(layout, sentence, token)
            else:
                starts_here = gap == LINE_BREAK and not _is_wrapped(layout, line, token, stop)
            if starts_here or _is_overlong(layout, sentence, token):
                starts[count] = sentence = token
                count, seen = count + 1, 0
            if gap >= LINE_BREAK:
                line = token
            seen, after_dot = seen | flags, flags & DOTTED != 0
            ended = (ended and trails) or (
                flags & TERMINAL != 0 and not _abbreviates(layout, sentence, token, stop)
            )
    return count


@inline
def _is_lower(flags: int) -> bool:
    return flags & (HAS_LOWER | HAS_UPPER) == HAS_LOWER


@inline
def _is_opener(layout: Layout, token: int) -> bool:
    """Whether the token is a function word with the capital that it has only at a sentence's start."""
    flags = layout.flags[token]
    is_letter = layout.end[token] - layout.start[token] == 1
    return flags & FUNCTION != 0 and flags & CAPITALISED != 0 and (flags & HAS_LOWER != 0 or is_letter)


@inline
def _abbreviates(layout: Layout, sentence: int, mark: int, stop: int) -> bool:
    """Whether a full stop or the like belongs to the short word before it: No. 3, U . S ., .NET."""
    if mark + 1 == stop or layout.gap[mark + 1] >= LINE_BREAK or layout.end[mark] - layout.start[mark] > 1:
        return False
    following, is_glued = layout.flags[mark + 1], layout.gap[mark + 1] == GLUED
    if mark == sentence or (is_glued and layout.gap[mark] != GLUED):
        return is_glued and following & WORDLIKE != 0
    word, letters = layout.flags[mark - 1], layout.end[mark - 1] - layout.start[mark - 1]
    if word & WORDLIKE == 0 or word & HAS_DIGIT:
        return False
    if following & HAS_DIGIT:
        return letters <= 3 and word & FUNCTION == 0
    is_apart = layout.gap[mark] != GLUED
    return is_apart and letters <= 2 and word & CAPITALISED != 0 and not _is_opener(layout, mark + 1)


@inline
def _closes(layout: Layout, token: int, stop: int) -> bool:
    return token + 1 == stop or layout.gap[token + 1] != GLUED or layout.flags[token + 1] & WORDLIKE == 0


@inline
def _opens(layout: Layout, token: int, stop: int) -> bool:
    """Whether the next word, past any quote or dash, may start a sentence."""
    if layout.gap[token] == GLUED and layout.flags[token] & (CAPITALISED | QUOTE) == 0:
        return False
    for ahead in range(token, min(stop, token + _LOOK_AHEAD)):
        if layout.flags[ahead] & WORDLIKE:
            return not _is_lower(layout.flags[ahead])
    return True


@inline
def _ends_at_abbreviation(layout: Layout, sentence: int, token: int) -> bool:
    abbreviation = layout.flags[token - 1]
    if abbreviation & TITLE_ABBREVIATION:
        return False
    if abbreviation & FINAL_ABBREVIATION or _is_opener(layout, token):
        return True
    # "в 2019 г." and "и т. д." end a sentence; "в г. Казани" does not.
    is_suffix = token - 2 >= sentence and layout.flags[token - 2] & (HAS_DIGIT | DOTTED) != 0
    return (
        is_suffix
        and abbreviation & CYRILLIC != 0
        and _is_lower(abbreviation)
        and layout.flags[token - 2] & HAS_UPPER == 0
    )


@inline
def _is_wrapped(layout: Layout, line: int, token: int, stop: int) -> bool:
    """Whether the line that ends before `token` was broken only to fit a width."""
    last, following = layout.flags[token - 1], layout.flags[token]
    if (
        _is_lower(following)
        or (_is_lower(last) and last & FUNCTION)
        or (last & DASH and layout.gap[token - 1] == GLUED)
    ):
        return True
    if _is_opener(layout, token):
        return False
    is_item = token - line <= _LIST_ITEM_TOKENS
    for earlier in range(line, token if is_item else line):
        is_item &= not _is_lower(layout.flags[earlier])
    next_stop, is_prose = token + 1, False
    while next_stop < stop and layout.gap[next_stop] < LINE_BREAK:
        is_prose |= _is_lower(layout.flags[next_stop])
        next_stop += 1
    is_item &= not (is_prose and _is_opener(layout, line))
    width, next_width = (
        layout.end[token] - layout.start[line],
        layout.end[next_stop - 1] - layout.start[token],
    )
    return not is_item and max(width, next_width) <= _WIDEST_WRAP and width * 2 >= next_width


@inline
def _is_overlong(layout: Layout, sentence: int, token: int) -> bool:
    if token - sentence < LONG_SENTENCE:
        return False
    between_words = _is_lower(layout.flags[token - 1]) and _is_lower(layout.flags[token])
    return token - sentence >= MAX_SENTENCE or (between_words and layout.flags[token] & FUNCTION != 0)
