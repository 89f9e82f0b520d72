"""The typed state machine: its best legal path, and the probabilities of tags and spans.

After a token the machine is outside, has closed a name of some type, or is inside an open one. Only an
open name can go on or end, so a step costs a few operations a type. A token has four scores a type
(BEGIN, INSIDE, END, SINGLE) and one for being outside. `adjacent[u, t]` scores a name of type t straight
after one of type u.
"""

from typing import Any, NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, step
from ner_core.tagging.lanes import EXP_LIMIT, LANES, exp, load, store
from ner_core.text.hashing import Integer
from ner_core.text.sentences import MAX_SENTENCE

BEGIN, INSIDE, END, SINGLE, TAGS = range(5)
OUTSIDE = -1
IMPOSSIBLE = -1e6
_CLOSED, _OPEN, _ENTRY = range(3)
_NO_ODDS = np.exp(-EXP_LIMIT)


class Trellis(NamedTuple):
    """Room for a run of tokens. `scores` is (tokens, columns), and `path` has a column or OUTSIDE for each.

    `forward` and `backward` are (tokens + 1, 3, types + 1): closed, open and about to enter a name, by type,
    with being outside as the last closed type.
    """

    scores: np.ndarray
    outside: np.ndarray
    path: np.ndarray
    odds: np.ndarray
    forward: np.ndarray
    backward: np.ndarray
    shrink: np.ndarray


