"""The feature blocks of the `full` preset. A feature is a hash of its block's name and its value."""

import numpy as np
import pyarrow as pa

from ner_core.graph.arrays import code, combine, expand, owners
from ner_core.graph.passage import Passage
from ner_core.graph.word_clusters import word_clusters
from ner_core.text.buffers import offsets_of

Blocks = dict[str, np.ndarray]

_BROAD = 1 << 31  # the sign bit marks a feature with few values, which the solver holds back less
_OF_THE_FULLEST = ("shape", "marks", "descriptor", "descriptor kind", "previous")
_LONGEST_BAG = 8
_DESCRIPTOR_REACH = 3


def mention_features(
    passage: Passage, first: np.ndarray, stop: np.ndarray, fullest: np.ndarray, tags: np.ndarray | None
) -> pa.Array:
    """A list for each mention. `fullest` is the mention that it stands for; `tags` are a tagger's types.

    The head is the first common noun, or else the last word. The descriptor is a noun just before: город.
    """
    noun = passage.next(passage.classes.common)[first]
    head = np.where((noun >= 0) & (noun < stop), noun, stop - 1)
    noun = passage.before(passage.last(passage.classes.common & passage.lower_case) + 1)[first] - 1
    descriptor = np.where(first - noun <= _DESCRIPTOR_REACH, noun, -1)
    blocks = _inner_blocks(passage, first, stop, head) | _outer_blocks(passage, first, stop, descriptor)
    blocks |= _cluster_blocks(passage, first, stop, head, descriptor)
    blocks |= {f"fullest {name}": blocks[name][fullest] for name in _OF_THE_FULLEST}
    broad = {"kind": _kinds(passage, first, stop, head, descriptor)[fullest]}
    broad |= {} if tags is None else {"tagged as": tags}
    token, offsets = expand(first, np.minimum(stop, first + _LONGEST_BAG))

    mentions = np.append(np.tile(np.arange(len(first)), len(blocks) + len(broad)), owners(offsets))
    features = [
        *(_hashed(name, values) for name, values in blocks.items()),
        *(_hashed(name, values) | _BROAD for name, values in broad.items()),
        _hashed("word", passage.column("lemma_key")[token]),
    ]
    pairs = np.sort(mentions << 32 | np.concatenate(features))
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    offsets = offsets_of(np.bincount(pairs >> 32, minlength=len(first)))
    return pa.ListArray.from_arrays(offsets, pairs.astype(np.int32))


def _hashed(block: str, values: np.ndarray) -> np.ndarray:
    return combine(code(block), values) & _BROAD - 1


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
        if level in (1, 2):
            blocks[f"descriptor cluster {level}"] = cluster[word[descriptor]] * (descriptor >= 0)
    return blocks


def _kinds(
    passage: Passage, first: np.ndarray, stop: np.ndarray, head: np.ndarray, descriptor: np.ndarray
) -> np.ndarray:
    """A few broad kinds of name, which a handful of seeds is enough to tie to types. The first that fits."""
    words, last, alone = passage.classes, stop - 1, stop - first == 1
    full_name = (words.given_name | words.initial)[first] & words.capital[last] & ~alone
    told = descriptor == first - 1
    organisation, place, person, unknown = range(1, 5)
    kinds = [
        passage.before(words.quote)[first] & passage.after(words.quote)[last],
        words.geographic[head] & ~alone & ~full_name | words.place[last] & (alone | words.modifier[first]),
        words.institution[head] & ~full_name
        | words.acronym[first] & ~words.place[first]
        | words.latin[first],
        full_name | (words.personal & ~words.unknown)[last] & (head == last),
        told & words.geographic[descriptor],
        words.unknown[last],
    ]
    return np.select(kinds, [organisation, place, organisation, person, place, unknown])
