"""Rounds of reading a corpus's names with the tables so far, and counting what was believed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel
from ner_core.names.building.context import fit_context
from ner_core.names.building.dictionary import Form, Paradigm, find_titles, fold
from ner_core.names.building.guesses import Example, dictionary_examples, estimate_guesses
from ner_core.names.building.packing import pack
from ner_core.names.kinds import kinds_of
from ner_core.names.morphology import (
    CASES,
    CONTEXT_COLUMNS,
    CONTEXT_ROWS,
    COUNT_UNITS,
    Morphology,
    lexeme_key,
)
from ner_core.names.normalizer import Analysis, Normalizer
from ner_core.names.phrases import NO_ENTRY
from ner_core.names.writing import Spans, Text
from ner_core.text import Mentions, Tokenizer, Tokens
from ner_core.text.hashing import build_table
from ner_core.text.spelling import CYRILLIC, HAS_UPPER, lower_keys

_ROUNDS = 3
_LEAST_BELIEF, _LEAST_COUNT = 0.02, 0.2
# About how often a name stands in each case. A rare case is met less often than its lexemes are.
_CASE_SHARES = np.array([0.5, 0.4, 0.15, 0.15, 0.15, 0.15])


class Believed(NamedTuple):
    """One row for each reading of a corpus's word that got some belief."""

    doc: np.ndarray
    row: np.ndarray
    is_person: np.ndarray
    reading: np.ndarray
    belief: np.ndarray


def build_morphology(
    paradigms: list[Paradigm],
    tokenizer: Tokenizer,
    tokens: Tokens,
    mentions: Mentions,
    types: tuple[str, ...],
) -> Morphology:
    """Tables for these paradigms. Only the mentions' spans and types are needed, not their normal forms."""
    text, spans, kinds = (
        Text.of(tokens, tokenizer.words),
        Spans.of(tokens, mentions),
        kinds_of(mentions, types),
    )
    examples, titles = dictionary_examples(paradigms), _title_table(tokenizer)
    counts, context = build_table(np.empty(0)), np.zeros((CONTEXT_ROWS, CONTEXT_COLUMNS), np.int8)
    tables, forms = pack(paradigms, estimate_guesses(examples), counts, titles, context)
    for _ in range(_ROUNDS):
        _, phrases, beliefs = Normalizer(tokenizer, tables).analyse(text, spans, kinds, thorough=True)
        context = fit_context(phrases.features, beliefs.likelihood, phrases.is_person, context)
        context.flags.writeable = False
        analysis = Normalizer(tokenizer, tables._replace(context=context)).analyse(
            text, spans, kinds, thorough=True
        )
        believed = _believed(analysis)
        guesses = estimate_guesses([*examples, *_unknown_words(tokenizer, analysis, believed, forms)])
        tables, forms = pack(paradigms, guesses, _lexeme_counts(believed), titles, context)
    return tables


def _title_table(tokenizer: Tokenizer) -> np.ndarray:
    small = np.flatnonzero(tokenizer.words.flags[: tokenizer.size] & (CYRILLIC | HAS_UPPER) == CYRILLIC)
    titles = find_titles(sorted({tokenizer.spelling(word) for word in small.tolist()}))
    return build_table(lower_keys(list(titles)), np.array(list(titles.values())))


def _believed(analysis: Analysis) -> Believed:
    cache, phrases, beliefs = analysis
    slot, k = np.nonzero(beliefs.belief > _LEAST_BELIEF)
    phrase, row = np.searchsorted(phrases.stop, slot, "right"), phrases.entry[slot]
    return Believed(
        phrases.doc[phrase], row, phrases.is_person[phrase], cache.readings[row, k], beliefs.belief[slot, k]
    )


def _lexeme_counts(believed: Believed) -> np.ndarray:
    """The documents that name each lexeme, less the surest one, so that no guess confirms itself."""
    keys = np.empty(len(believed.doc), np.uint64)
    _lexeme_keys(believed.reading, believed.is_person, keys)
    lexemes, lexeme = np.unique(keys, return_inverse=True)
    pairs, pair = np.unique(believed.doc.astype(np.int64) * len(lexemes) + lexeme, return_inverse=True)
    in_document, surest = np.zeros(len(pairs), np.float32), np.zeros(len(lexemes), np.float32)
    np.maximum.at(in_document, pair, believed.belief)
    np.maximum.at(surest, pairs % len(lexemes), in_document)
    counts = np.bincount(pairs % len(lexemes), in_document) - surest
    kept = counts >= _LEAST_COUNT
    return build_table(lexemes[kept], np.rint(counts[kept] * COUNT_UNITS))


def _unknown_words(
    tokenizer: Tokenizer, analysis: Analysis, believed: Believed, forms: list[Form]
) -> Iterator[Example]:
    """The forms believed of each word that the dictionary lacks. A word counts once, however common."""
    cache, phrases, _ = analysis
    words, kinds = np.nonzero(cache.row)
    by_row = np.argsort(cache.row[words, kinds])
    uses = np.bincount(phrases.entry[phrases.entry != NO_ENTRY])
    unknown = Believed(*(column[cache.entries["is_known"][believed.row] == 0] for column in believed))
    pairs, pair = np.unique(
        unknown.row.astype(np.int64) * len(forms) + unknown.reading["form"], return_inverse=True
    )
    for key, belief in zip(pairs.tolist(), np.bincount(pair, unknown.belief).tolist(), strict=True):
        row, form = key // len(forms), forms[key % len(forms)]
        part = tokenizer.spelling(int(words[by_row[row]]))[
            cache.entries[row]["first"] : cache.entries[row]["stop"]
        ]
        if part[1:].islower():
            share = min(1.0, _CASE_SHARES @ (form.cases >> np.arange(CASES) & 1))
            yield fold(part), int(kinds[by_row[row]]), form, belief / uses[row] / share


@hot_kernel
def _lexeme_keys(readings: np.ndarray, is_person: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(keys)):
        keys[i] = lexeme_key(readings[i].lemma, readings[i].agreement, is_person[i])
