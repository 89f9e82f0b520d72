"""Tagging with a model. Each unit's features are summed once, into a row of scores for each slot."""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, step
from ner_core.memory import AHEAD, aligned_zeros, prefetch
from ner_core.tagging.agreement import agreed_types
from ner_core.tagging.brackets import balanced
from ner_core.tagging.calibration import calibrated
from ner_core.tagging.gate import REACH, THRESHOLD, WIDTH
from ner_core.tagging.gazetteer import mark_names
from ner_core.tagging.lanes import LANES, Lanes, load, splat, store
from ner_core.tagging.layout import AS_WRITTEN, PAD, WHERE_IT_TELLS, Layout, Units, with_room
from ner_core.tagging.lookup import row_for
from ner_core.tagging.machine import (
    BEGIN,
    END,
    OUTSIDE,
    SINGLE,
    TAGS,
    Trellis,
    best_path,
    empty_trellis,
    span_probability,
    sum_paths,
    unused_columns,
)
from ner_core.tagging.model import Entries, Model
from ner_core.tagging.token_features import MAX_KEYS, MAX_ROWS, THESIS, Context, describe_token, kit_for
from ner_core.tagging.two_state import decisions_probability, greedy_path
from ner_core.tagging.word_features import (
    CENTRE,
    CLOSED,
    GATE,
    SLOTS,
    STATE,
    TRAITS,
    VARIANT_BITS,
    WINDOW,
    Features,
    describe_word,
    feature_buffers,
)
from ner_core.text.hashing import as_int
from ner_core.text.sentences import MAX_SENTENCE
from ner_core.text.tokens import Mentions, Tokenizer, Tokens
from ner_core.text.words import Words

_LOOK_AHEAD = 12  # tokens
_VOTES = WIDTH + 1  # a unit's share of `votes`
_VETO = -(1 << 15)  # more than all of a window's other votes can add up to


class _Scorer(NamedTuple):
    """A model as kernels see it. `rows` is (units, SLOTS, columns), in stored units like `weights`."""

    weights: Entries
    rows: np.ndarray
    votes: np.ndarray
    traits: np.ndarray
    floor: np.ndarray
    adjacent: np.ndarray
    adjacent_odds: np.ndarray
    scale: float
    kit: int


class _Queue(NamedTuple):
    """By token awaiting its scores: its `Context`, each key's row, and how many keys and rows it has."""

    keys: np.ndarray
    word_rows: np.ndarray
    key_rows: np.ndarray
    counts: np.ndarray

    @classmethod
    def allocate(cls) -> "_Queue":
        shapes = (MAX_KEYS, np.uint64), (MAX_ROWS, np.int64), (MAX_KEYS, np.uint64), (2, np.int64)
        return cls(*(np.zeros((_LOOK_AHEAD + MAX_SENTENCE, width), dtype) for width, dtype in shapes))


class _Found(NamedTuple):
    """Names by their tokens, each with the probability of its span as every type."""

    first: np.ndarray
    stop: np.ndarray
    type: np.ndarray
    chances: np.ndarray


class Decoder:
    """Finds names in a tokenizer's tokens. It keeps each word's rows until the tokenizer forgets the word."""

    def __init__(self, model: Model, tokenizer: Tokenizer) -> None:
        self.manifest = model.manifest
        self.types = tuple(model.manifest.types)
        self._tokenizer = tokenizer
        self._weights, self._lexicon, self._names = _interleaved(model.weights), model.lexicon, model.names
        self._thesis = model.manifest.preset == "thesis"
        count = len(self.types)
        self._adjacent = np.array(model.adjacent, np.float32)
        self._has_names = model.names.keys.any()
        self._floor = unused_columns(count)
        for tag in () if self._thesis else (BEGIN, SINGLE):
            self._floor[tag : count * TAGS : TAGS] += self.manifest.name_bonus / self.manifest.scale
        self._trellis, self._queue, self._features = (
            empty_trellis(count),
            _Queue.allocate(),
            feature_buffers(),
        )
        self._units = Units(tokenizer, self._lexicon)
        self._rows = np.zeros((0, SLOTS, len(self._floor)), np.int16)
        self._votes = np.zeros(0, np.int16)

    def find(self, tokens: Tokens, docs: np.ndarray, speech: np.ndarray | None = None) -> Mentions:
        """The names in these documents. The thesis preset reads `speech`, a hash of each part of speech."""
        if self._units.generation != self._tokenizer.generation:
            self._units.forget()
        units, words, known = self._units, self._tokenizer.words, len(self._units.traits) and self._units.size
        case, speech = (AS_WRITTEN, speech) if self._thesis else (WHERE_IT_TELLS, None)
        layout, starts = units.lay_out(tokens, docs, case, speech)
        self._rows, self._votes = (
            with_room(self._rows, units.size),
            with_room(self._votes, units.size * _VOTES),
        )
        scorer = _Scorer(
            self._weights,
            self._rows,
            self._votes,
            units.traits,
            self._floor,
            self._adjacent,
            np.exp(self._adjacent),
            self.manifest.scale,
            kit_for(self.manifest.preset, self.manifest.lang),
        )
        _sum_features(scorer, words, self._lexicon, units.sources, known, units.size, self._features)
        if self._has_names:
            any_case, folds = self.manifest.names_in_any_case, np.full(len(docs), -1, np.int8)
            mark_names(tokens, words.stem, units.traits, self._names, any_case, starts, folds, layout)
        edges = np.empty(len(layout.unit), np.int32)
        threshold = _VETO / 2 if self._thesis else max(THRESHOLD / self.manifest.scale, _VETO / 2)
        edges = edges[: _pass_gate(self._votes, layout.unit, threshold, edges)]
        room = int((edges[1::2] - edges[::2]).sum())
        found = _Found(*np.empty((3, room), np.int32), np.empty((room, len(self.types)), np.float32))  # type: ignore[call-arg]
        count = _decode(scorer, layout, edges, self._trellis, self._queue, found)
        first, stop, kind, chances = (column[:count] for column in found)
        doc = (np.searchsorted(tokens.doc_tokens, first, "right") - 1).astype(np.int32)
        mentions = Mentions(doc, first, stop, kind, np.empty(count, np.float32))
        agreed_types(words.stem, tokens, mentions, chances, self.types)
        return mentions._replace(score=calibrated(mentions.score, doc, self.manifest.calibration))


