"""The table of distinct words. Whatever depends on one word alone is computed once, here or by its id."""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel
from ner_core.memory import AHEAD, grown, prefetch
from ner_core.text.cutting import Cuts
from ner_core.text.hashing import as_int, build_table, first_slot, slot_of
from ner_core.text.spelling import MAX_SPELLING, flags_of, key_of, spell, stem_of

_CHARS_PER_WORD = 10
_HALF = np.uint64(32)


class Words(NamedTuple):
    """Arrays indexed by word id, with room to spare. Word w is spelt `chars[offsets[w]:offsets[w + 1]]`.

    The spelling is clean: no invisible characters or stress marks, and one script. `key` hashes it
    without accents and with ё as е, `lower` also without case, and `stem` also without a Russian ending.
    `table` gives each `raw` hash its id, with its flags in the upper half.
    """

    table: np.ndarray
    chars: np.ndarray
    offsets: np.ndarray
    raw: np.ndarray
    key: np.ndarray
    lower: np.ndarray
    stem: np.ndarray
    flags: np.ndarray


def empty_words(room: int) -> Words:
    raw, key, lower, stem = (np.zeros(room, np.uint64) for _ in range(4))
    chars, offsets = np.zeros(room * _CHARS_PER_WORD, np.uint32), np.zeros(room + 1, np.int64)
    return Words(
        build_table(raw[:0], room=room), chars, offsets, raw, key, lower, stem, np.zeros(room, np.int32)
    )


def with_more_room(words: Words, size: int) -> Words:
    """The same words, with twice the room for whichever ran out: words or their characters."""
    if size < len(words.raw):
        return words._replace(chars=grown(words.chars, 2 * len(words.chars)))
    table = build_table(words.raw, np.arange(size) | words.flags.astype(np.int64) << 32, room=2 * size)
    return Words(
        table, words.chars, grown(words.offsets, 2 * size + 1), *(grown(a, 2 * size) for a in words[3:])
    )


@hot_kernel
def intern(
    data: np.ndarray,
    listed: np.ndarray,
    cuts: Cuts,
    words: Words,
    size: int,
    ids: np.ndarray,
    flags: np.ndarray,
    done: int,
) -> tuple[int, int]:
    """Give tokens from `done` on word ids and flags until room runs out. Returns the new size and `done`."""
    for token in range(np.uint64(done), np.uint64(len(ids))):
        raw, coming = cuts.raw[token], cuts.raw[min(token + AHEAD, np.uint64(len(ids) - 1))]
        prefetch(words.table, first_slot(words.table, coming) * np.uint64(2))
        slot = slot_of(words.table, raw)
        if words.table[slot, 0] == 0:
            first = words.offsets[size]
            if size == len(words.raw) or first + MAX_SPELLING >= len(words.chars):
                return size, as_int(token)
            start, end = cuts.byte_start[token], cuts.byte_end[token]
            stop = words.offsets[size + 1] = spell(data, start, end, listed, words.chars, first)
            words.flags[size] = flags_of(data, start, end, listed, words.chars, first, stop)
            words.key[size] = key_of(words.chars, first, stop, False)
            words.lower[size] = key_of(words.chars, first, stop, True)
            words.stem[size] = stem_of(words.chars, first, stop)
            words.raw[size] = words.table[slot, 0] = raw
            words.table[slot, 1] = size | as_int(words.flags[size]) << 32
            size += 1
        ids[token], flags[token] = words.table[slot, 1], words.table[slot, 1] >> _HALF
    return size, len(ids)
