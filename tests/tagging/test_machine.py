"""The compiled machines against listing every legal path."""

from itertools import pairwise, product

import numpy as np
import pytest

from ner_core.tagging import machine
from ner_core.tagging.machine import BEGIN, END, INSIDE, OUTSIDE, SINGLE, TAGS


def is_open(column):
    return column != OUTSIDE and column % TAGS in (BEGIN, INSIDE)


def legal_paths(types, length):
    for path in product([OUTSIDE, *range(types * TAGS)], repeat=length):
        if all(
            (after != OUTSIDE and after % TAGS in (INSIDE, END) and after // TAGS == before // TAGS)
            if is_open(before)
            else (after == OUTSIDE or after % TAGS in (BEGIN, SINGLE))
            for before, after in pairwise([OUTSIDE, *path, OUTSIDE])
        ):
            yield path


def neighbours(path):
    return [(a // TAGS, b // TAGS) for a, b in pairwise(path) if OUTSIDE not in (a, b) and not is_open(a)]


@pytest.mark.parametrize(("types", "length"), [(1, 5), (2, 4), (3, 3), (4, 3), (5, 1), (5, 3)])
def test_best_path_and_probabilities_match_every_path_listed(types, length):
    rng, trellis = np.random.default_rng(types), machine.empty_trellis(types)
    paths = list(legal_paths(types, length))
    for _ in range(10):
        trellis.scores[:length] = rng.normal(0, 3, trellis.scores[:length].shape)
        adjacent = rng.normal(0, 2, (types, types)).astype(np.float32)
        totals = np.array(
            [
                sum(trellis.scores[i, column] for i, column in enumerate(path) if column != OUTSIDE)
                + sum(adjacent[pair] for pair in neighbours(path))
                for path in paths
            ],
            float,
        )
        machine.best_path(trellis, adjacent, length)
        assert tuple(trellis.path[:length]) == paths[totals.argmax()]

        tags, pairs = np.zeros_like(trellis.scores), np.zeros((types, types), np.float32)
        expected_tags, expected_pairs = tags.copy(), pairs.copy()
        for path, probability in zip(paths, np.exp(totals) / np.exp(totals).sum(), strict=True):
            for i, column in enumerate(path):
                expected_tags[i, column] += probability * (column != OUTSIDE)
            for pair in neighbours(path):
                expected_pairs[pair] += probability
        machine.add_expected(trellis, np.exp(adjacent), length, 1.0, tags, pairs)
        np.testing.assert_allclose(tags, expected_tags, atol=1e-3)
        np.testing.assert_allclose(pairs, expected_pairs, atol=1e-3)
