"""What a Russian word may be: each reading is a lemma, its agreement and cases, and a weight.

Weights are on the scale of documents in the corpus that the tables were counted from.
"""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.names.morphology import (
    ADJECTIVE,
    AGREEMENTS,
    CASES,
    COUNT_UNITS,
    FEMININE,
    FORM_AGREEMENT,
    FORM_CASES,
    FORM_CUT,
    FORM_ENDING,
    FORM_ROLE,
    GENERIC,
    MAX_ENDING,
    MAX_SUFFIX,
    PARADIGM_BITS,
    Morphology,
    lexeme_key,
    run_of,
    stem_slot,
)
from ner_core.text.characters import is_upper, lower, plain
from ner_core.text.hashing import SEED, as_int, find, mix
from ner_core.text.markup import HYPHEN
from ner_core.text.spelling import MAX_SPELLING

MAX_READINGS = 8
READING = np.dtype(
    [("weight", "f4"), ("lemma", "u4"), ("form", "u2")]
    + [(name, "i1") for name in ("cases", "agreement", "role", "changes")],
    align=True,
)
# A word declines in its letters `first:stop`. `adjectives` and `states` have a bit for each likely state.
# A compound remembers the form of its first part that goes with the reading last chosen for its last.
ENTRY = np.dtype(
    [("adjectives", "u4"), ("states", "u4"), ("first_part_form", "i2"), ("first_part_choice", "i1")]
    + [
        (name, "i1")
        for name in ("count", "first", "stop", "is_known", "is_compound", "is_generic", "is_sure", "heaviest")
    ],
    align=True,
)

# The weight of all guesses at a word, and of its being an acronym if it is in capitals, by its length.
_GUESSED = np.array([0, 0, 0.05, 0.03, 0.01, 0.003, 0.001])
_ACRONYM = np.array([0, 0, 1000, 100, 2, 0.3, 0.003])
_ACRONYM_AGREEMENT, _GUESSED_IF_KNOWN = np.array([1.0, 0.6, 0.1, 0.2]), 0.1
_NEGLIGIBLE, _UNLIKELY, _SURE = 1e-5, 2e-3, 0.999
_WIVES, _VOWELS = 0.001, tuple(map(ord, "аеиоуыэюя"))
_ON = tuple(map(ord, "-на-"))


class Readings(NamedTuple):
    """A cache. `row` (words, 2) has 1 + a word's row of `entries` and of `readings` (rows, MAX_READINGS)."""

    row: np.ndarray
    entries: np.ndarray
    readings: np.ndarray
    size: np.ndarray
    prefixes: np.ndarray

    @classmethod
    def empty(cls) -> "Readings":
        tables = np.zeros((0, 2), np.int32), np.zeros(0, ENTRY), np.zeros((0, MAX_READINGS), READING)
        return cls(*tables, np.zeros(1, np.int64), np.zeros(MAX_SPELLING + 1, np.uint64))


