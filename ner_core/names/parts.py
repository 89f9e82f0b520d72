"""Normal forms cut into the words that grouping compares."""

import functools
from typing import NamedTuple

import numpy as np

from ner_core.compiled import inline
from ner_core.text.characters import OTHER_LETTER, decode, kind_of, lower, plain
from ner_core.text.hashing import SEED, build_table, find, mix
from ner_core.text.spelling import lower_keys

# Marks of a part. A FORM is a legal form or an article, which a name may have or lack.
FORM, LINK, GENERATION, INITIAL, HAS_UPPER, HAS_LOWER = (1 << bit for bit in range(6))
LEGAL_FORMS = """inc incorporated corp corporation co company ltd limited plc llc llp lp ag gmbh nv sa spa ab
    ооо оао зао пао ао нао гк фгуп гуп муп ано"""
_LISTS = {
    FORM: f"the {LEGAL_FORMS}",
    LINK: "of and for on in at to de и по в на с о об для при за против",
    GENERATION: "jr sr ii iii iv junior senior младший старший",
}
_APOSTROPHE = ord("'")


class Parts(NamedTuple):
    """The words of a document's names: a key without case or accents, the first letter, and marks."""

    key: np.ndarray
    letter: np.ndarray
    marks: np.ndarray

    @classmethod
    def allocate(cls, room: int) -> "Parts":
        return cls(*(np.empty(room, t) for t in (np.uint64, np.int32, np.uint8)))


@functools.cache
def marked_parts() -> np.ndarray:
    """A table from a part's key to FORM, LINK or GENERATION."""
    marks = {word: mark for mark, words in _LISTS.items() for word in words.split()}
    return build_table(lower_keys(list(marks)), np.array(list(marks.values())))


@inline
def cut_parts(data: np.ndarray, i: int, end: int, marked: np.ndarray, parts: Parts, count: int) -> int:
    """Append the parts of the name `data[i:end]`, and return how many there now are."""
    key, letter, length, marks = SEED, 0, 0, 0
    while i < end or length:
        code, i = decode(data, i, end)
        if kind_of(code) <= OTHER_LETTER:
            folded = lower(plain(code))
            key, letter, length = mix(key, folded), letter if length else folded, length + 1
            marks |= HAS_LOWER if folded == plain(code) else HAS_UPPER
        elif length and code != _APOSTROPHE:
            marks |= INITIAL if length == 1 else max(find(marked, key), 0)
            parts.key[count], parts.letter[count], parts.marks[count] = key, letter, marks
            key, length, marks, count = SEED, 0, 0, count + 1
    return count
