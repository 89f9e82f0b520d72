"""The machine of Decker (2017): outside or inside a name, with one binary classifier for each state.

A token's score in column 0 is that of the outside state, and in column 1 that of the inside state. Above
zero the machine writes B or I and is inside; otherwise it writes O. So I never follows O.
"""

import numpy as np

from ner_core.compiled import step
from ner_core.tagging.machine import BEGIN, END, INSIDE, OUTSIDE, SINGLE, Trellis


@step
def sigmoid(score: float) -> float:
    return 1 / (1 + np.exp(-score))


@step
def greedy_path(trellis: Trellis, length: int) -> bool:
    """Fill `path` in the typed machine's terms, and say whether it has a name."""
    inside = found = False
    for i in range(length + 1):
        says_name = i < length and trellis.scores[i, np.int64(inside)] > 0
        if inside and not says_name:
            trellis.path[i - 1] = SINGLE if trellis.path[i - 1] == BEGIN else END
        trellis.path[i] = (INSIDE if inside else BEGIN) if says_name else OUTSIDE
        inside, found = says_name, found or says_name
    return found


@step
def decisions_probability(trellis: Trellis, first: int, stop: int, length: int) -> float:
    """The product of the decisions that open, continue and close the name at `first:stop`."""
    probability = sigmoid(trellis.scores[first, 0])
    for i in range(first + 1, min(stop + 1, length)):
        probability *= sigmoid(trellis.scores[i, 1] * (1 if i < stop else -1))
    return probability
