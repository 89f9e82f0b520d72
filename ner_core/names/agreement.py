"""How far to believe each reading of each word, and which to choose.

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
    CONTEXT_COLUMNS,
    CONTEXT_UNITS,
    FEMININE,
    FOR_FEMININE,
    FOR_PLURAL,
    PLURAL,
)
from ner_core.names.neighbours import FEATURES
from ner_core.names.phrases import NO_ENTRY, Phrases
from ner_core.names.readings import MAX_READINGS, Readings
from ner_core.text.hashing import Hash, as_int, empty_table, find, mix, slot_of

NO_READING = -1
STATES = AGREEMENTS * CASES
_MAX_WORDS = 8
# One mention in the document weighs as much as this many documents of the corpus.
_VOTE_WEIGHT, _VOTE_UNITS, _LEAST_VOTE = 300.0, 1024, 0.05
# How often a word of a name stays in the nominative: Пан Ги Муна, Жюль Верна, Дональда Трамп.
_SHORT_UNDECLINED, _UNDECLINED, _LAST_UNDECLINED, _SHORT = 0.1, 0.01, 0.001, 4
_DISAGREEMENT = 1e-7
# Each word's weights favour men, as the news does. That should count only once in a name.
_MEN_TO_A_WOMAN = 2.5
_MAX_LOGIT = 12 * CONTEXT_UNITS
_EXP = np.exp(np.arange(-_MAX_LOGIT, _MAX_LOGIT + 1) / CONTEXT_UNITS)
_HAS_CASE = (np.arange(1 << CASES)[:, None] >> np.arange(CASES) & 1).astype(np.float64)


class Beliefs(NamedTuple):
    """Each slot's `choice` of a reading and its `belief` in each, and room to work.

    Given a row for each phrase, `likelihood` keeps what the words alone say of each state.
    """

    choice: np.ndarray
    belief: np.ndarray
    likelihood: np.ndarray
    votes: np.ndarray
    weights: np.ndarray
    allowed: np.ndarray
    joint: np.ndarray
    odds: np.ndarray

    @classmethod
    def allocate(cls, phrases: Phrases, *, keep_likelihood: bool) -> "Beliefs":
        slots = len(phrases.entry)
        return cls(
            np.full(slots, NO_READING, np.int8),
            np.zeros((slots, MAX_READINGS), np.float32),
            np.empty((len(phrases.first) if keep_likelihood else 1, STATES)),
            empty_table(slots * MAX_READINGS),
            np.empty((_MAX_WORDS, MAX_READINGS)),
            np.empty((_MAX_WORDS, STATES)),
            np.empty(STATES),
            np.empty(CONTEXT_COLUMNS),
        )


@hot_kernel
def weigh(context: np.ndarray, cache: Readings, phrases: Phrases, beliefs: Beliefs) -> None:
    """Fill `beliefs`, a document at a time."""
    first = stop = as_int(0)
    while first < len(phrases.doc):
        while stop < len(phrases.doc) and phrases.doc[stop] == phrases.doc[first]:
            stop += 1
        votes = beliefs.votes[:0]
        for is_second in (False, True):
            for phrase in range(first, stop):
                if phrases.is_open[phrase]:
                    _infer(context, cache, phrases, phrase, votes, beliefs)
                elif not is_second:
                    _take_heaviest(cache, phrases, phrase, beliefs)
            if not is_second:
                votes = beliefs.votes[: _room(phrases, first, stop, beliefs)]
                _count_votes(cache, phrases, first, stop, beliefs.belief, votes)
        first = stop


@inline
def _take_heaviest(cache: Readings, phrases: Phrases, phrase: int, beliefs: Beliefs) -> None:
    for slot in range(phrases.first[phrase], phrases.stop[phrase]):
        if phrases.entry[slot] != NO_ENTRY:
            beliefs.choice[slot] = cache.entries[phrases.entry[slot]].heaviest
            beliefs.belief[slot, beliefs.choice[slot]] = 1


@inline
def _room(phrases: Phrases, first: int, stop: int, beliefs: Beliefs) -> int:
    """The size of a table for the votes of these phrases."""
    votes, room = 0, 2
    for slot in range(np.uint64(phrases.first[first]), np.uint64(phrases.stop[stop - 1])):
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
        for k in range(MAX_READINGS):
            if belief[slot, k] >= _LEAST_VOTE:
                key = _ballot(cache, phrases.entry[slot], k)
                taken = slot_of(votes, key)
                votes[taken, 0] = key
                votes[taken, 1] += np.uint64(_vote(belief[slot, k]))


@inline
def _ballot(cache: Readings, row: int, k: int) -> Hash:
    return mix(cache.readings[row, k].lemma, as_int(cache.readings[row, k].agreement) << 32)


@inline
def _vote(belief: float) -> int:
    return int(belief * _VOTE_UNITS) if belief >= _LEAST_VOTE else 0


@inline
def _infer(
    context: np.ndarray, cache: Readings, phrases: Phrases, phrase: int, votes: np.ndarray, room: Beliefs
) -> None:
    first, last = max(phrases.first[phrase], phrases.stop[phrase] - _MAX_WORDS), phrases.stop[phrase] - 1
    is_person, joint, was_voted_on = phrases.is_person[phrase] != 0, room.joint, len(votes) == 0
    for slot in range(first, last + 1):
        if phrases.entry[slot] != NO_ENTRY:
            any_role = is_person or slot == last
            was_voted_on |= _weigh_word(cache, phrases.entry[slot], slot, slot - first, any_role, votes, room)
    if not was_voted_on:
        return
    for state in range(STATES):
        joint[state] = 1 / _MEN_TO_A_WOMAN if is_person and state // CASES == FEMININE else 1.0
    for slot in range(first, last + 1):
        row, word = phrases.entry[slot], np.uint64(slot - first)
        if row != NO_ENTRY:
            _allow_states(
                cache,
                row,
                _undeclined(cache, row, is_person, slot == last),
                room.weights[word],
                room.allowed[word],
            )
            for state in range(STATES):
                joint[state] *= room.allowed[word, state]
            for case in range(CASES if is_person else 0):
                joint[FEMININE * CASES + case] *= _MEN_TO_A_WOMAN
    for state in range(STATES if len(room.likelihood) > 1 else 0):
        room.likelihood[phrase, state] = joint[state]
    total = _apply_context(context, phrases.features[phrase], is_person, room)
    for slot in range(first, last + 1):
        row, word = phrases.entry[slot], np.uint64(slot - first)
        if row != NO_ENTRY:
            for state in range(STATES):
                room.allowed[word, state] = joint[state] / (room.allowed[word, state] * total)
            undeclined = _undeclined(cache, row, is_person, slot == last)
            _believe(cache, row, undeclined, room.weights[word], room.allowed[word], room.belief[slot])
            room.choice[slot] = _choose(cache, row, room.belief[slot])


@inline
def _weigh_word(
    cache: Readings, row: int, slot: int, word: int, any_role: bool, votes: np.ndarray, room: Beliefs
) -> bool:
    """Fill the word's row of `room.weights`. Returns whether another mention voted for any reading."""
    was_voted_on = False
    for k in range(cache.entries[row].count):
        weight = np.float64(cache.readings[row, k].weight)
        if len(votes):
            others = max(find(votes, _ballot(cache, row, k)), 0) - _vote(room.belief[slot, k])
            weight, was_voted_on = weight + others * (_VOTE_WEIGHT / _VOTE_UNITS), was_voted_on | (others > 0)
        room.weights[word, k] = weight * (any_role or cache.readings[row, k].role == ADJECTIVE)
    return was_voted_on