def _interleaved(entries: Entries) -> Entries:
    """A copy in which a row starts with a block that holds its key, so that a look-up reads one cache line.

    numpy also asks for large pages, where scattered reads are much quicker than in a mapped file.
    """
    rows = aligned_zeros((len(entries.keys), LANES + entries.values.shape[1]), np.int8)
    keys = rows.view(np.uint64)[:, 0]
    keys[:], rows[:, LANES:] = entries.keys, entries.values
    return Entries(np.array(entries.pilots), keys, rows)


@hot_kernel
def _sum_features(
    scorer: _Scorer,
    words: Words,
    lexicon: Entries,
    sources: np.ndarray,
    first: int,
    stop: int,
    features: Features,
) -> None:
    blocks, rows = len(scorer.floor) // LANES, features.rows
    for unit in range(first, stop):
        coming = row_for(lexicon, words.lower[sources[min(unit + 2, stop - 1)] >> VARIANT_BITS])
        prefetch(lexicon.keys, coming)
        prefetch(lexicon.values, coming * np.uint64(lexicon.values.shape[1]))
        describe_word(words, sources[unit], lexicon, scorer.kit == THESIS, features, scorer.traits[unit])
        for slot in range(SLOTS):
            _fetch_weights(scorer.weights, features.keys[slot], rows[slot], features.counts[slot])
        for slot in range(SLOTS):
            for block in range(blocks):
                total = _sum_weights(
                    scorer.weights, features.keys[slot], rows[slot], features.counts[slot], block
                )
                store(scorer.rows, (unit * SLOTS + slot) * blocks + block, total)
        for column in range(WIDTH):
            scorer.votes[unit * _VOTES + column] = scorer.rows[unit, GATE, column]
        if scorer.traits[unit, STATE] & CLOSED:
            scorer.votes[unit * _VOTES + REACH] = _VETO


@step
def _fetch_weights(weights: Entries, keys: np.ndarray, rows: np.ndarray, count: int) -> None:
    """Find the row for each key, and start to fetch it: memory is slow, so it is asked well ahead."""
    for i in range(np.uint64(count)):
        row = rows[i] = row_for(weights, keys[i])
        prefetch(weights.values, row * np.uint64(weights.values.shape[1]))


