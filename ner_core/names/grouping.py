"""Which mentions of a document name the same entity.

Equal names of one type always do. Beyond that a person's short name follows the full one, an
acronym its expansion, and a company's first word its registered name.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.compiled import hot_kernel, inline
from ner_core.names.kinds import PERSON, PLACE, kinds_of
from ner_core.names.parts import (
    FORM,
    GENERATION,
    HAS_LOWER,
    HAS_UPPER,
    INITIAL,
    LINK,
    Parts,
    cut_parts,
    marked_parts,
)
from ner_core.text import Mentions, Tokenizer, Tokens
from ner_core.text.buffers import text_buffers
from ner_core.text.hashing import MISSING, SEED, Hash, empty_table, find, mix, pair, put

# One table holds several kinds of key, told apart by these.
_WHOLE, _NAME_PART, _ACRONYM, _FIRST_WORD = range(1, 5)
# Bounds on the work for one mention, which keep a list of a thousand Smiths linear.
_MAX_PARTS, _MAX_NAMESAKES = 10, 12


class Names(NamedTuple):
    """The batch's normal forms as UTF-8, and each mention's document, type and kind."""

    data: np.ndarray
    offsets: np.ndarray
    doc: np.ndarray
    type: np.ndarray
    kind: np.ndarray


class Groups(NamedTuple):
    """Of each mention: its parts `first:stop`, the first mention of the `same` name, and for such a first
    one its `best` spelt mention, the `fuller` name that it follows, and where its group was `last_seen`.

    `namesake` is indexed by part: the part before it, in another person's name, with the same key.
    """

    first: np.ndarray
    stop: np.ndarray
    same: np.ndarray
    best: np.ndarray
    fuller: np.ndarray
    last_seen: np.ndarray
    namesake: np.ndarray
    owner: np.ndarray


def group_mentions(
    tokenizer: Tokenizer, tokens: Tokens, mentions: Mentions, types: tuple[str, ...], normals: pa.Array
) -> np.ndarray:
    """For each mention, the index of the fullest mention of the same entity in its document."""
    data, offsets = text_buffers(normals)
    count, kinds = len(mentions.doc), kinds_of(mentions, types)
    names = Names(data, offsets, mentions.doc.astype(np.int32), mentions.type.astype(np.int32), kinds)
    room = int(offsets[-1] - offsets[0]) // 2 + count
    groups = Groups(*(np.empty(size, np.int64) for size in [count] * 6 + [room] * 2))
    table = empty_table(np.bincount(names.doc, minlength=1).max().item() * (_MAX_PARTS + 1))
    heads = np.empty(count, np.int32)
    _group(names, marked_parts(), Parts.allocate(room), groups, table, heads)
    return heads


@hot_kernel
def _group(
    names: Names, marked: np.ndarray, parts: Parts, groups: Groups, room: np.ndarray, heads: np.ndarray
) -> None:
    first = 0
    while first < len(heads):
        stop, count = first, 0
        while stop < len(heads) and names.doc[stop] == names.doc[first]:
            groups.first[stop] = count
            count = cut_parts(names.data, names.offsets[stop], names.offsets[stop + 1], marked, parts, count)
            groups.stop[stop] = count
            stop += 1
        table = room[: _slots(stop - first, count, len(room))]
        for slot in range(len(table)):
            table[slot, 0] = 0
        for mention in range(first, stop):
            _enter(names, parts, groups, table, mention)
        for mention in range(first, stop):
            if groups.same[mention] == mention:
                groups.fuller[mention] = _fuller_name(names, parts, groups, table, mention)
        for mention in range(first, stop):
            heads[mention] = _head(names, parts, groups, table, mention)
        first = stop


@inline
def _slots(mentions: int, parts: int, most: int) -> int:
    slots = 2
    while slots < most and slots * 2 < (mentions + parts * 2) * 3:
        slots *= 2
    return slots


@inline
def _enter(names: Names, parts: Parts, groups: Groups, table: np.ndarray, mention: int) -> None:
    """Find the mention's equal, or put a new name in the table under every key that may refer to it."""
    first, stop = groups.first[mention], groups.stop[mention]
    key = mix(_core_key(parts, first, stop, names.kind[mention]), pair(_WHOLE, names.type[mention]))
    same = find(table, key)
    if same == MISSING:
        same = groups.best[mention] = mention
        groups.last_seen[mention] = MISSING
        put(table, key, mention)
        if names.kind[mention] == PERSON and 1 < stop - first <= _MAX_PARTS:
            _enter_person(parts, groups, table, mention)
    elif _fullness(parts, groups, mention) > _fullness(parts, groups, groups.best[same]):
        groups.best[same] = mention
    groups.same[mention] = same
    if groups.best[same] == mention and names.kind[mention] != PERSON and 1 < stop - first <= _MAX_PARTS:
        for skipped in (FORM | LINK, FORM, LINK):
            _put_first(table, _acronym_key(parts, first, stop, skipped, names.type[mention]), same)
        if names.kind[mention] != PLACE and parts.marks[stop - 1] & FORM and stop - first > 2:
            _put_first(table, pair(_FIRST_WORD, parts.key[first]), same)