@hot_kernel
def read_word(morph: Morphology, chars: np.ndarray, is_person: int, cache: Readings, row: int) -> None:
    """Fill a row of the cache with the readings of the word spelt `chars`."""
    entry, found = cache.entries[row], cache.readings[row]
    first, stop = _declined_part(chars)
    part, prefixes = chars[first:stop], cache.prefixes
    if len(part) < 2:
        entry.count = entry.states = 0
        return
    count = known = as_int(0)
    if first:
        count = known = _look_up(morph, chars[:stop], first, is_person, prefixes, found)
    if count == 0:
        count = _look_up(morph, part, as_int(0), is_person, prefixes, found)
    entry.first, entry.stop, entry.is_known, entry.is_compound = (
        first,
        stop,
        count > 0,
        first > 0 and known == 0,
    )
    length = min(len(part), len(_GUESSED) - 1)
    small = _small_letters(part)
    if small == 0:
        for form in range(AGREEMENTS):
            weight = _ACRONYM[length] * _ACRONYM_AGREEMENT[form]
            count = _add(
                morph.forms, morph.counts, prefixes[: len(part) + 1], is_person, form, weight, found, count
            )
    # A known word may still be someone's surname, or begin a foreign name, but hardly in small letters.
    if (small or len(part) > length) and not (entry.is_known and small == len(part)):
        share = _GUESSED[length] * (_GUESSED_IF_KNOWN if entry.is_known and not is_person else 1.0)
        count = _guess(morph, part, prefixes, is_person, share, found, count)
    if is_person and _letter(part[-1]) not in _VOWELS:
        # A man's surname that ends in a consonant may be a woman's, and then does not decline.
        weight = _WIVES * _weight_as_written(found, count)
        count = _add(
            morph.forms, morph.counts, prefixes[: len(part) + 1], is_person, FEMININE, -weight, found, count
        )
    if 0 < small <= 2 < len(part) - 1 and is_upper(part[-small - 2]):
        # МИДе: the small letters are the ending.
        for k in range(count):
            form = morph.forms[found[k].form]
            found[k].weight *= form[FORM_CUT] == small and form[FORM_ENDING] == 0
    _sum_up(found, count, cache.entries, row)


@hot_kernel
def _look_up(
    morph: Morphology, chars: np.ndarray, part: int, is_person: int, prefixes: np.ndarray, found: np.ndarray
) -> int:
    """Write the dictionary's readings, and return how many. Lemmas and `prefixes` hash from letter `part`."""
    whole, count, ending = SEED, as_int(0), SEED
    for i in range(part):
        whole = mix(whole, _letter(chars[i]))
    prefixes[0] = SEED
    for i in range(part, len(chars)):
        prefixes[i - part + 1] = mix(prefixes[i - part], _letter(chars[i]))
    for split in range(len(chars), max(part, len(chars) - MAX_ENDING) - 1, -1):
        stem = whole if part else prefixes[split]
        for i in range(part, split if part else 0):
            stem = mix(stem, _letter(chars[i]))
        slot, mark = stem_slot(morph.stems, stem)
        while morph.stems[slot]:
            if morph.stems[slot] >> PARADIGM_BITS == mark:
                first, stop = run_of(morph.endings, mix(ending, morph.stems[slot] & (1 << PARADIGM_BITS) - 1))
                for run in range(first, stop):
                    form, weight = (
                        as_int(morph.run_forms[run]),
                        np.float64(morph.run_weights[run, is_person]),
                    )
                    count = _add(
                        morph.forms,
                        morph.counts,
                        prefixes[: len(chars) - part + 1],
                        is_person,
                        form,
                        weight,
                        found,
                        count,
                    )
            slot = slot + 1 & len(morph.stems) - 1
        ending = mix(ending, _letter(chars[split - 1]))
    return count


@inline
def _guess(
    morph: Morphology,
    chars: np.ndarray,
    prefixes: np.ndarray,
    is_person: int,
    share: float,
    found: np.ndarray,
    count: int,
) -> int:
    """Add the readings of the words that end most like this one."""
    suffix, first, stop, is_known = SEED, 0, 0, count > 0
    for length in range(1, min(MAX_SUFFIX, len(chars)) + 1):
        suffix = mix(suffix, _letter(chars[len(chars) - length]))
        run = run_of(morph.suffixes, mix(suffix, is_person))
        if run[0] == run[1]:
            break
        first, stop = run
    for row in range(first, stop):
        form = as_int(morph.run_forms[row])
        is_odd = is_known and morph.forms[form, FORM_ROLE] == ADJECTIVE
        if len(chars) - morph.forms[form, FORM_CUT] >= 2 and not is_odd:
            weight = -share * morph.run_weights[row, is_person]
            count = _add(
                morph.forms, morph.counts, prefixes[: len(chars) + 1], is_person, form, weight, found, count
            )
    return count


