"""Documents as one padded run of units, where a unit is a word with or without its case.

Pads stand around every sentence, so a window needs no test for a sentence's ends.
"""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, step
from ner_core.memory import AHEAD, grown, prefetch
from ner_core.tagging.gate import REACH
from ner_core.tagging.lexicon import CAPITAL_LEVELS, USUALLY_LOWER, casing_of
from ner_core.tagging.model import Entries
from ner_core.tagging.word_features import BOUNDARY, CLOSES, JOINING, OPENS, TRAITS, VARIANT_BITS
from ner_core.text.cutting import GLUED
from ner_core.text.hashing import as_int
from ner_core.text.spelling import HAS_LOWER, HAS_UPPER, QUOTE, WORDLIKE
from ner_core.text.tokens import Tokenizer, Tokens
from ner_core.text.word_lists import FUNCTION
from ner_core.text.words import Words

PAD = REACH
# How to treat letter case.
AS_WRITTEN, WHERE_IT_TELLS, IGNORED = range(3)
_FIRST_ROOM = 1 << 19
_RECENT_WORDS = 1 << 13
_SHORT_WORD = 3
_HYPHEN, _LEFT_BRACKET, _RIGHT_BRACKET = b"-()"


class Layout(NamedTuple):
    """By position: its unit and token, the distances back and on to a word of its document that may have its
    stem (0 if none), and its gazetteer mark. `note` is the document's first word, which hints at its topic,
    or under the thesis preset the token's part of speech.
    """

    unit: np.ndarray
    token: np.ndarray
    back: np.ndarray
    on: np.ndarray
    mark: np.ndarray
    note: np.ndarray


_TYPES = (np.int32, np.int32, np.int32, np.int32, np.uint8, np.uint32)


class Units:
    """Numbers the units of a tokenizer's words as they are met. Unit 0 is the pad."""

    def __init__(self, tokenizer: Tokenizer, lexicon: Entries) -> None:
        self.tokenizer = tokenizer
        self.lexicon = lexicon
        self.generation = tokenizer.generation
        self.size = 1
        self.sources = np.array([BOUNDARY << VARIANT_BITS], np.int32)
        self.traits = np.zeros((0, TRAITS), np.uint32)
        self._unit_of = np.zeros((1 << VARIANT_BITS, 0), np.int32)  # by variant and word

    def forget(self) -> None:
        """Start again, in the same memory, after the tokenizer has forgotten its words."""
        self.generation, self.size = self.tokenizer.generation, 1
        self._unit_of[:] = 0

    def lay_out(
        self, tokens: Tokens, docs: np.ndarray, case: int, speech: np.ndarray | None
    ) -> tuple[Layout, np.ndarray]:
        """The layout of these documents, and where each starts in it, with the end last."""
        sizes = np.diff(tokens.doc_tokens)[docs] + PAD * np.diff(tokens.doc_sentences)[docs]
        starts = np.cumsum(np.append(PAD, sizes))
        layout = Layout(*(np.zeros(starts[-1] + 1, dtype) for dtype in _TYPES))
        words = self.tokenizer.words
        if (known := self._unit_of.shape[1]) < len(words.raw):
            smaller, self._unit_of = self._unit_of, np.zeros((len(self._unit_of), len(words.raw)), np.int32)
            self._unit_of[:, :known] = smaller
        self.sources = with_room(self.sources, self.size + len(tokens.word))
        recent = np.zeros(_RECENT_WORDS, np.int32)
        self.size = _lay_out(
            tokens, docs, words, self.lexicon, case, self._unit_of, self.sources, self.size, recent, layout
        )
        if speech is not None and len(speech):
            layout.note[:] = speech[layout.token]
        self.traits = with_room(self.traits, self.size)
        return layout, starts


def with_room(array: np.ndarray, rows: int) -> np.ndarray:
    """The array, or a longer copy that will not need to grow again soon. Rows cost nothing until used."""
    return array if len(array) >= rows else grown(array, max(2 * rows, _FIRST_ROOM))