@inline
def _allow_states(
    cache: Readings, row: int, undeclined: float, weights: np.ndarray, allowed: np.ndarray
) -> None:
    """Add up a word's readings for each state."""
    total = 0.0
    for k in range(cache.entries[row].count):
        total += weights[k]
    for state in range(STATES):
        allowed[state] = total * _DISAGREEMENT
    for k in range(cache.entries[row].count):
        reading = cache.readings[row, k]
        first, cases = np.uint64(reading.agreement * CASES), np.uint64(reading.cases)
        least = undeclined * (reading.changes == 0)
        for case in range(np.uint64(CASES)):
            allowed[first + case] += weights[k] * max(_HAS_CASE[cases, case], least)


@inline
def _believe(
    cache: Readings, row: int, undeclined: float, weights: np.ndarray, others: np.ndarray, belief: np.ndarray
) -> None:
    """Each reading's probability, given what all but this word say of each state."""
    for k in range(cache.entries[row].count):
        reading, share = cache.readings[row, k], 0.0
        first, cases = np.uint64(reading.agreement * CASES), np.uint64(reading.cases)
        least = undeclined * (reading.changes == 0)
        for case in range(np.uint64(CASES)):
            share += others[first + case] * max(_HAS_CASE[cases, case], least)
        belief[k] = weights[k] * share


@inline
def _choose(cache: Readings, row: int, belief: np.ndarray) -> int:
    """The best reading of the best lemma, unless the word more likely fits no reading."""
    choice, best, count, unexplained = NO_READING, (0.0, np.float32(0)), cache.entries[row].count, 1.0
    for k in range(count):
        total, unexplained = 0.0, unexplained - belief[k]
        for other in range(count if belief[k] >= _LEAST_VOTE else 0):
            total += belief[other] * (cache.readings[row, other].lemma == cache.readings[row, k].lemma)
        if (total, belief[k]) > best:
            choice, best = k, (total, belief[k])
    return choice if best[0] > unexplained else NO_READING


@inline
def _undeclined(cache: Readings, row: int, is_person: bool, is_last: bool) -> float:
    if is_last or not is_person:
        return _LAST_UNDECLINED
    return _SHORT_UNDECLINED if cache.entries[row].stop <= _SHORT else _UNDECLINED


@inline
def _apply_context(context: np.ndarray, features: np.ndarray, is_person: bool, room: Beliefs) -> float:
    """Multiply `room.joint` by the odds that the neighbours give each state, and return its sum."""
    odds, total = room.odds, 0.0
    for column in range(CONTEXT_COLUMNS):
        logit = 0
        for feature in range(FEATURES):
            logit += context[features[feature], column]
        odds[column] = _EXP[np.uint64(min(max(logit, -_MAX_LOGIT), _MAX_LOGIT) + _MAX_LOGIT)]
    for agreement in range(AGREEMENTS):
        is_marked = is_person and agreement in (FEMININE, PLURAL)
        factor = odds[FOR_FEMININE if agreement == FEMININE else FOR_PLURAL] if is_marked else 1.0
        for case in range(CASES):
            room.joint[agreement * CASES + case] *= odds[case] * factor
            total += room.joint[agreement * CASES + case]
    return total
