"""Russian words rewritten in the nominative that was chosen, in the letter case that they had."""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.names.agreement import NO_READING
from ner_core.names.morphology import ADJECTIVE, FORM_CUT, FORM_ENDING, NOMINATIVE, Morphology
from ner_core.names.phrases import is_ordinal_ending
from ner_core.names.readings import Readings, read_word
from ner_core.names.writing import Respellings, Spans, Text
from ner_core.text.characters import is_upper
from ner_core.text.hashing import as_int

_NO_FORM = -1
_ORDINAL_ENDINGS = tuple(map(ord, "йяее"))
_TO_CAPITAL = ord("А") - ord("а")
_SHORTEST_FIRST_PART, _LEAST_FIRST_PART_WEIGHT = 4, 0.02


@hot_kernel
def respell(
    morph: Morphology,
    text: Text,
    spans: Spans,
    cache: Readings,
    entry: np.ndarray,
    choices: np.ndarray,
    is_person: np.ndarray,
    out: Respellings,
) -> None:
    """Fill `out`. The cache needs a spare row."""
    slot = size = out.offsets[0] = as_int(0)
    for mention in range(len(spans.first)):
        first, stop = spans.first[mention], spans.stop[mention]
        for token in range(first, stop):
            row, choice = entry[slot], as_int(choices[slot])
            if choice != NO_READING:
                if cache.readings[row, choice].changes or cache.entries[row].is_compound:
                    chars = text.chars[text.offsets[text.word[token]] : text.offsets[text.word[token] + 1]]
                    size = _respell_word(
                        morph, chars, as_int(is_person[mention]), cache, row, choice, out.chars, size
                    )
            elif first + 2 <= token < stop - 1 and choices[slot + 1] != NO_READING:
                following = cache.readings[entry[slot + 1], choices[slot + 1]]
                if following.changes and is_ordinal_ending(text, token):
                    out.chars[size] = _ORDINAL_ENDINGS[following.agreement]
                    size += 1
            slot += 1
            out.offsets[slot] = size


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
    done, form = as_int(0), _NO_FORM
    if entry.is_compound and entry.first > _SHORTEST_FIRST_PART and reading.cases != NOMINATIVE:
        if entry.first_part_choice != choice:
            entry.first_part_choice = choice
            entry.first_part_form = _first_part_form(
                morph, chars[: entry.first - 1], is_person, cache, row, choice
            )
        form = entry.first_part_form
    if form != _NO_FORM:
        done = entry.first - 1
        size = _put_part(morph.forms, form, chars[:done], out, size)
    elif not reading.changes:
        return size
    size = _put_part(morph.forms, as_int(reading.form), chars[done : entry.stop], out, size)
    for i in range(entry.stop, len(chars)):
        out[size + i - entry.stop] = chars[i]
    return size + len(chars) - entry.stop


@inline
def _first_part_form(
    morph: Morphology, chars: np.ndarray, is_person: int, cache: Readings, row: int, choice: int
) -> int:
    """The form of what stands before the hyphen if it declines too: Салтыкова-Щедрина, not Санта-Круса."""
    last, found = cache.readings[row, choice], cache.readings[cache.size[0]]
    form, best = _NO_FORM, _LEAST_FIRST_PART_WEIGHT
    read_word(morph, chars, is_person, cache, cache.size[0])
    for k in range(cache.entries[cache.size[0]].count):
        reading = found[k]
        fits = reading.cases & last.cases & ~NOMINATIVE != 0
        if (last.changes or is_person) and (is_upper(chars[0]) or reading.role == ADJECTIVE):
            fits &= reading.agreement == last.agreement
        # A word that stands as it is outweighs the rest, except that Салтыкова is also a woman's name.
        if (fits or not (reading.changes or is_person)) and reading.weight > best:
            form, best = as_int(reading.form) if reading.changes else _NO_FORM, reading.weight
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
