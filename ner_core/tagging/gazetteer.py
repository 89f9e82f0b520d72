"""The knowledge base as a feature. The model copies its names, so another one cannot harm tagging."""

from pathlib import Path

import numpy as np

from ner_core.compiled import hot_kernel, step
from ner_core.tagging.layout import Layout
from ner_core.tagging.lookup import look_up, make_entries
from ner_core.tagging.machine import SINGLE, TAGS, tag_at
from ner_core.tagging.model import Entries
from ner_core.tagging.word_features import CAPITAL, CASELESS, STATE
from ner_core.text.hashing import MISSING
from ner_core.text.name_keys import EMPTY_NAME, IGNORED_IN_NAMES, extend_key
from ner_core.text.tokens import Tokens

MAX_NAMES = 200_000
# An entry's columns: what the name is like (never 0), the same without one fold, and the folds that vouch.
_CLASS, _HELD_OUT_CLASS, _FOLDS = range(3)
_LINK_LEVELS = np.array([0.1, 0.3, 0.6])
_LONGEST = 7


def names_from(kb: Path, feature: str) -> Entries:
    """One word and yes or no ("flag"), one word and its link probability, or whole names with types too."""
    from ner_core.linking import name_list

    names = name_list(kb, MAX_NAMES)
    classes = np.ones((2, len(names.key)), np.int64)
    if feature != "flag":
        classes += np.searchsorted(_LINK_LEVELS, [names.link_probability, names.held_out_probability])
    if feature == "names":
        classes += (len(_LINK_LEVELS) + 1) * (names.type + 1)
    kept = names.words <= (_LONGEST if feature == "names" else 1)
    return make_entries(names.key[kept], np.stack([*classes, names.folds], axis=1)[kept].astype(np.uint8))


@hot_kernel
def mark_names(
    tokens: Tokens,
    stems: np.ndarray,
    traits: np.ndarray,
    names: Entries,
    any_case: bool,
    starts: np.ndarray,
    folds: np.ndarray,
    layout: Layout,
) -> None:
    """Mark the longest names, left to right. A document's own fold, -1 for none, vouches for nothing."""
    for doc in range(len(folds)):
        visible, at = ~(1 << folds[doc]) if folds[doc] >= 0 else -1, starts[doc]
        while at < starts[doc + 1]:
            unit, length = np.uint64(layout.unit[np.uint64(at)]), 1
            if traits[unit, STATE] & (CAPITAL | CASELESS) or (any_case and unit):
                length, kind = _longest(tokens, stems, names, visible, layout, at)
                for i in range(length if kind else 0):
                    layout.mark[at + i] = kind * TAGS + (SINGLE if length == 1 else tag_at(i, 0, length))
            at += length


@step
def _longest(
    tokens: Tokens, stems: np.ndarray, names: Entries, visible: int, layout: Layout, at: int
) -> tuple[int, int]:
    """The length and class of the longest name that starts here, or (1, 0)."""
    key, length, kind = EMPTY_NAME, 1, 0
    for i in range(_LONGEST):
        token = layout.token[at + i]
        if layout.unit[at + i] == 0 or (i == 0 and tokens.flags[token] & IGNORED_IN_NAMES):
            break
        if tokens.flags[token] & IGNORED_IN_NAMES == 0:
            key = extend_key(key, stems[tokens.word[token]], tokens.flags[token])
            entry = look_up(names, key)
            if entry != MISSING and names.values[entry, _FOLDS] & visible:
                column = _HELD_OUT_CLASS if names.values[entry, _FOLDS] & ~visible else _CLASS
                length, kind = i + 1, np.int64(names.values[entry, column])  # type: ignore[assignment]
    return length, kind
