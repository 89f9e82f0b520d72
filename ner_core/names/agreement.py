"""How far to believe each reading of each word.

A phrase's words share one state. Its probability is the product of what the neighbours say and of the
weights of the readings that allow it. A second pass then adds weight to the lexemes that the document's
other mentions voted for, which is how Морозова follows Сергей Морозов.
"""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.names.morphology import (
    ADJECTIVE,
    AGREEMENTS,
    CASES,
    CONTEXT_UNITS,
    FEMININE,
    FOR_FEMININE,
    FOR_PLURAL,
    PLURAL,
    lexeme_key,
)
from ner_core.names.phrases import FEATURES, NO_ENTRY, Phrases
from ner_core.names.readings import MAX_READINGS, Readings
from ner_core.text.hashing import empty_table, find, slot_of

STATES = AGREEMENTS * CASES
_MAX_WORDS = 8
# One mention in the document weighs as much as this many documents of the corpus.
_VOTE_WEIGHT, _VOTE_UNITS, _LEAST_VOTE = 300.0, 1024, 0.05
# How often a word of a person's name stays in the nominative: Пан Ги Муна, Жюль Верна, Дональда Трамп.
_SHORT_UNDECLINED, _UNDECLINED, _LAST_UNDECLINED, _SHORT = 0.1, 0.01, 0.001, 4
_DISAGREEMENT = 1e-7
_MAX_LOGIT = 12 * CONTEXT_UNITS
_EXP = np.exp(np.arange(-_MAX_LOGIT, _MAX_LOGIT + 1) / CONTEXT_UNITS)


class Beliefs(NamedTuple):
    """`belief` (slots, MAX_READINGS) is the result, and the rest is room to work.

    Given a row for each phrase, `likelihood` keeps what the words alone say of each state.
    """

    belief: np.ndarray
    likelihood: np.ndarray
    votes: np.ndarray
    weights: np.ndarray
    allowed: np.ndarray
    joint: np.ndarray

    @classmethod
    def allocate(cls, phrases: Phrases, *, keep_likelihood: bool) -> "Beliefs":
        slots = len(phrases.entry)
        return cls(
            np.zeros((slots, MAX_READINGS), np.float32),
            np.empty((len(phrases.first) if keep_likelihood else 1, STATES)),
            empty_table(slots * MAX_READINGS),
            np.empty((_MAX_WORDS, MAX_READINGS)),
            np.empty((_MAX_WORDS, STATES)),
            np.empty(STATES),
        )


@hot_kernel
def weigh(context: np.ndarray, cache: Readings, phrases: Phrases, beliefs: Beliefs) -> None:
    """Fill `beliefs.belief`, a document at a time."""
    first, keeps_all = 0, len(beliefs.likelihood) > 1
    while first < len(phrases.doc):
        stop = first
        while stop < len(phrases.doc) and phrases.doc[stop] == phrases.doc[first]:
            stop += 1
        votes = beliefs.votes[:0]
        for is_second in (False, True):
            for phrase in range(first, stop):
                if keeps_all or not _is_plain(cache, phrases, phrase):
                    _infer(context, cache, phrases, phrase, votes, beliefs)
                elif not is_second:
                    _believe_weights(cache, phrases, phrase, beliefs.belief)
            if not is_second:
                votes = beliefs.votes[: _room(phrases, first, stop, beliefs)]
                _count_votes(cache, phrases, first, stop, beliefs.belief, votes)
        first = stop


@inline
def _is_plain(cache: Readings, phrases: Phrases, phrase: int) -> bool:
    """Whether the phrase is one word with one likely lemma, as most are."""
    first = phrases.first[phrase]
    return phrases.stop[phrase] - first == 1 and cache.entries[phrases.entry[first]].is_sure != 0


@inline
def _believe_weights(cache: Readings, phrases: Phrases, phrase: int, belief: np.ndarray) -> None:
    slot = phrases.first[phrase]
    row, total = phrases.entry[slot], 0.0
    for k in range(cache.entries[row].count):
        total += cache.readings[row, k].weight
    for k in range(cache.entries[row].count):
        belief[slot, k] = cache.readings[row, k].weight / total


@inline
def _room(phrases: Phrases, first: int, stop: int, beliefs: Beliefs) -> int:
    """The size of a table for the votes of these phrases."""
    votes, room = 0, 2
    for slot in range(phrases.first[first], phrases.stop[stop - 1]):
        for k in range(MAX_READINGS):
            votes += beliefs.belief[slot, k] >= _LEAST_VOTE
    while room < len(beliefs.votes) and room <= 2 * votes:
        room *= 2
    return room


