"""One epoch of online learning: the perceptron or logistic regression, on either machine.

On the typed machine they are Collins's structured perceptron and a conditional random field with AdaGrad,
both with a margin. Where labels are partial, the target is every path that agrees with them.
"""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, step
from ner_core.tagging.examples import UNKNOWN, Examples
from ner_core.tagging.gate import LEARNING_THRESHOLD, REACH, WIDTH, gate_score
from ner_core.tagging.lanes import EXP_LIMIT, LANES, higher, largest, load, splat, store
from ner_core.tagging.machine import (
    IMPOSSIBLE,
    OUTSIDE,
    TAGS,
    Trellis,
    add_best,
    add_expected,
    empty_trellis,
    unused_columns,
)
from ner_core.tagging.settings import Settings
from ner_core.tagging.token_features import MAX_KEYS, MAX_ROWS, THESIS, Context, context_buffers, kit_for
from ner_core.tagging.two_state import sigmoid
from ner_core.tagging.updates import (
    ADD,
    SCORE,
    UPDATE,
    Rule,
    Visit,
    visit_context,
    visit_gate,
    visit_row,
    visit_window,
)
from ner_core.tagging.weights import Weights
from ner_core.tagging.word_features import CAPITAL, CASELESS, CLOSED, MAX_FEATURES, STATE, WINDOW
from ner_core.text.hashing import pair

_MOST_NEW_ROWS = (WINDOW + MAX_ROWS + WIDTH) * MAX_FEATURES + 2 * MAX_KEYS
_WORTH_AN_UPDATE, _WORTH_A_ROW = 0.02, 0.25
_DROPOUT, _WORD_DROPOUT = 0.5, 0.15
_STEP_AND_MARGIN = {"logistic": (0.1, 1.0), "perceptron": (0.1, 4.0)}
_THESIS_STEP = {"logistic": 0.1, "perceptron": 1.0}
_MASKS, _MASK_BITS = 4096, 62


class _Room(NamedTuple):
    """Scratch space: a run's scores and gradient, the gate's votes and verdicts, and adjacent names."""

    trellis: Trellis
    context: Context
    floor: np.ndarray
    scores: np.ndarray
    gradient: np.ndarray
    votes: np.ndarray
    passed: np.ndarray
    pairs: np.ndarray
    adjacent_odds: np.ndarray


def learn_epoch(
    examples: Examples, weights: Weights, settings: Settings, rng: np.random.Generator, skipped: np.ndarray
) -> Weights:
    """Visit the sentences, but not those of `skipped` documents. The result may share the weights' arrays."""
    visits, rule = _visits(examples, settings, rng, skipped), _rule(settings, rng)
    types = examples.unmarked.shape[1]
    trellis = empty_trellis(types)
    scores, gradient = np.zeros((2, len(trellis.scores) + WIDTH, trellis.scores.shape[1]), np.float32)
    votes = np.zeros((len(scores), LANES), np.float32)
    pairs, odds = np.zeros((types, scores.shape[1]), np.float32), np.zeros((types, types), np.float32)
    room = _Room(
        trellis,
        context_buffers(),
        unused_columns(types),
        scores,
        gradient,
        votes,
        np.zeros(len(scores), bool),
        pairs,
        odds,
    )
    done, seed = 0, int(rng.integers(1 << 62))
    while (done := _learn(examples, weights, rule, visits, done, seed, room)) < len(visits):
        weights = Weights.of(*weights.used(), len(weights.keys))
    return weights


def _rule(settings: Settings, rng: np.random.Generator) -> Rule:
    logistic, kit = settings.algorithm == "logistic", kit_for(settings.preset, settings.lang)
    if settings.is_thesis:
        return Rule(logistic, kit, _THESIS_STEP[settings.algorithm], 0.0, np.array([-1]), 1.0)
    kept = rng.random((_MASKS, _MASK_BITS)) >= _DROPOUT
    # A word's own two features go together, so that the rest learn to type a word never seen.
    kept[:, :2] &= rng.random((_MASKS, 1)) >= _WORD_DROPOUT
    masks = kept @ (1 << np.arange(_MASK_BITS))
    return Rule(logistic, kit, *_STEP_AND_MARGIN[settings.algorithm], masks, 1 - _DROPOUT)


