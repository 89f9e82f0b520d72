"""Mentions written out from the clean spellings of their words."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.compiled import hot_kernel, inline
from ner_core.memory import prefetch
from ner_core.text import Mentions, Tokens
from ner_core.text.buffers import string_array
from ner_core.text.characters import REPLACEMENT, plain
from ner_core.text.cutting import GLUED, LINE_BREAK
from ner_core.text.hashing import as_int
from ner_core.text.spelling import CAPITALISED, DASH, DOTTED, LETTERS, QUOTE
from ner_core.text.words import Words

_BLANK, _DOUBLE_QUOTE = b' "'
_MAX_CHARACTER_BYTES = 4
_MENTIONS_AHEAD = 6


class Spans(NamedTuple):
    """Mentions as tokens `first:stop`, and the first and stop token of each one's document. All int64."""

    first: np.ndarray
    stop: np.ndarray
    doc_first: np.ndarray
    doc_stop: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens, mentions: Mentions) -> "Spans":
        bounds = tokens.doc_tokens.take(mentions.doc), tokens.doc_tokens.take(mentions.doc + 1)
        return cls(mentions.first.astype(np.int64), mentions.stop.astype(np.int64), *bounds)


class Text(NamedTuple):
    """What this package's kernels read of `Tokens` and, from `chars` on, of `Words`."""

    word: np.ndarray
    flags: np.ndarray
    gap: np.ndarray
    chars: np.ndarray
    offsets: np.ndarray
    lower: np.ndarray
    stem: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens, words: Words) -> "Text":
        return cls(tokens.word, tokens.flags, tokens.gap, words.chars, words.offsets, words.lower, words.stem)


class Respellings(NamedTuple):
    """Token k of the mentions' tokens becomes `chars[offsets[k]:offsets[k + 1]]`, unless that is empty."""

    chars: np.ndarray
    offsets: np.ndarray


def write_names(tokens: Tokens, text: Text, spans: Spans, respellings: Respellings | None = None) -> pa.Array:
    """One string a mention, with single spaces between its words."""
    respellings = respellings or Respellings(np.empty(0, np.uint32), np.empty(0, np.int64))
    characters = source_bytes(tokens, spans) + len(spans.first) + len(respellings.chars)
    data, offsets = (
        np.empty(characters * _MAX_CHARACTER_BYTES, np.uint8),
        np.zeros(len(spans.first) + 1, np.int64),
    )
    _write(text, spans, respellings, data, offsets)
    return string_array(data[: offsets[-1]].copy(), offsets)


def source_bytes(tokens: Tokens, spans: Spans) -> int:
    """The size of the mentions' text, which their spellings have no more characters than."""
    return int((tokens.byte_end.take(spans.stop - 1) - tokens.byte_start.take(spans.first)).sum())


@hot_kernel
def _write(text: Text, spans: Spans, respelt: Respellings, data: np.ndarray, offsets: np.ndarray) -> None:
    size = slot = 0
    for mention in range(len(spans.first)):
        prefetch(text.offsets, _first_word(text, spans, mention + 2 * _MENTIONS_AHEAD))
        prefetch(text.chars, text.offsets[_first_word(text, spans, mention + _MENTIONS_AHEAD)])
        first, stop, in_quotes = spans.first[mention], spans.stop[mention], False
        for token in range(first, stop):
            if token > first and _is_spaced(text, token):
                size = _put(data, size, _BLANK)
            if len(respelt.offsets) and respelt.offsets[slot] < respelt.offsets[slot + 1]:
                size = _put_run(data, size, respelt.chars, respelt.offsets[slot], respelt.offsets[slot + 1])
            else:
                size = _put_word(data, size, text, token)
            in_quotes ^= is_double_quote(text, token)
            slot += 1
        # Corpora end a span such as ОАО «Газпром» before its closing quote as often as after it.
        if in_quotes and stop < spans.doc_stop[mention] and is_double_quote(text, stop):
            size = _put_word(data, size, text, stop)
        offsets[mention + 1] = size


@inline
def _first_word(text: Text, spans: Spans, mention: int) -> int:
    return text.word[spans.first[min(mention, len(spans.first) - 1)]]


@inline
def is_double_quote(text: Text, token: int) -> bool:
    return (
        text.flags[token] & QUOTE != 0 and plain(text.chars[text.offsets[text.word[token]]]) == _DOUBLE_QUOTE
    )


@inline
def _is_spaced(text: Text, token: int) -> bool:
    before = text.flags[token - 1]
    if text.gap[token] == GLUED:
        # Initials lack a space, or only a tag or an invisible character parted two words.
        return before & LETTERS != 0 and text.flags[token] & (CAPITALISED | DOTTED) == CAPITALISED
    return not (text.gap[token] == LINE_BREAK and before & DASH != 0 and text.gap[token - 1] == GLUED)


@inline
def _put_word(data: np.ndarray, size: int, text: Text, token: int) -> int:
    word = text.word[token]
    return _put_run(data, size, text.chars, text.offsets[word], text.offsets[word + 1])


@inline
def _put_run(data: np.ndarray, size: int, chars: np.ndarray, first: int, stop: int) -> int:
    for i in range(np.uint64(first), np.uint64(stop)):
        size = _put(data, size, as_int(chars[i]))
    return size


@inline
def _put(data: np.ndarray, size: int, code: int) -> int:
    """Append a code point as UTF-8."""
    if code < 0x80:
        data[np.uint64(size)] = code
        return size + 1
    if code < 0x800:
        data[np.uint64(size)], data[np.uint64(size + 1)] = 0xC0 | code >> 6, 0x80 | code & 0x3F
        return size + 2
    if 0xD800 <= code < 0xE000 or code > 0x10FFFF:
        code = REPLACEMENT
    width = 3 if code < 0x10000 else 4
    data[size] = (0xF00 >> width) & 0xFF | code >> 6 * (width - 1)
    for k in range(1, width):
        data[size + k] = 0x80 | (code >> 6 * (width - 1 - k)) & 0x3F
    return size + width