@step
def _sum_weights(weights: Entries, keys: np.ndarray, rows: np.ndarray, count: int, block: int) -> Lanes:
    total, blocks = splat(0), np.uint64(weights.values.shape[1] // LANES)
    for i in range(np.uint64(count)):
        lanes = load(weights.values, rows[i] * blocks + np.uint64(block + 1))
        total = total + lanes * splat(weights.keys[rows[i]] == keys[i])
    return total


@hot_kernel
def _pass_gate(votes: np.ndarray, units: np.ndarray, threshold: float, edges: np.ndarray) -> int:
    """Write the start and the stop of each run of tokens that pass, and return how many numbers that is."""
    count = 0
    for at in range(PAD, len(units) - PAD):
        prefetch(votes, units[np.uint64(min(at + as_int(AHEAD), len(units) - 1))] * _VOTES)
        logit = 0
        for column in range(WIDTH):
            logit += votes[np.uint64(units[np.uint64(at + column - REACH)] * _VOTES + column)]
        edges[np.uint64(count)] = at
        count += (logit > threshold) != count & 1
    return count


@hot_kernel
def _decode(
    scorer: _Scorer, layout: Layout, edges: np.ndarray, trellis: Trellis, queue: _Queue, found: _Found
) -> int:
    """Decode each run, and return the number of names. A few runs are described before any is scored."""
    count = edge = 0
    while edge < len(edges):
        described, queued = edge, 0
        while described < len(edges) and queued < _LOOK_AHEAD:
            _fetch_words(scorer, layout, edges, min(described + 4, len(edges) - 2))
            for at in range(edges[described], edges[described + 1]):
                _describe(scorer, layout, at, queue, queued)
                queued += 1
            described += 2
        queued = 0
        while edge < described:
            start, length = as_int(edges[edge]), as_int(edges[edge + 1] - edges[edge])
            for i in range(length):
                _score_token(scorer, layout, start + i, queue, queued + i, trellis.scores[i])
            count = _decode_run(scorer, layout, start, length, trellis, found, count)
            edge, queued = edge + 2, queued + length
    return count


@step
def _fetch_words(scorer: _Scorer, layout: Layout, edges: np.ndarray, edge: int) -> None:
    start = edges[edge]
    prefetch(layout.back, start)
    prefetch(layout.on, start)
    prefetch(layout.note, start)
    prefetch(layout.mark, start)
    prefetch(layout.token, start)
    prefetch(layout.unit, edges[min(edge + 8, len(edges) - 1)])
    for at in range(start - CENTRE, edges[edge + 1] + CENTRE):
        prefetch(scorer.traits, layout.unit[np.uint64(at)] * TRAITS)


@step
def _describe(scorer: _Scorer, layout: Layout, at: int, queue: _Queue, place: int) -> None:
    i, columns = np.uint64(place), len(scorer.floor)
    context = Context(queue.keys[i], queue.word_rows[i])
    keys, rows = describe_token(layout, scorer.traits, at, 0, scorer.kit, context)
    queue.counts[i, 0], queue.counts[i, 1] = keys, rows
    _fetch_weights(scorer.weights, context.keys, queue.key_rows[i], keys)
    for k in range(np.uint64(rows)):
        prefetch(scorer.rows, context.rows[k] * columns)
    for slot in range(WINDOW):
        prefetch(scorer.rows, (layout.unit[np.uint64(at + slot - CENTRE)] * SLOTS + slot) * columns)


@step
def _score_token(
    scorer: _Scorer, layout: Layout, at: int, queue: _Queue, place: int, scores: np.ndarray
) -> None:
    """In nats."""
    i, blocks = np.uint64(place), len(scorer.floor) // LANES
    keys, rows = queue.counts[i, 0], queue.counts[i, 1]
    for block in range(blocks):
        total = splat(0)
        for k in range(np.uint64(rows)):
            total = total + load(scorer.rows, queue.word_rows[i, k] * blocks + block)
        total = total * splat(2 / max(rows, 1)) + load(scorer.floor, block)
        for slot in range(WINDOW):
            unit = layout.unit[np.uint64(at + slot - CENTRE)]
            total = total + load(scorer.rows, (unit * SLOTS + slot) * blocks + block)
        total = total + _sum_weights(scorer.weights, queue.keys[i], queue.key_rows[i], keys, block)
        store(scores, block, total * splat(scorer.scale))


@step
def _decode_run(
    scorer: _Scorer, layout: Layout, start: int, length: int, trellis: Trellis, found: _Found, count: int
) -> int:
    if not (
        greedy_path(trellis, length) if scorer.kit == THESIS else best_path(trellis, scorer.adjacent, length)
    ):
        return count
    if scorer.kit != THESIS:
        sum_paths(trellis, scorer.adjacent_odds, length)
    first = 0
    for i in range(length):
        column = trellis.path[i]
        if column >= 0 and column % TAGS in (BEGIN, SINGLE):
            first = i
        if column >= 0 and column % TAGS in (END, SINGLE):
            low = start + first - (first == 0 or trellis.path[first - 1] == OUTSIDE)
            high = start + i + 1 + (i + 1 == length or trellis.path[i + 1] == OUTSIDE)
            low, high = balanced(layout, scorer.traits, start + first, start + i + 1, low, high)
            found.first[count], found.stop[count] = layout.token[low], layout.token[high - 1] + 1
            found.type[count] = column // TAGS
            for kind in range(found.chances.shape[1]):
                if scorer.kit == THESIS:
                    found.chances[count, kind] = decisions_probability(trellis, first, i + 1, length)
                else:
                    found.chances[count, kind] = span_probability(trellis, first, i + 1, kind)
            count += 1
    return count
