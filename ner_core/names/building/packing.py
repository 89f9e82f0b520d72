"""Paradigms and guesses packed into the arrays of `Morphology`."""

from collections import defaultdict

import numpy as np

from ner_core.compiled import hot_kernel
from ner_core.names.building.dictionary import Form, Paradigm
from ner_core.names.building.guesses import Guesses
from ner_core.names.morphology import (
    AGREEMENTS,
    ANY_CASE,
    MAX_ENDING,
    NOUN,
    PARADIGM_BITS,
    RUN_BITS,
    Morphology,
    stem_slot,
)
from ner_core.text.buffers import offsets_of
from ner_core.text.hashing import build_table, mix
from ner_core.text.spelling import lower_keys

Run = list[tuple[Form, tuple[float, float]]]


def pack(
    paradigms: list[Paradigm], guesses: Guesses, counts: np.ndarray, titles: np.ndarray, context: np.ndarray
) -> tuple[Morphology, list[Form]]:
    """The tables, read-only as if from their file, and the forms by number."""
    endings: dict[tuple[str, int], Run] = defaultdict(list)
    for number, paradigm in enumerate(paradigms):
        for ending, form, weights in paradigm.endings:
            endings[ending, number].append((form, weights))
    suffixes = {key: [(form, (share, share)) for form, share in run.items()] for key, run in guesses.items()}
    runs = [*endings.values(), *suffixes.values()]
    rows = [row for run in runs for row in run]
    undeclined = [Form(ANY_CASE, agreement, NOUN, 0, "") for agreement in range(AGREEMENTS)]
    forms = {form: i for i, form in enumerate(dict.fromkeys([*undeclined, *(form for form, _ in rows)]))}
    lengths = np.array([len(run) for run in runs])
    packed = offsets_of(lengths)[:-1] << RUN_BITS | lengths
    tables = Morphology(
        stems=_stem_table(paradigms),
        forms=np.array(
            [[*form[:-1], *map(ord, form.ending.ljust(MAX_ENDING, "\0"))] for form in forms], np.uint16
        ),
        endings=build_table(_suffix_keys(list(endings)), packed[: len(endings)]),
        suffixes=build_table(_suffix_keys(list(suffixes)), packed[len(endings) :]),
        run_forms=np.array([forms[form] for form, _ in rows], np.uint16),
        run_weights=np.array([weights for _, weights in rows], np.float32),
        counts=counts,
        titles=titles,
        context=context,
    )
    for array in tables:
        array.flags.writeable = False
    return tables, list(forms)


def _suffix_keys(keys: list[tuple[str, int]]) -> np.ndarray:
    """The hash of the letters from last to first, and then of the number."""
    letters = lower_keys([suffix[::-1] for suffix, _ in keys])
    return np.array([mix(state, number) for state, (_, number) in zip(letters, keys, strict=True)], np.uint64)


def _stem_table(paradigms: list[Paradigm]) -> np.ndarray:
    keys = lower_keys([stem for paradigm in paradigms for stem in paradigm.stems])
    numbers = np.repeat(np.arange(len(paradigms)), [len(paradigm.stems) for paradigm in paradigms])
    stems = np.zeros(1 << (len(keys) * 3 // 2).bit_length(), np.uint32)
    _put_stems(stems, keys, numbers)
    return stems


@hot_kernel
def _put_stems(stems: np.ndarray, keys: np.ndarray, paradigms: np.ndarray) -> None:
    for i in range(len(keys)):
        slot, mark = stem_slot(stems, keys[i])
        while stems[slot]:
            slot = slot + 1 & len(stems) - 1
        stems[slot] = mark << PARADIGM_BITS | paradigms[i]