@inline
def _enter_person(parts: Parts, groups: Groups, table: np.ndarray, mention: int) -> None:
    for part in range(groups.first[mention], groups.stop[mention]):
        if parts.marks[part] & (INITIAL | GENERATION) == 0:
            key = pair(_NAME_PART, parts.key[part])
            groups.namesake[part], groups.owner[part] = find(table, key), mention
            put(table, key, part)


@inline
def _put_first(table: np.ndarray, key: Hash, mention: int) -> None:
    if key != SEED and find(table, key) == MISSING:
        put(table, key, mention)


@inline
def _core_key(parts: Parts, first: int, stop: int, kind: int) -> Hash:
    """The key of a name without legal forms at its edges. U.S. has the key of US."""
    while kind != PERSON and stop - first > 1 and parts.marks[first] & FORM:
        first += 1
    while kind != PERSON and stop - first > 1 and parts.marks[stop - 1] & FORM:
        stop -= 1
    key, letters, only_initials = SEED, SEED, True
    for part in range(first, stop):
        key, letters = mix(key, parts.key[part]), mix(letters, parts.letter[part])
        only_initials &= parts.marks[part] & INITIAL != 0
    return mix(SEED, letters) if only_initials else key


@inline
def _acronym_key(parts: Parts, first: int, stop: int, skipped: int, type: int) -> Hash:
    """The key under which the name's acronym looks for it, or SEED if it has none."""
    letters, words = SEED, 0
    for part in range(first, stop):
        is_short_link = skipped & LINK and parts.marks[part] & (INITIAL | HAS_LOWER) == INITIAL | HAS_LOWER
        if not (parts.marks[part] & skipped or is_short_link):
            letters, words = mix(letters, parts.letter[part]), words + (parts.marks[part] & INITIAL == 0)
    return mix(mix(SEED, letters), pair(_ACRONYM, type)) if words > 1 else SEED


@inline
def _fullness(parts: Parts, groups: Groups, mention: int) -> int:
    """More for more words, for words spelt out, and for ordinary letter case."""
    fullness = 0
    for part in range(groups.first[mention], groups.stop[mention]):
        is_cased = parts.marks[part] & (HAS_UPPER | HAS_LOWER) == HAS_UPPER | HAS_LOWER
        is_article = (
            part == groups.first[mention] and parts.marks[part] & FORM and parts.marks[part] & HAS_LOWER
        )
        fullness += -1 if is_article else 3 if parts.marks[part] & INITIAL else 8 + is_cased
    return fullness


