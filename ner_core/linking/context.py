"""What the rest of a document says for each candidate."""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.linking.knowledge_base import STATED, TITLE_WORDS, Tables
from ner_core.linking.subjects import Names, Passage
from ner_core.linking.titles import CLUES, clue_of, topic_words
from ner_core.text.spelling import HAS_DIGIT

SUPPORT = np.dtype(
    [
        ("candidate", "<u4"),
        ("entity", "<u4"),
        ("weight", "<i4"),  # how much it counts as context for the others, out of FULL_WEIGHT
        ("found", "<f4"),  # words of its title, beyond the name, that the document has
        ("missing", "<f4"),
        ("echoes", "<f4"),  # weight of other subjects' candidates whose titles have those words
        ("pages", "<f4"),  # weight of those linked by the same documents, summed over the documents
        ("best_page", "<f4"),  # the same, of the one that links most
        ("named_again", "<f4"),  # weight of the same entity as another subject's candidate
    ]
)
FULL_WEIGHT = 16


class Workspace(NamedTuple):
    """Tables of CLUES entries. Between documents both are all zero."""

    present: np.ndarray  # bool: the document has a word with this clue
    weights: np.ndarray  # int32: candidates' weights under their pages, title words and own numbers
    topics: np.ndarray

    @classmethod
    def allocate(cls) -> "Workspace":
        return cls(np.zeros(CLUES, np.bool_), np.zeros(CLUES, np.int32), topic_words())


@hot_kernel
def gather_support(
    tables: Tables,
    names: Names,
    passage: Passage,
    subjects: np.ndarray,
    first: int,
    stop: int,
    space: Workspace,
    support: np.ndarray,
) -> tuple[bool, float]:
    """Fill in the rows of the subjects `first:stop`, which are one document's.

    Returns whether it speaks of a sport, and the share of its tokens that are numbers.
    """
    doc = passage.doc[first]
    begin, end = passage.doc_tokens[doc], passage.doc_tokens[doc + 1]
    is_sport, numbers = _mark_words(passage, begin, end, space)
    rows = support[subjects[first].row : subjects[stop - 1].row + subjects[stop - 1].rows]
    for at in range(first, stop):
        _list_candidates(tables, subjects, at, support)
    _spread(tables, rows, space.weights, 1)
    for at in range(first, stop):
        if subjects[at].rows:
            own = support[subjects[at].row : subjects[at].row + subjects[at].rows]
            _spread(tables, own, space.weights, -1)  # rivals must not vouch for each other
            for row in range(len(own)):
                _read(tables, names, subjects[at].mention, space, own, row)
            _spread(tables, own, space.weights, 1)
    _spread(tables, rows, space.weights, -1)
    _unmark_words(passage, begin, end, space)
    return is_sport, numbers / max(end - begin, 1)


@inline
def _mark_words(passage: Passage, begin: int, end: int, space: Workspace) -> tuple[bool, int]:
    numbers, is_sport = 0, False
    for token in range(np.uint64(begin), np.uint64(end)):
        space.present[np.uint64(clue_of(passage.stems[np.uint32(passage.runs.word[token])]))] = True
        numbers += passage.runs.flags[token] & HAS_DIGIT != 0
    for i in range(len(space.topics)):
        if space.present[np.uint64(space.topics[i, 0])]:
            space.present[space.topics[i, 1]] = True
            is_sport |= space.topics[i, 2] != 0
    return is_sport, numbers


@inline
def _unmark_words(passage: Passage, begin: int, end: int, space: Workspace) -> None:
    for token in range(np.uint64(begin), np.uint64(end)):
        space.present[np.uint64(clue_of(passage.stems[np.uint32(passage.runs.word[token])]))] = False
    for i in range(len(space.topics)):
        space.present[np.uint64(space.topics[i, 1])] = False


@inline
def _list_candidates(tables: Tables, subjects: np.ndarray, at: int, support: np.ndarray) -> None:
    subject = subjects[at]
    for k in range(subject.rows):
        row, index = support[subject.row + k], tables.names[subject.name].first + k
        candidate = tables.candidates[index]
        share = candidate.probability if candidate.sources & STATED else 0.5 / subject.rows
        row.candidate, row.entity, row.weight = index, candidate.entity, int(share * FULL_WEIGHT + 0.25)


@hot_kernel
def _spread(tables: Tables, rows: np.ndarray, weights: np.ndarray, sign: int) -> None:
    for row in range(len(rows)):
        weight, index = sign * rows[row].weight, rows[row].entity
        if weight:
            entity = tables.entities[index]
            for page in range(entity.pages, tables.entities[index + 1].pages):
                weights[tables.pages[np.uint64(page)]] += weight
            for k in range(TITLE_WORDS):
                weights[entity.title_words[k]] += weight
            weights[np.uint16(index)] += weight


@inline
def _read(tables: Tables, names: Names, mention: int, space: Workspace, rows: np.ndarray, at: int) -> None:
    row = rows[at]
    entity = tables.entities[row.entity]
    found = missing = echoes = pages = best_page = 0
    for k in range(TITLE_WORDS):
        clue = entity.title_words[k]
        if clue and not _has_word(names, mention, clue):
            found += space.present[clue]
            missing += not space.present[clue]
            echoes += space.weights[clue]
    for page in range(entity.pages, tables.entities[row.entity + 1].pages):
        weight = space.weights[tables.pages[np.uint64(page)]]
        pages, best_page = pages + weight, max(best_page, weight)
    row.found, row.missing, row.echoes = found, missing, echoes / FULL_WEIGHT
    row.pages, row.best_page = pages / FULL_WEIGHT, best_page / FULL_WEIGHT
    row.named_again = space.weights[np.uint16(row.entity)] / FULL_WEIGHT


@inline
def _has_word(names: Names, mention: int, clue: int) -> bool:
    has = False
    for token in range(names.runs.first[mention], names.runs.stop[mention]):
        has |= clue_of(names.stems[names.runs.word[token]]) == clue
    return has
