"""Quotes and brackets. The machine sees one token at a time, so it can leave a name's pair unbalanced."""

import numpy as np

from ner_core.compiled import step
from ner_core.tagging.layout import Layout
from ner_core.tagging.word_features import CLOSES, OPENS, STATE


@step
def balanced(
    layout: Layout, traits: np.ndarray, first: int, stop: int, low: int, high: int
) -> tuple[int, int]:
    """The name at positions `first:stop`, with a pair completed within `low:high` or a stray end dropped."""
    unclosed = unopened = marks = 0
    for at in range(first, stop):
        state = traits[layout.unit[at], STATE]
        marks += state & (OPENS | CLOSES) != 0
        if state & CLOSES:
            unopened += unclosed == 0
            unclosed = max(unclosed - 1, 0)
        unclosed += state & OPENS != 0
    if unclosed and stop - first > 1:
        if traits[layout.unit[first], STATE] & OPENS and marks == 1:
            first += 1
        elif stop < high and traits[layout.unit[stop], STATE] & CLOSES:
            stop += 1
    if unopened and stop - first > 1:
        if traits[layout.unit[stop - 1], STATE] & CLOSES and marks == 1:
            stop -= 1
        elif first > low and traits[layout.unit[first - 1], STATE] & OPENS:
            first -= 1
    return first, stop