def _visits(
    examples: Examples, settings: Settings, rng: np.random.Generator, skipped: np.ndarray
) -> np.ndarray:
    """Rows of a sentence, the offset of its copy, and how far back its word's other occurrences are read."""
    weight, half = examples.weight * ~np.isin(examples.doc, skipped), len(examples.gold)
    caseless = settings.caseless * (len(examples.layout.unit) > half)
    # As written; in a document without case; and as a headline above text that has it.
    kinds = ((1.0, 0, 0), (caseless * 0.75, half, 0), (caseless * 0.25, half, half))
    parts = []
    for share, offset, shift in kinds:
        times = (weight * share + rng.random(len(weight))).astype(np.int64)
        sentences = np.repeat(np.arange(len(weight)), times)
        parts.append(np.stack([sentences, *(np.full_like(sentences, x) for x in (offset, shift))], axis=1))
    visits = np.concatenate(parts)
    return visits[rng.permutation(len(visits))]


@hot_kernel
def _learn(
    examples: Examples, weights: Weights, rule: Rule, visits: np.ndarray, done: int, seed: int, room: _Room
) -> int:
    """Go on from visit `done` until the weights may run out of room, and return how far that was."""
    for number in range(done, len(visits)):
        sentence, offset = visits[number, 0], visits[number, 1]
        start, stop = examples.start[sentence] + offset, examples.stop[sentence] + offset
        if weights.size[0] + (stop - start) * _MOST_NEW_ROWS > len(weights.keys):
            return number
        visit = Visit(
            pair(seed, number),
            number / len(visits),
            visits[number, 2],
            examples.style[examples.corpus[sentence]],
        )
        if rule.kit == THESIS:
            _learn_decisions(examples, weights, rule, visit, start, stop, room)
            continue
        gold, unmarked = (
            examples.gold[start - offset : stop - offset],
            examples.unmarked[examples.corpus[sentence]],
        )
        _learn_gate(examples, weights, rule, visit, start, gold, True in unmarked, room)
        run = 0
        for i in range(len(gold) + 1):
            if room.passed[i]:
                _score_token(examples, weights, rule, visit, start + i, room.scores[run], room)
                run += 1
            elif run:
                _find_gradient(weights, rule, gold[i - run : i], unmarked, room)
                _follow_gradient(examples, weights, rule, visit, start + i - run, run, room)
                run = 0
    return len(visits)


@step
def _learn_decisions(
    examples: Examples, weights: Weights, rule: Rule, visit: Visit, start: int, stop: int, room: _Room
) -> None:
    """The two-state machine: each token teaches the classifier of the state that the labels put it in."""
    row = room.scores[0]
    for at in range(start, stop):
        state, is_name = np.int64(examples.gold[at - 1] != OUTSIDE), examples.gold[at] != OUTSIDE
        _score_token(examples, weights, rule, visit, at, row, room)
        error = is_name - (sigmoid(row[state]) if rule.logistic else 1.0 * (row[state] > 0))
        if error:
            store(row, 0, splat(0))
            row[state] = error
            visit_window(examples, weights, rule, visit, at, np.int64(ADD), row)
            visit_context(examples, weights, rule, visit, at, np.int64(ADD), row, room.context)


