"""The kinds of name that have rules of their own, whatever a model calls its types."""

import numpy as np

from ner_core.text import Mentions

PERSON, PLACE, OTHER = range(3)
_KINDS = {
    **dict.fromkeys(["PER", "PERS", "PERSON"], PERSON),
    **dict.fromkeys(["LOC", "LOCATION", "GPE", "GEO", "GEOPOLIT", "CITY", "COUNTRY"], PLACE),
}


def kinds_of(mentions: Mentions, types: tuple[str, ...]) -> np.ndarray:
    """PERSON, PLACE or OTHER for each mention."""
    return np.array([_KINDS.get(name.upper(), OTHER) for name in types], np.uint8).take(mentions.type)