@hot_kernel
def _add(
    forms: np.ndarray,
    counts: np.ndarray,
    prefixes: np.ndarray,
    is_person: int,
    form: int,
    weight: float,
    found: np.ndarray,
    count: int,
) -> int:
    """Add a reading, in place of the lightest if there is no room. A guess has a negative weight."""
    if weight == 0:
        return count
    cases, agreement = forms[form, FORM_CASES], forms[form, FORM_AGREEMENT]
    role, cut = forms[form, FORM_ROLE], forms[form, FORM_CUT]
    key = prefixes[-1 - cut]
    is_adjective = role == ADJECTIVE and not is_person
    for column in range(FORM_ENDING, forms.shape[1]):
        if forms[form, column] == 0:
            break
        key = mix(key, forms[form, column])
    lemma, lightest = np.uint32(mix(key, is_adjective) >> np.uint64(32)), 0
    for k in range(count):
        other = found[k]
        if other.lemma == lemma and other.agreement == agreement:
            other.weight += abs(weight)
            other.cases |= cases if weight > 0 else 0
            other.role = max(other.role, role)
            return count
        lightest = k if other.weight < found[lightest].weight else lightest
    weight = abs(weight) + max(find(counts, lexeme_key(lemma, agreement, is_person)), 0) / COUNT_UNITS
    if count < MAX_READINGS or weight > found[lightest].weight:
        reading = found[count if count < MAX_READINGS else lightest]
        reading.weight, reading.lemma, reading.form = weight, lemma, form
        reading.cases, reading.agreement, reading.role = cases, agreement, role
        reading.changes = cut > 0 or forms[form, FORM_ENDING] > 0
    return min(count + 1, MAX_READINGS)


@inline
def _sum_up(found: np.ndarray, count: int, entries: np.ndarray, row: int) -> None:
    """Drop the negligible readings, and describe the rest in the entry."""
    heaviest = 0
    for k in range(count):
        heaviest = k if found[k].weight > found[heaviest].weight else heaviest
    most, lemma = found[heaviest].weight, found[heaviest].lemma
    entry, kept, total, agreeing = entries[row], 0, 0.0, 0.0
    entry.adjectives, entry.states, entry.is_generic, entry.first_part_choice = 0, 0, 0, -1
    for k in range(count):
        reading = found[k]
        if reading.weight > most * _UNLIKELY:
            states = as_int(reading.cases) << CASES * reading.agreement
            entry.states |= states
            entry.adjectives |= states if reading.role == ADJECTIVE else 0
            entry.is_generic |= reading.role == GENERIC
        if reading.weight > most * _NEGLIGIBLE:
            total, agreeing = total + reading.weight, agreeing + reading.weight * (reading.lemma == lemma)
            found[kept] = found[k]
            entry.heaviest = kept if k == heaviest else entry.heaviest
            kept += 1
    entry.count, entry.is_sure = kept, agreeing >= total * _SURE


@inline
def _weight_as_written(found: np.ndarray, count: int) -> float:
    weight = 0.0
    for k in range(count):
        weight += found[k].weight * (found[k].changes == 0)
    return weight


@inline
def _declined_part(chars: np.ndarray) -> tuple[int, int]:
    """The letters after the last hyphen, or before -на-, as in Ростов-на-Дону."""
    first = 0
    for i in range(len(chars) - 1):
        if chars[i] == HYPHEN:
            if (
                i + 3 < len(chars)
                and (chars[i], lower(chars[i + 1]), lower(chars[i + 2]), chars[i + 3]) == _ON
            ):
                return first, i
            first = i + 1
    return first, len(chars)


@inline
def _small_letters(chars: np.ndarray) -> int:
    """How many letters follow the last capital."""
    count = 0
    while count < len(chars) and not is_upper(chars[len(chars) - 1 - count]):
        count += 1
    return count


@inline
def _letter(code: int) -> int:
    return lower(plain(code))