@hot_kernel
def _lay_out(
    tokens: Tokens,
    docs: np.ndarray,
    words: Words,
    lexicon: Entries,
    case: int,
    unit_of: np.ndarray,
    sources: np.ndarray,
    size: int,
    recent: np.ndarray,
    layout: Layout,
) -> int:
    position = PAD
    for doc in docs:
        doc_start = position
        topic = np.uint64(0)
        if case != AS_WRITTEN and tokens.doc_tokens[doc] < tokens.doc_tokens[doc + 1]:
            topic = words.lower[tokens.word[tokens.doc_tokens[doc]]]
        for sentence in range(tokens.doc_sentences[doc], tokens.doc_sentences[doc + 1]):
            first, stop = tokens.sentence_tokens[sentence], tokens.sentence_tokens[sentence + 1]
            caseless = case == IGNORED or (
                case == WHERE_IT_TELLS and _is_caseless(tokens, words, lexicon, first, stop)
            )
            for token in range(np.uint64(first), np.uint64(stop)):
                word, here = np.uint64(tokens.word[token]), np.uint64(position)
                coming = tokens.word[min(token + AHEAD, np.uint64(len(tokens.word) - 1))]
                prefetch(unit_of, coming)
                prefetch(words.stem, coming)
                variant = np.uint64(caseless)
                if tokens.flags[token] & WORDLIKE == 0:
                    variant |= np.uint64(_side(tokens, words, as_int(token), stop))
                if unit_of[variant, word] == 0:
                    unit_of[variant, word], sources[size] = size, word << np.uint64(VARIANT_BITS) | variant
                    size += 1
                layout.unit[here], layout.token[here] = unit_of[variant, word], token
                layout.note[here] = topic
                slot = words.stem[word] >> np.uint64(32) & np.uint64(_RECENT_WORDS - 1)
                last, recent[slot] = recent[slot], position
                layout.back[here] = layout.on[np.uint64(last)] = (position - last) * (last >= doc_start)
                position += 1
            position += PAD
    return size


@step
def _side(tokens: Tokens, words: Words, token: int, stop: int) -> int:
    """OPENS or CLOSES for a bracket, or a quote whose spacing tells; JOINING for a hyphen; or 0."""
    character = words.chars[words.offsets[tokens.word[token]]]
    if character in (_LEFT_BRACKET, _RIGHT_BRACKET):
        return OPENS if character == _LEFT_BRACKET else CLOSES
    follows = tokens.gap[token] == GLUED
    leads = token + 1 < stop and tokens.gap[token + 1] == GLUED and tokens.flags[token + 1] & WORDLIKE != 0
    if tokens.flags[token] & QUOTE:
        return (
            OPENS
            if leads and not (follows and tokens.flags[token - 1] & WORDLIKE)
            else CLOSES * (follows and not leads)
        )
    return JOINING * (character == _HYPHEN and follows and leads)


@step
def _is_caseless(tokens: Tokens, words: Words, lexicon: Entries, first: int, stop: int) -> bool:
    """Whether the sentence is all in one case, or in Title Case."""
    seen, has_ordinary = 0, False
    for token in range(np.uint64(first), np.uint64(stop)):
        seen |= tokens.flags[token]
        is_long = tokens.end[token] - tokens.start[token] > _SHORT_WORD
        has_ordinary |= is_long & (tokens.flags[token] & (HAS_UPPER | HAS_LOWER | FUNCTION) == HAS_LOWER)
        if has_ordinary and seen & HAS_UPPER:
            return False
    if seen & (HAS_UPPER | HAS_LOWER) != HAS_UPPER | HAS_LOWER:
        return seen & (HAS_UPPER | HAS_LOWER) != 0
    # A line of names has capitals throughout too, but not on ordinary words.
    ordinary = lower = 0
    for token in range(first + 1, stop):
        flags = tokens.flags[token]
        if flags & HAS_UPPER and flags & HAS_LOWER:
            level = casing_of(lexicon, words.lower[tokens.word[token]]) & CAPITAL_LEVELS
            ordinary += flags & FUNCTION != 0 or 0 < level <= USUALLY_LOWER
        lower += flags & (HAS_UPPER | HAS_LOWER) == HAS_LOWER
    return ordinary > lower // 2
