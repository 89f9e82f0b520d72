"""One name, one type: the mentions of a name in a document share their evidence."""

import numpy as np

from ner_core.compiled import hot_kernel, step
from ner_core.memory import prefetch
from ner_core.text.hashing import Hash, empty_table, pair, slot_of
from ner_core.text.name_keys import name_key
from ner_core.text.tokens import Mentions, Tokens

# The document's share in a mention's type. The rest lets a sure mention hold out: Mr Jordan in Jordan.
SHARE = 0.7


def agreed_types(
    stems: np.ndarray, tokens: Tokens, mentions: Mentions, chances: np.ndarray, types: tuple[str, ...]
) -> None:
    """Set each mention's type and score, given the probability of its span as each type."""
    count, person = len(mentions.doc), types.index("PER") if "PER" in types else -1
    votes = np.zeros((2 * count, len(types)), np.float32)
    _agree(
        stems,
        tokens,
        mentions,
        chances,
        person,
        SHARE,
        empty_table(2 * count),
        np.empty(count, np.int64),
        votes,
    )


@hot_kernel
def _agree(
    stems: np.ndarray,
    tokens: Tokens,
    mentions: Mentions,
    chances: np.ndarray,
    person: int,
    share: float,
    table: np.ndarray,
    group: np.ndarray,
    votes: np.ndarray,
) -> None:
    count, types = chances.shape
    for token in mentions.first:
        prefetch(stems, tokens.word[token])
    for m in range(count):
        first, stop = mentions.first[m], mentions.stop[m]
        key = name_key(stems, tokens.word, tokens.flags, first, stop)
        group[m] = _group(table, pair(mentions.doc[m], key), m)
        for kind in range(types):
            votes[group[m], kind] += chances[m, kind]
        if stop - first > 1 and mentions.type[m] == person:
            surname = name_key(stems, tokens.word, tokens.flags, stop - 1, stop)
            votes[_group(table, pair(mentions.doc[m], surname), count + m), person] += chances[m, person]
    for m in range(count):
        own = shared = 0.0
        for kind in range(types):
            own, shared = own + chances[m, kind], shared + votes[group[m], kind]
        mentions.score[m] = 0
        for kind in range(types if shared > 0 else 0):
            score = (1 - share) * chances[m, kind] + share * own * votes[group[m], kind] / shared
            if score > mentions.score[m]:
                mentions.score[m], mentions.type[m] = score, kind


@step
def _group(table: np.ndarray, key: Hash, new: int) -> int:
    slot = slot_of(table, key)
    if table[slot, 0] == 0:
        table[slot, 0], table[slot, 1] = key, new
    return np.int64(table[slot, 1])  # type: ignore[return-value]
