"""The gate: a cheap first classifier, which passes the few tokens that may be part of a name.

Its features are a word's in the slot GATE. Column c of their weights is the word's vote on the token that
stands c - REACH places before it, so one row a word serves the whole window.
"""

import numpy as np

from ner_core.compiled import step

REACH = 3
WIDTH = 2 * REACH + 1
# Logits above which a token passes. Learning lets more through, to meet what tagging may.
THRESHOLD, LEARNING_THRESHOLD = -3.5, -4.5


@step
def gate_score(votes: np.ndarray, first: int) -> float:
    """A token's logit, given each position's row of votes from REACH places before it, at `first`, on."""
    total = 0.0
    for column in range(WIDTH):
        total += votes[np.uint64(first + column), column]
    return total