@inline
def _count_votes(
    cache: Readings, phrases: Phrases, first: int, stop: int, belief: np.ndarray, votes: np.ndarray
) -> None:
    for place in range(len(votes)):
        votes[place, 0] = votes[place, 1] = 0
    for slot in range(phrases.first[first], phrases.stop[stop - 1]):
        row = phrases.entry[slot]
        for k in range(cache.entries[row].count if row != NO_ENTRY else 0):
            if belief[slot, k] >= _LEAST_VOTE:
                key = lexeme_key(cache.readings[row, k].lemma, cache.readings[row, k].agreement, 0)
                place = slot_of(votes, key)
                votes[place, 0] = key
                votes[place, 1] += np.uint64(_vote(belief[slot, k]))


@inline
def _vote(belief: float) -> int:
    return int(belief * _VOTE_UNITS) if belief >= _LEAST_VOTE else 0


@inline
def _infer(
    context: np.ndarray, cache: Readings, phrases: Phrases, phrase: int, votes: np.ndarray, room: Beliefs
) -> None:
    first, last = max(phrases.first[phrase], phrases.stop[phrase] - _MAX_WORDS), phrases.stop[phrase] - 1
    is_person, kept = phrases.is_person[phrase] != 0, phrase if len(room.likelihood) > 1 else 0
    for state in range(STATES):
        room.likelihood[kept, state] = 1.0
    for slot in range(first, last + 1):
        if phrases.entry[slot] != NO_ENTRY:
            _allow_states(
                cache, phrases.entry[slot], slot, slot - first, is_person, slot == last, votes, room
            )
            for state in range(STATES):
                room.likelihood[kept, state] *= room.allowed[slot - first, state]
    total = _join_with_context(context, phrases.features, phrase, kept, room)
    for slot in range(first, last + 1):
        row, word = phrases.entry[slot], slot - first
        if row != NO_ENTRY:
            undeclined = _undeclined(cache, row, is_person, slot == last)
            for state in range(STATES):
                room.allowed[word, state] = room.joint[state] / room.allowed[word, state]
            for k in range(cache.entries[row].count):
                reading, share = cache.readings[row, k], 0.0
                other = 0.0 if reading.changes else undeclined
                for case in range(CASES):
                    fit = 1.0 if reading.cases >> case & 1 else other
                    share += fit * room.allowed[word, reading.agreement * CASES + case]
                room.belief[slot, k] = room.weights[word, k] * share / total


@inline
def _allow_states(
    cache: Readings,
    row: int,
    slot: int,
    word: int,
    is_person: bool,
    is_last: bool,
    votes: np.ndarray,
    room: Beliefs,
) -> None:
    """Weigh one word's readings, and add them up for each state."""
    total, undeclined = 0.0, _undeclined(cache, row, is_person, is_last)
    for state in range(STATES):
        room.allowed[word, state] = 0.0
    for k in range(cache.entries[row].count):
        reading = cache.readings[row, k]
        weight = np.float64(reading.weight)
        if len(votes):
            others = max(find(votes, lexeme_key(reading.lemma, reading.agreement, 0)), 0) - _vote(
                room.belief[slot, k]
            )
            weight += others * (_VOTE_WEIGHT / _VOTE_UNITS)
        weight *= is_person or is_last or reading.role == ADJECTIVE
        room.weights[word, k], total = weight, total + weight
        other = 0.0 if reading.changes else weight * undeclined
        for case in range(CASES):
            room.allowed[word, reading.agreement * CASES + case] += (
                weight if reading.cases >> case & 1 else other
            )
    for state in range(STATES):
        room.allowed[word, state] += total * _DISAGREEMENT


@inline
def _undeclined(cache: Readings, row: int, is_person: bool, is_last: bool) -> float:
    if is_last or not is_person:
        return _LAST_UNDECLINED
    return _SHORT_UNDECLINED if cache.entries[row].stop <= _SHORT else _UNDECLINED


@inline
def _join_with_context(
    context: np.ndarray, features: np.ndarray, phrase: int, kept: int, room: Beliefs
) -> float:
    """Fill `room.joint`, and return its sum."""
    total = 0.0
    feminine, plural = (
        _odds(context, features, phrase, FOR_FEMININE),
        _odds(context, features, phrase, FOR_PLURAL),
    )
    for case in range(CASES):
        odds = _odds(context, features, phrase, case)
        for agreement in range(AGREEMENTS):
            state = agreement * CASES + case
            factor = feminine if agreement == FEMININE else plural if agreement == PLURAL else 1.0
            room.joint[state] = room.likelihood[kept, state] * odds * factor
            total += room.joint[state]
    return total


@inline
def _odds(context: np.ndarray, features: np.ndarray, phrase: int, column: int) -> float:
    logit = 0
    for feature in range(FEATURES):
        logit += context[features[phrase, feature], column]
    return _EXP[min(max(logit, -_MAX_LOGIT), _MAX_LOGIT) + _MAX_LOGIT]
