"""Reading and changing the weights of one token's features, for every learner and machine.

Dropout is a function of the visit and the position, so an update meets the features that were scored.
"""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, step
from ner_core.tagging.examples import Examples
from ner_core.tagging.lanes import LANES, Lanes, load, splat, square_root, store, trailing_zeros
from ner_core.tagging.token_features import THESIS, Context, describe_token
from ner_core.tagging.weights import Weights
from ner_core.tagging.word_features import CENTRE, GATE, SLOTS, WINDOW
from ner_core.text.hashing import MISSING, Hash, Integer, find, mix, put

_FIRST_HISTORY = 0.3  # keeps AdaGrad's first step in proportion to its gradient
# What to do with a token's features. Only ADD gives rows to features that have none.
SCORE, UPDATE, ADD = range(3)


class Rule(NamedTuple):
    """How to learn. A `masks` entry has a bit for each feature that dropout keeps, a share of `kept`."""

    logistic: bool
    kit: int
    step: float
    margin: float
    masks: np.ndarray
    kept: float


class Visit(NamedTuple):
    """One look at a sentence: its `noise`, the share of the epoch done, and `shift` for `describe_token`.

    A corpus with a `style` other than 0 has copies of the token's features to itself. Their keys are even.
    """

    noise: Hash
    progress: float
    shift: int
    style: int


@hot_kernel
def visit_window(
    examples: Examples, weights: Weights, rule: Rule, visit: Visit, at: int, action: Integer, row: np.ndarray
) -> None:
    """Add the scores of the five words' features to `row` (columns,), or learn from it as a gradient."""
    for block in range(len(row) // LANES):
        lanes = load(row, block)
        for slot in range(WINDOW):
            source, mask = (
                examples.layout.unit[at + slot - CENTRE] * SLOTS + slot,
                _mask(rule, visit, at, slot),
            )
            lanes = _visit_word(examples, weights, rule, visit, source, mask, 1.0, action, block, lanes)
        store(row, block, lanes)


@hot_kernel
def visit_context(
    examples: Examples,
    weights: Weights,
    rule: Rule,
    visit: Visit,
    at: int,
    action: Integer,
    row: np.ndarray,
    context: Context,
) -> None:
    """Like `visit_window`, for the token's other features."""
    keys, rows = describe_token(examples.layout, examples.traits, at, visit.shift, rule.kit, context)
    mask = _mask(rule, visit, at, WINDOW)
    for block in range(len(row) // LANES):
        lanes = load(row, block)
        for k in range(keys):
            if mask >> (k + 2) & 1:
                place = _place(weights, context.keys[k], action)
                lanes = visit_row(weights, rule, visit, place, 1 / rule.kept, action, block, lanes)
            if visit.style:
                place = _place(weights, mix(context.keys[k], visit.style) ^ np.uint64(1), action)
                lanes = visit_row(weights, rule, visit, place, 1.0, action, block, lanes)
        for k in range(rows):
            source, kept = context.rows[k], _mask(rule, visit, at, SLOTS + k)
            lanes = _visit_word(examples, weights, rule, visit, source, kept, 2 / rows, action, block, lanes)
        store(row, block, lanes)


@step
def visit_gate(
    examples: Examples, weights: Weights, rule: Rule, visit: Visit, at: int, action: Integer, lanes: Lanes
) -> Lanes:
    """Add this word's votes to the lanes, or learn from them as a gradient."""
    source, mask = examples.layout.unit[at] * SLOTS + GATE, _mask(rule, visit, at, GATE)
    return _visit_word(examples, weights, rule, visit, source, mask, 1.0, action, 0, lanes)


@step
def _mask(rule: Rule, visit: Visit, at: int, term: int) -> int:
    return rule.masks[mix(visit.noise, at * 32 + term) >> np.uint64(32) & np.uint64(len(rule.masks) - 1)]


@step
def _visit_word(
    examples: Examples,
    weights: Weights,
    rule: Rule,
    visit: Visit,
    source: int,
    mask: int,
    share: float,
    action: Integer,
    block: int,
    lanes: Lanes,
) -> Lanes:
    first = examples.offsets[source]
    mask &= (1 << (examples.offsets[source + 1] - first)) - 1
    while mask:
        feature = np.uint64(first + trailing_zeros(mask))
        mask &= mask - 1
        if examples.rows[feature] == MISSING:
            examples.rows[feature] = _place(weights, examples.keys[feature], action)
        lanes = visit_row(
            weights, rule, visit, examples.rows[feature], share / rule.kept, action, block, lanes
        )
    return lanes


@step
def _place(weights: Weights, key: Hash, action: Integer) -> int:
    place = find(weights.table, key)
    if place == MISSING and action == ADD:
        place = weights.size[0]
        put(weights.table, key, place)
        weights.keys[place], weights.size[0] = key, place + 1
    return place


@step
def visit_row(
    weights: Weights,
    rule: Rule,
    visit: Visit,
    place: int,
    value: float,
    action: Integer,
    block: int,
    lanes: Lanes,
) -> Lanes:
    """One feature with this value. Returns the scores with its part added, or the gradient as it was."""
    if place == MISSING:
        return lanes
    index = place * (weights.values.shape[1] // LANES) + block
    if action == SCORE:
        return lanes + load(weights.values, index) * splat(value)
    gradient, history = lanes * splat(value), load(weights.history, index)
    change = gradient * splat(rule.step)
    if rule.logistic and rule.kit != THESIS:
        history = history + gradient * gradient
        change = change / square_root(history + splat(_FIRST_HISTORY))
    else:
        history = history + change * splat(visit.progress)
    store(weights.history, index, history)
    store(weights.values, index, load(weights.values, index) + change)
    return lanes
