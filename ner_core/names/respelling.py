"""Russian words rewritten in the nominative of their most believed lemma, in the letter case that they had."""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.names.morphology import ADJECTIVE, FORM_CUT, FORM_ENDING, NOMINATIVE, Morphology
from ner_core.names.phrases import NO_ENTRY, is_ordinal_ending
from ner_core.names.readings import Readings, look_up
from ner_core.names.writing import Respellings, Spans, Text
from ner_core.text.characters import is_upper

_NO_READING = -1
_ORDINAL_ENDINGS = tuple(map(ord, "йяее"))
_TO_CAPITAL = ord("А") - ord("а")
_SHORTEST_FIRST_PART = 4


@hot_kernel
def respell(
    morph: Morphology,
    text: Text,
    spans: Spans,
    cache: Readings,
    entry: np.ndarray,
    belief: np.ndarray,
    is_person: np.ndarray,
    out: Respellings,
) -> None:
    """Fill `out`. The cache needs a spare row."""
    slot = size = out.offsets[0] = len(entry) * 0
    for mention in range(len(spans.first)):
        first, stop = spans.first[mention], spans.stop[mention]
        for token in range(first, stop):
            row = entry[slot]
            if row != NO_ENTRY:
                choice = _choice(cache, row, belief, slot)
                if choice != _NO_READING:
                    chars = text.chars[text.offsets[text.word[token]] : text.offsets[text.word[token] + 1]]
                    size = _respell_word(
                        morph, chars, np.int64(is_person[mention]), cache, row, choice, out.chars, size
                    )
            elif (
                first + 2 <= token < stop - 1
                and entry[slot + 1] != NO_ENTRY
                and is_ordinal_ending(text, token)
            ):
                choice = _choice(cache, entry[slot + 1], belief, slot + 1)
                if choice != _NO_READING and cache.readings[entry[slot + 1], choice].changes:
                    out.chars[size] = _ORDINAL_ENDINGS[cache.readings[entry[slot + 1], choice].agreement]
                    size += 1
            slot += 1
            out.offsets[slot] = size


@inline
def _choice(cache: Readings, row: int, belief: np.ndarray, slot: int) -> int:
    """The best reading of the best lemma, unless the word more likely fits no reading."""
    choice, best, count, unexplained = _NO_READING, (0.0, np.float32(0)), cache.entries[row].count, 1.0
    for k in range(count):
        total, unexplained = 0.0, unexplained - belief[slot, k]
        for other in range(count if belief[slot, k] > 0.01 else 0):
            total += belief[slot, other] * (cache.readings[row, other].lemma == cache.readings[row, k].lemma)
        if (total, belief[slot, k]) > best:
            choice, best = k, (total, belief[slot, k])
    return choice if best[0] > unexplained else _NO_READING


@inline
def _respell_word(
    morph: Morphology,
    chars: np.ndarray,
    is_person: int,
    cache: Readings,
    row: int,
    choice: int,
    out: np.ndarray,
    size: int,
) -> int:
    entry, reading = cache.entries[row], cache.readings[row, choice]
    done, form = np.int64(entry.first) * 0, _NO_READING
    if entry.is_compound and entry.first > _SHORTEST_FIRST_PART and reading.cases != NOMINATIVE:
        form = _first_part_form(morph, chars[: entry.first - 1], is_person, cache, row, choice)
    if form != _NO_READING:
        done = entry.first - 1
        size = _put_part(morph.forms, form, chars[:done], out, size)
    elif not reading.changes:
        return size
    size = _put_part(morph.forms, np.int64(reading.form), chars[done : entry.stop], out, size)
    for i in range(entry.stop, len(chars)):
        out[size + i - entry.stop] = chars[i]
    return size + len(chars) - entry.stop


@inline
def _first_part_form(
    morph: Morphology, chars: np.ndarray, is_person: int, cache: Readings, row: int, choice: int
) -> int:
    """The form of what stands before the hyphen if it declines too: Салтыкова-Щедрина, not Санта-Круса."""
    last, found = cache.readings[row, choice], cache.readings[cache.size[0]]
    form, best = _NO_READING, 0.0
    for k in range(look_up(morph, chars, len(chars) * 0, is_person, cache.prefixes, found)):
        reading = found[k]
        fits = reading.cases & last.cases & ~NOMINATIVE != 0 and (last.changes or is_person)
        if is_upper(chars[0]) or reading.role == ADJECTIVE:
            fits &= reading.agreement == last.agreement
        # A word that stands as it is outweighs the rest, except that Салтыкова is also a woman's name.
        if (fits or not (reading.changes or is_person)) and reading.weight > best:
            form, best = np.int64(reading.form) if reading.changes else _NO_READING, reading.weight
    return form


@inline
def _put_part(forms: np.ndarray, form: int, chars: np.ndarray, out: np.ndarray, size: int) -> int:
    for i in range(len(chars) - forms[form, FORM_CUT]):
        out[size] = chars[i]
        size += 1
    shift = _TO_CAPITAL if is_upper(chars[-1]) else 0
    for column in range(FORM_ENDING, forms.shape[1]):
        if forms[form, column]:
            out[size] = forms[form, column] + shift
            size += 1
    return size