@step
def _learn_gate(
    examples: Examples,
    weights: Weights,
    rule: Rule,
    visit: Visit,
    start: int,
    gold: np.ndarray,
    partial: bool,
    room: _Room,
) -> None:
    """One step of logistic regression. Sets `passed`; names always do, so that the machine learns them."""
    length, errors = len(gold), room.gradient
    for i in range(length + 2 * REACH):
        at = start + i - REACH if REACH <= i < length + REACH else 0
        store(room.votes, i, visit_gate(examples, weights, rule, visit, at, SCORE, splat(0)))
        store(errors[i], 0, splat(0))
    for i in range(length):
        state, logit = examples.traits[examples.layout.unit[start + i], STATE], gate_score(room.votes, i)
        room.passed[i] = state & CLOSED == 0 and (logit > LEARNING_THRESHOLD or gold[i] >= 0)
        is_unsure = gold[i] == UNKNOWN or (
            partial and gold[i] == OUTSIDE and state & (CAPITAL | CASELESS) != 0
        )
        error = (gold[i] >= 0) - sigmoid(logit) if room.passed[i] and not is_unsure else 0.0
        for column in range(WIDTH if abs(error) > _WORTH_AN_UPDATE else 0):
            errors[i + column, column] = error
    room.passed[length] = False
    for i in range(length + 2 * REACH):
        at, lanes = start + i - REACH if REACH <= i < length + REACH else 0, load(errors[i], 0)
        if largest(lanes * lanes) > 0:
            visit_gate(examples, weights, rule, visit, at, _action(largest(lanes * lanes)), lanes)


@step
def _action(squared_gradient: float) -> int:
    return ADD if squared_gradient > _WORTH_A_ROW**2 else UPDATE


@step
def _score_token(
    examples: Examples, weights: Weights, rule: Rule, visit: Visit, at: int, row: np.ndarray, room: _Room
) -> None:
    for block in range(len(row) // LANES):
        store(row, block, splat(0))
    visit_window(examples, weights, rule, visit, at, np.int64(SCORE), row)
    visit_context(examples, weights, rule, visit, at, np.int64(SCORE), row, room.context)


@step
def _find_gradient(weights: Weights, rule: Rule, gold: np.ndarray, unmarked: np.ndarray, room: _Room) -> None:
    """The tags that the labels allow, less the tags predicted when wrong ones are given a head start."""
    trellis, types = room.trellis, len(unmarked)
    for u in range(types):
        for t in range(types):
            room.pairs[u, t], room.adjacent_odds[u, t] = 0, np.exp(weights.values[u, t])
    for sign in (1.0, -1.0):
        for i in range(len(gold)):
            for block in range(len(room.floor) // LANES):
                store(trellis.scores[i], block, load(room.floor, block))
                if sign > 0:
                    store(room.gradient[i], block, splat(0))
            for column in range(types * TAGS):
                score = room.scores[i, column]
                allowed = gold[i] == UNKNOWN or (
                    unmarked[column // TAGS] if gold[i] == OUTSIDE else gold[i] == column
                )
                if sign > 0:
                    trellis.scores[i, column] = (
                        (0.0 if gold[i] >= 0 else min(score, EXP_LIMIT / 4)) if allowed else IMPOSSIBLE
                    )
                else:
                    trellis.scores[i, column] = score + rule.margin * (np.int64(gold[i] < 0) - allowed)
            trellis.outside[i] = IMPOSSIBLE if sign > 0 and gold[i] >= 0 else 0.0
        if rule.logistic:
            add_expected(trellis, room.adjacent_odds, len(gold), sign, room.gradient, room.pairs)
        else:
            add_best(trellis, weights.values, len(gold), sign, room.gradient, room.pairs)


@step
def _follow_gradient(
    examples: Examples, weights: Weights, rule: Rule, visit: Visit, start: int, length: int, room: _Room
) -> None:
    blocks = len(room.floor) // LANES
    for i in range(length):
        row, top = room.gradient[i], splat(0)
        for block in range(blocks):
            top = higher(top, load(row, block) * load(row, block))
        if largest(top) > _WORTH_AN_UPDATE**2:
            action = _action(largest(top))
            visit_window(examples, weights, rule, visit, start + i, action, row)
            visit_context(examples, weights, rule, visit, start + i, action, row, room.context)
    for u in range(len(room.pairs) if length > 1 else 0):
        for block in range(blocks):
            visit_row(weights, rule, visit, u, 1.0, UPDATE, block, load(room.pairs[u], block))
