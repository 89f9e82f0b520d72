"""The compiled tables of Russian morphology, and their file."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ner_core import store
from ner_core.compiled import inline
from ner_core.text.hashing import Hash, Integer, as_int, find, pair

FORMAT = store.Format("morphology", 1)
BUNDLED_MORPHOLOGY = store.BUNDLED / "ru.morph"

# A set of cases has a bit for each, the nominative lowest. A state is an agreement and a case.
CASES, NOMINATIVE, ANY_CASE = 6, 1, 0b111111
MASCULINE, FEMININE, NEUTER, PLURAL = range(4)
AGREEMENTS = 4
# A GENERIC noun, such as город, may be followed by a name that declines too.
NOUN, ADJECTIVE, GENERIC = range(3)

# Columns of `forms`. The first AGREEMENTS forms are those of a word that does not decline.
FORM_CASES, FORM_AGREEMENT, FORM_ROLE, FORM_CUT, FORM_ENDING = range(5)
MAX_ENDING, MAX_SUFFIX = 7, 5
PARADIGM_BITS, RUN_BITS = 12, 8
COUNT_UNITS, CONTEXT_UNITS = 64, 16
CONTEXT_ROWS, CONTEXT_COLUMNS = 1 << 16, CASES + 2
# Columns of `context` past the cases.
FOR_FEMININE, FOR_PLURAL = CASES, CASES + 1


class Morphology(NamedTuple):
    """Whatever comes in two is for other names first and then for people's.

    - `stems`: open addressing; each uint32 has high bits of a stem's hash, then one of its paradigms.
    - `forms`: how to reach the nominative: cut some letters, and add an ending that stops at a 0.
    - `endings`, `suffixes`: from a paradigm and an ending, and from the last letters of a word that the
      dictionary may lack, to a run of `run_forms` and `run_weights` (rows, 2).
    - `counts`: from a lexeme to the number of documents that named it, in COUNT_UNITS.
    - `titles`: from `Words.lower` of a common noun for a person, such as министра, to its cases and gender.
    - `context`: logits in CONTEXT_UNITS, for each hashed feature of a name's neighbours.
    """

    stems: np.ndarray
    forms: np.ndarray
    endings: np.ndarray
    suffixes: np.ndarray
    run_forms: np.ndarray
    run_weights: np.ndarray
    counts: np.ndarray
    titles: np.ndarray
    context: np.ndarray


@functools.cache
def read_morphology(path: Path = BUNDLED_MORPHOLOGY) -> Morphology:
    return Morphology(**store.read_arrays(path, FORMAT).arrays)


@inline
def run_of(table: np.ndarray, key: Hash) -> tuple[int, int]:
    """The rows of `run_forms` that a key of `endings` or `suffixes` has; none if it is missing."""
    packed = max(find(table, key), 0)
    return packed >> RUN_BITS, (packed >> RUN_BITS) + (packed & (1 << RUN_BITS) - 1)


@inline
def stem_slot(stems: np.ndarray, stem: Hash) -> tuple[int, int]:
    """Where to start looking for a stem, and the bits that mark it there, which are never 0."""
    return as_int(stem >> np.uint64(1)) & len(stems) - 1, as_int(stem >> np.uint64(32 + PARADIGM_BITS)) | 1


@inline
def lexeme_key(lemma: Integer, agreement: Integer, is_person: Integer) -> Hash:
    return pair(lemma, agreement * 2 + is_person)
