"""The feature blocks of the `full` preset. A feature is a hash of its block's name and its value."""

import zlib

import numpy as np
import pyarrow as pa

from ner_core.graph.arrays import bounds, combine, expand, owners
from ner_core.graph.passage import Located, Passage

Blocks = dict[str, np.ndarray]
OFF = set()
_LONGEST_BAG = 8


def mention_features(passage: Passage, found: Located, fullest: np.ndarray) -> pa.Array:
    """A list for each mention. `fullest` is the mention in its document that it stands for."""
    first, stop = found.first, found.stop
    inner = _inner_blocks(passage, first, stop)
    outer = _outer_blocks(passage, first, stop)
    blocks = inner | outer
    blocks |= {
        f"fullest {name}": (inner | outer)[name][fullest]
        for name in ("shape", "marks", "descriptor", "previous")
    }
    if found.types is not None:
        types = found.types.dictionary_encode()
        codes = np.array([_code(name) for name in types.dictionary.to_pylist()])
        blocks["tagged as"] = codes[types.indices.to_numpy()]
    mentions = [np.arange(len(first))] * len([b for b in blocks if b not in OFF])
    features = [combine(_code(name), values) for name, values in blocks.items() if name not in OFF]

    token, offsets = expand(first, np.minimum(stop, first + _LONGEST_BAG))
    if "word" not in OFF:
        mentions.append(owners(offsets))
        features.append(combine(_code("word"), passage.column("lemma_key")[token]))

    pairs = np.unique(np.concatenate(mentions) << 32 | np.concatenate(features) & 0x7FFFFFFF)
    return pa.ListArray.from_arrays(
        bounds(np.bincount(pairs >> 32, minlength=len(first))), pairs.astype(np.int32)
    )


def _inner_blocks(passage: Passage, first: np.ndarray, stop: np.ndarray) -> Blocks:
    words, last = passage.classes, stop - 1
    lemma, pos = passage.column("lemma_key"), passage.column("pos")
    marks, likeliest = passage.column("marks"), passage.column("likeliest_marks")
    noun = passage.next(words.common)[first]
    head = np.where((noun >= 0) & (noun < stop), noun, last)
    length = np.minimum(stop - first, 3)
    quoted = passage.before(words.quote)[first]
    case = words.shouted + 2 * words.latin + 4 * words.capital + 8 * words.initial
    everyday = np.sign(passage.column("lower_count"))
    return {
        "bias": np.zeros(len(first), int),
        "first marks": marks[first],
        "last marks": marks[last],
        "marks": combine(likeliest[first], likeliest[last], length),
        "shape": combine(length, case[first], case[last], quoted, pos[head]),
        "quoted": quoted,
        "first class": combine(pos[first], case[first], length > 1),
        "last class": combine(pos[last], case[last], length > 1),
        "head": lemma[head],
        "head class": combine(
            words.institution[head], words.region[head], words.role[head], head == first, length > 1
        ),
        "ending 2": combine(passage.endings(2)[last], words.unknown[last]),
        "ending 3": passage.endings(3)[head],
        "ending 4": passage.endings(4)[last],
        "everyday": combine(everyday[first], passage.opening[first], length > 1, words.proper[first]),
    }


def _outer_blocks(passage: Passage, first: np.ndarray, stop: np.ndarray) -> Blocks:
    words, last, before, after = passage.classes, stop - 1, passage.before, passage.after
    lemma = passage.column("lemma_key")
    kind = combine(
        passage.column("pos"), words.capital, words.role, words.institution, words.region, words.legal_form
    )
    previous = np.where(before(words.quote), before(before(lemma)), before(lemma))[first]
    previous_kind = np.where(before(words.quote), before(before(kind)), before(kind))[first]
    noun = before(passage.last(words.common & passage.lower_case) + 1)[first] - 1
    near = (noun >= 0) & (first - noun <= 3)
    proper = combine(words.unknown[last], words.acronym[last], words.latin[last], before(words.quote)[first])
    return {
        "previous": previous,
        "next": after(lemma)[last],
        "previous kind": previous_kind,
        "next kind": after(kind)[last],
        "descriptor": lemma[noun] * near,
        "descriptor kind": combine(kind[noun] * near, proper),
        "previous, unknown": combine(previous, proper),
        "around": combine(previous_kind, after(kind)[last], proper),
    }


def _code(name: str) -> int:
    return zlib.crc32(name.encode())