def columns_for(types: int) -> int:
    return -(-types * TAGS // LANES) * LANES


def unused_columns(types: int) -> np.ndarray:
    """Scores to start a sum from, which rule out the columns that only fill a block."""
    return np.where(np.arange(columns_for(types)) < types * TAGS, 0, IMPOSSIBLE).astype(np.float32)


def empty_trellis(types: int) -> Trellis:
    tokens, columns = MAX_SENTENCE + 1, columns_for(types)
    return Trellis(
        np.zeros((tokens, columns), np.float32),
        np.zeros(tokens, np.float32),
        np.zeros(tokens, np.int32),
        np.zeros((tokens, columns), np.float32),
        np.zeros((tokens + 1, 3, types + 1)),
        np.zeros((tokens + 1, 3, types + 1)),
        np.zeros(tokens),
    )


@hot_kernel
def best_path(trellis: Trellis, adjacent: np.ndarray, length: int) -> bool:
    """Fill `path` by Viterbi's method, and say whether it has a name."""
    # Given a constant, the compiler unrolls the loops over types, which halves the time.
    types = trellis.forward.shape[2] - 1
    if types == 4:
        return _best_path(trellis, adjacent, length, np.uint64(4))
    if types == 3:
        return _best_path(trellis, adjacent, length, np.uint64(3))
    return _best_path(trellis, adjacent, length, np.uint64(types))


@step
def _best_path(trellis: Trellis, adjacent: np.ndarray, length: int, types: np.uint64) -> bool:
    best, scores = trellis.forward, trellis.scores
    for t in range(types):
        best[0, _CLOSED, t] = best[0, _OPEN, t] = -np.inf
    best[0, _CLOSED, types] = 0
    for i in range(np.uint64(length)):
        after, free = i + np.uint64(1), best[i, _CLOSED, types]
        for t in range(types):
            entry, inside, column = best[i, _CLOSED, types], best[i, _OPEN, t], t * np.uint64(TAGS)
            for u in range(types):
                entry = max(entry, best[i, _CLOSED, u] + adjacent[u, t])
            best[i, _ENTRY, t] = entry
            best[after, _OPEN, t] = max(
                entry + _at(scores, i, column, BEGIN), inside + _at(scores, i, column, INSIDE)
            )
            best[after, _CLOSED, t] = max(
                entry + _at(scores, i, column, SINGLE), inside + _at(scores, i, column, END)
            )
            free = max(free, best[i, _CLOSED, t])
        best[after, _CLOSED, types] = free + trellis.outside[i]
    return _trace_back(trellis, adjacent, length, types)


@step
def _at(values: np.ndarray, token: Integer, column: np.uint64, tag: int) -> float:
    return values[token, column + np.uint64(tag)]


@step
def _trace_back(trellis: Trellis, adjacent: np.ndarray, length: int, types: np.uint64) -> bool:
    best, scores, outside = trellis.forward, trellis.scores, np.int64(types)
    kind, is_open, found = _best_closed(best, adjacent, length, outside, outside), False, False
    for i in range(length - 1, -1, -1):
        if kind == outside:
            trellis.path[i] = OUTSIDE
            kind = _best_closed(best, adjacent, i, outside, outside)
            continue
        enters, goes_on = (
            kind * TAGS + (BEGIN if is_open else SINGLE),
            kind * TAGS + (INSIDE if is_open else END),
        )
        is_open = best[i, _OPEN, kind] + scores[i, goes_on] > best[i, _ENTRY, kind] + scores[i, enters]
        trellis.path[i], found = goes_on if is_open else enters, True
        if not is_open:
            kind = _best_closed(best, adjacent, i, kind, outside)
    return found


@step
def _best_closed(best: np.ndarray, adjacent: np.ndarray, i: int, following: Integer, outside: Integer) -> Any:
    """The best state without an open name before token i, given the type of that token."""
    winner, top = outside, best[i, _CLOSED, outside]
    for u in range(outside):
        score = best[i, _CLOSED, u] + (adjacent[u, following] if following < outside else 0.0)
        if score > top:
            winner, top = u, score
    return winner


@hot_kernel
def sum_paths(trellis: Trellis, adjacent_odds: np.ndarray, length: int) -> None:
    """The forward and backward sums, scaled at each token so that their products are probabilities."""
    types = trellis.forward.shape[2] - 1
    if types == 4:
        _sum_paths(trellis, adjacent_odds, length, np.uint64(4))
    elif types == 3:
        _sum_paths(trellis, adjacent_odds, length, np.uint64(3))
    else:
        _sum_paths(trellis, adjacent_odds, length, np.uint64(types))


@step
def _sum_paths(trellis: Trellis, adjacent_odds: np.ndarray, length: int, types: np.uint64) -> None:
    odds, alpha, beta, one = trellis.odds, trellis.forward, trellis.backward, np.uint64(1)
    for block in range(length * (odds.shape[1] // LANES)):
        store(odds, block, exp(load(trellis.scores, block)))
    for t in range(types):
        alpha[0, _CLOSED, t] = alpha[0, _OPEN, t] = 0
    alpha[0, _CLOSED, types] = 1
    for i in range(np.uint64(length)):
        free, total = alpha[i, _CLOSED, types], 0.0
        for t in range(types):
            entry, inside, column = alpha[i, _CLOSED, types], alpha[i, _OPEN, t], t * np.uint64(TAGS)
            for u in range(types):
                entry += alpha[i, _CLOSED, u] * adjacent_odds[u, t]
            alpha[i, _ENTRY, t] = entry
            opened = entry * _at(odds, i, column, BEGIN) + inside * _at(odds, i, column, INSIDE)
            closed = entry * _at(odds, i, column, SINGLE) + inside * _at(odds, i, column, END)
            alpha[i + one, _OPEN, t], alpha[i + one, _CLOSED, t] = opened, closed
            free, total = free + alpha[i, _CLOSED, t], total + closed + opened * (i + one < length)
        alpha[i + one, _CLOSED, types] = free * _outside_odds(trellis, i)
        shrink = trellis.shrink[i] = 1 / (total + alpha[i + one, _CLOSED, types])
        for t in range(types + one):
            alpha[i + one, _OPEN, t] *= shrink
            alpha[i + one, _CLOSED, t] *= shrink
    for t in range(types + one):
        beta[length, _CLOSED, t], beta[length, _OPEN, t] = 1, 0
    for back in range(length - 1, -1, -1):
        i = np.uint64(back)  # type: ignore[assignment]
        shrink = trellis.shrink[i]
        leaves = entered = beta[i + one, _CLOSED, types] * _outside_odds(trellis, i) * shrink
        for t in range(types):
            column = t * np.uint64(TAGS)
            opened, closed = beta[i + one, _OPEN, t] * shrink, beta[i + one, _CLOSED, t] * shrink
            beta[i, _OPEN, t] = opened * _at(odds, i, column, INSIDE) + closed * _at(odds, i, column, END)
            beta[i, _ENTRY, t] = opened * _at(odds, i, column, BEGIN) + closed * _at(odds, i, column, SINGLE)
            entered += beta[i, _ENTRY, t]
        beta[i, _CLOSED, types] = entered
        for u in range(types):
            total = leaves
            for t in range(types):
                total += adjacent_odds[u, t] * beta[i, _ENTRY, t]
            beta[i, _CLOSED, u] = total


@step
def _outside_odds(trellis: Trellis, i: int) -> float:
    return _NO_ODDS if trellis.outside[i] else 1.0


@step
def span_probability(trellis: Trellis, first: int, stop: int, kind: int) -> float:
    """After `sum_paths`: the probability that tokens `first:stop` are one name of this type."""
    probability = trellis.forward[first, _ENTRY, kind] * trellis.backward[stop, _CLOSED, kind]
    for i in range(first, stop):
        probability *= trellis.odds[i, kind * TAGS + tag_at(i, first, stop)] * trellis.shrink[i]
    return probability


@step
def tag_at(token: int, first: int, stop: int) -> int:
    if token == first:
        return SINGLE if token + 1 == stop else BEGIN
    return END if token + 1 == stop else INSIDE


@hot_kernel
def add_expected(
    trellis: Trellis, adjacent_odds: np.ndarray, length: int, sign: float, tags: np.ndarray, pairs: np.ndarray
) -> None:
    """Add each tag's probability to `tags` (tokens, columns), and that of adjacent names to `pairs`."""
    sum_paths(trellis, adjacent_odds, length)
    odds, alpha, beta, types = trellis.odds, trellis.forward, trellis.backward, trellis.forward.shape[2] - 1
    for i in range(length):
        for t in range(types):
            entry, inside, column = alpha[i, _ENTRY, t], alpha[i, _OPEN, t], t * TAGS
            opened = beta[i + 1, _OPEN, t] * trellis.shrink[i] * sign
            closed = beta[i + 1, _CLOSED, t] * trellis.shrink[i] * sign
            tags[i, column + BEGIN] += entry * odds[i, column + BEGIN] * opened
            tags[i, column + INSIDE] += inside * odds[i, column + INSIDE] * opened
            tags[i, column + END] += inside * odds[i, column + END] * closed
            tags[i, column + SINGLE] += entry * odds[i, column + SINGLE] * closed
            for u in range(types if i else 0):
                pairs[u, t] += alpha[i, _CLOSED, u] * adjacent_odds[u, t] * beta[i, _ENTRY, t] * sign


@hot_kernel
def add_best(
    trellis: Trellis, adjacent: np.ndarray, length: int, sign: float, tags: np.ndarray, pairs: np.ndarray
) -> None:
    """Like `add_expected`, with the best path as certain."""
    best_path(trellis, adjacent, length)
    for i in range(length):
        column = trellis.path[i]
        if column != OUTSIDE:
            tags[i, column] += sign
            if i and trellis.path[i - 1] != OUTSIDE and column % TAGS in (BEGIN, SINGLE):
                pairs[trellis.path[i - 1] // TAGS, column // TAGS] += sign
