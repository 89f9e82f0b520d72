"""The feature blocks of the `full` preset. A feature is a hash of its block's name and its value."""

import numpy as np
import pyarrow as pa

from ner_core.graph.arrays import code, combine, expand, owners
from ner_core.graph.passage import Passage
from ner_core.graph.word_clusters import word_clusters
from ner_core.text.buffers import offsets_of

Blocks = dict[str, np.ndarray]
OFF = set()
_LONGEST_BAG = 8
_DESCRIPTOR_REACH = 3


def mention_features(
    passage: Passage, first: np.ndarray, stop: np.ndarray, fullest: np.ndarray, tags: np.ndarray | None
) -> pa.Array:
    """A list for each mention. `fullest` is the mention that it stands for; `tags` are a tagger's types."""
    noun = passage.next(passage.classes.common)[first]
    head = np.where((noun >= 0) & (noun < stop), noun, stop - 1)
    noun = passage.before(passage.last(passage.classes.common & passage.lower_case) + 1)[first] - 1
    descriptor = np.where(first - noun <= _DESCRIPTOR_REACH, noun, -1)
    blocks = _inner_blocks(passage, first, stop, head) | _outer_blocks(passage, first, stop, descriptor)
    if "clusters" not in OFF:
        blocks |= _cluster_blocks(passage, first, stop, head, descriptor)
    blocks |= {
        f"fullest {name}": blocks[name][fullest]
        for name in ("shape", "marks", "descriptor", "descriptor kind", "previous")
    }
    if tags is not None:
        blocks["tagged as"] = tags
    global BL
    BL = list(blocks) + ["word"]
    blocks = {k: v for k, v in blocks.items() if k not in OFF}
    mentions = [np.arange(len(first))] * len(blocks)
    features = [combine(code(name), values) for name, values in blocks.items()]

    token, offsets = expand(first, np.minimum(stop, first + _LONGEST_BAG))
    if "word" not in OFF:
        mentions.append(owners(offsets))
        features.append(combine(code("word"), passage.column("lemma_key")[token]))

    pairs = np.sort(np.concatenate(mentions) << 32 | np.concatenate(features) & 0x7FFFFFFF)
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    offsets = offsets_of(np.bincount(pairs >> 32, minlength=len(first)))
    return pa.ListArray.from_arrays(offsets, pairs.astype(np.int32))


def _inner_blocks(passage: Passage, first: np.ndarray, stop: np.ndarray, head: np.ndarray) -> Blocks:
    words, last = passage.classes, stop - 1
    lemma, pos = passage.column("lemma_key"), passage.column("pos")
    marks, likeliest = passage.column("marks"), passage.column("likeliest_marks")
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
        "head kind": combine(
            words.institution[head],
            words.geographic[head] | words.geographic[last],
            words.role[head],
            length > 1,
        ),
        "ending 2": combine(passage.endings(2)[last], words.unknown[last]),
        "ending 3": passage.endings(3)[head],
        "ending 4": passage.endings(4)[last],
        "everyday": combine(everyday[first], passage.opening[first], length > 1, words.proper[first]),
    }


def _outer_blocks(passage: Passage, first: np.ndarray, stop: np.ndarray, descriptor: np.ndarray) -> Blocks:
    words, last, before, after = passage.classes, stop - 1, passage.before, passage.after
    lemma = passage.column("lemma_key")
    kind = combine(
        passage.column("pos"),
        words.capital,
        words.role,
        words.institution,
        words.geographic,
        words.legal_form,
    )
    previous = np.where(before(words.quote), before(before(lemma)), before(lemma))[first]
    previous_kind = np.where(before(words.quote), before(before(kind)), before(kind))[first]
    near = descriptor >= 0
    proper = combine(words.unknown[last], words.acronym[last], words.latin[last], before(words.quote)[first])
    return {
        "previous": previous,
        "next": after(lemma)[last],
        "previous kind": previous_kind,
        "next kind": after(kind)[last],
        "descriptor": lemma[descriptor] * near,
        "descriptor kind": combine(kind[descriptor] * near, proper),
        "previous, unknown": combine(previous, proper),
        "around": combine(previous_kind, after(kind)[last], proper),
    }


def _cluster_blocks(
    passage: Passage, first: np.ndarray, stop: np.ndarray, head: np.ndarray, descriptor: np.ndarray
) -> Blocks:
    clusters, word = word_clusters(passage.tokenizer), passage.tokens.word
    blocks = {}
    for level, cluster in enumerate(clusters.T):
        blocks[f"head cluster {level}"] = cluster[word[head]]
        blocks[f"first cluster {level}"] = cluster[word[first]]
        blocks[f"last cluster {level}"] = cluster[word[stop - 1]]
        blocks[f"descriptor cluster {level}"] = cluster[word[descriptor]] * (descriptor >= 0)
    return blocks