@inline
def _fuller_name(names: Names, parts: Parts, groups: Groups, table: np.ndarray, mention: int) -> int:
    """The name that this one shortens wherever it stands, or the name itself."""
    first, stop = groups.first[mention], groups.stop[mention]
    if names.kind[mention] == PERSON:
        return _fuller_person(parts, groups, table, mention) if 1 < stop - first <= _MAX_PARTS else mention
    marks, initials = 0, 0
    for part in range(first, stop):
        marks, initials = marks | parts.marks[part], initials + (parts.marks[part] & INITIAL != 0)
    if marks & HAS_LOWER == 0 and stop - first in (1, initials):
        expansion = find(
            table, mix(_core_key(parts, first, stop, PERSON), pair(_ACRONYM, names.type[mention]))
        )
        if expansion != MISSING and groups.stop[expansion] - groups.first[expansion] > 1:
            return expansion
    company = find(table, pair(_FIRST_WORD, parts.key[first])) if stop - first == 1 else MISSING
    return company if 0 <= company < mention and names.type[company] == names.type[mention] else mention


@inline
def _fuller_person(parts: Parts, groups: Groups, table: np.ndarray, mention: int) -> int:
    """The fullest name that has all this one's words and initials, unless two different people's do."""
    word = groups.stop[mention] - 1
    while word > groups.first[mention] and parts.marks[word] & (INITIAL | GENERATION):
        word -= 1
    fullest, part = mention, find(table, pair(_NAME_PART, parts.key[word]))
    for _ in range(_MAX_NAMESAKES):
        if part == MISSING:
            return fullest
        other, part = groups.owner[part], groups.namesake[part]
        if other != fullest and _shortens(parts, groups, mention, other):
            if fullest == mention or _shortens(parts, groups, fullest, other):
                fullest = other
            elif not _shortens(parts, groups, other, fullest):
                break
    return mention


@hot_kernel
def _shortens(parts: Parts, groups: Groups, short: int, full: int) -> bool:
    """Whether one person's name is the other with words left out, cut to initials or in another order."""
    if (_fullness(parts, groups, short), full) >= (_fullness(parts, groups, full), short):
        return False
    first, count = groups.first[full], groups.stop[full] - groups.first[full]
    used, initials = 0, 0
    for part in range(groups.first[short], groups.stop[short]):
        is_initial, match = parts.marks[part] & INITIAL != 0, MISSING
        for k in range(count - 1, -1, -1):
            same_letter = is_initial and parts.letter[first + k] == parts.letter[part]
            if used >> k & 1 == 0 and (same_letter or parts.key[first + k] == parts.key[part]):
                match = k
        if match != MISSING:
            used |= 1 << match
        elif not (initials and is_initial and count == 2):  # С. П. Морозов is Сергей Морозов
            return False
        initials += is_initial
    return parts.marks[first + count - 1] & GENERATION == 0 or used >> (count - 1) == 1


@inline
def _head(names: Names, parts: Parts, groups: Groups, table: np.ndarray, mention: int) -> int:
    name = _root(groups, groups.same[mention])
    if names.kind[mention] == PERSON and groups.stop[mention] - groups.first[mention] == 1:
        name = _bearer(parts, groups, table, mention)
    else:
        groups.last_seen[name] = mention
    return groups.best[name]


@inline
def _bearer(parts: Parts, groups: Groups, table: np.ndarray, mention: int) -> int:
    """Whom a one-word name means: of those who have it, by preference as a surname, the one last named."""
    bearer, best = groups.same[mention], (-1, MISSING)
    part = find(table, pair(_NAME_PART, parts.key[groups.first[mention]]))
    for _ in range(_MAX_NAMESAKES):
        if part == MISSING:
            break
        last, person = groups.stop[groups.owner[part]] - 1, _root(groups, groups.owner[part])
        is_surname = 2 if part == last else int(part == last - 1 and parts.marks[last] & GENERATION != 0)
        if (is_surname, groups.last_seen[person]) >= best:
            bearer, best = person, (is_surname, groups.last_seen[person])
        part = groups.namesake[part]
    return bearer


@inline
def _root(groups: Groups, name: int) -> int:
    while groups.fuller[name] != name:
        name = groups.fuller[name]
    return name
