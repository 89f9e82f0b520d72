"""What the lexicon knows of a word: how it is usually cased, its morphology, and its vector's clusters."""

import numpy as np

from ner_core.compiled import inline
from ner_core.tagging.lookup import look_up
from ner_core.tagging.model import Entries
from ner_core.text.hashing import MISSING, Hash, mix

# An entry's columns. 0 means unknown in each.
CASING, MORPHOLOGY, FIRST_CLUSTER = range(3)
# CASING packs how often the word has a capital (1 never, 7 always), how common it is, and an acronym bit.
CAPITAL_LEVELS, COUNT_SHIFT, ACRONYM = 7, 3, 32
USUALLY_LOWER, USUALLY_CAPITAL = 3, 5


@inline
def stem_key(stem: Hash) -> Hash:
    """Entries go by a word's lower-case key. One under this key stands in for a name's unseen inflections."""
    return mix(stem, 1)


@inline
def casing_of(lexicon: Entries, lower: Hash) -> int:
    entry = look_up(lexicon, lower)
    return 0 if entry == MISSING else np.int64(lexicon.values[entry, CASING])  # type: ignore[return-value]
