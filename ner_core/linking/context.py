"""What the rest of a document says for each candidate."""

from typing import NamedTuple

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.linking.knowledge_base import STATED, TITLE_WORDS, Tables
from ner_core.linking.subjects import Names, Passage, shortlisted
from ner_core.linking.topics import CLUES, NO_TOPIC, TopicWords, clue_of, topic_words
from ner_core.memory import AHEAD, prefetch
from ner_core.text.hashing import MISSING, find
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
        ("same_topic", "<f4"),  # weight of those with its topic
        ("named_again", "<f4"),  # weight of the same entity as another subject's candidate
    ]
)
FULL_WEIGHT = 16
_LAST_STAMP = 255


class Workspace(NamedTuple):
    """Tables of CLUES entries. Nothing in them carries over from one document to the next."""

    stamps: np.ndarray  # uint8: the clues of the document's words hold the same number as entry 0
    weights: np.ndarray  # int32: candidates' weights under their pages, title words, topics and own numbers
    topics: TopicWords

    @classmethod
    def allocate(cls) -> "Workspace":
        return cls(np.zeros(CLUES, np.uint8), np.zeros(CLUES, np.int32), topic_words())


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
) -> tuple[int, float]:
    """Fill in the rows of the subjects `first:stop`, which are one document's.

    Returns a bit for each topic that it has a word of, and the share of its tokens that are numbers.
    """
    doc = passage.doc[first]
    begin, end = passage.doc_tokens[doc], passage.doc_tokens[doc + 1]
    rows = support[subjects[first].row : subjects[stop - 1].row + subjects[stop - 1].rows]
    for at in range(first, stop):
        if subjects[at].rows:
            _list_candidates(tables, subjects, at, support)
    for row in range(len(rows)):
        prefetch(tables.pages, tables.entities[rows[row].entity].pages)
    topics, numbers = _mark_words(passage, begin, end, space)
    _spread(tables, rows, space.weights, 1)
    for at in range(first, stop):
        if subjects[at].rows:
            own = support[subjects[at].row : subjects[at].row + subjects[at].rows]
            # Rivals must not vouch for each other. With none, taking off the row's own weight is quicker.
            alone = len(own) == 1
            if not alone:
                _spread(tables, own, space.weights, -1)
            for row in range(len(own)):
                _read(tables, names, subjects[at].mention, space, own, row, own[row].weight * alone)
            if not alone:
                _spread(tables, own, space.weights, 1)
    _spread(tables, rows, space.weights, -1)
    return topics, numbers / max(end - begin, 1)


@inline
def _mark_words(passage: Passage, begin: int, end: int, space: Workspace) -> tuple[int, int]:
    if space.stamps[0] == _LAST_STAMP:
        for each in range(CLUES):
            space.stamps[each] = 0
    stamp = space.stamps[0] = space.stamps[0] + 1
    numbers = topics = 0
    for token in range(np.uint64(begin), np.uint64(end)):
        prefetch(passage.stems, passage.runs.word[min(token + AHEAD, np.uint64(len(passage.runs.word) - 1))])
        stem = passage.stems[np.uint32(passage.runs.word[token])]
        clue = np.uint64(clue_of(stem))
        space.stamps[clue] = stamp
        numbers += passage.runs.flags[token] & HAS_DIGIT != 0
        topic = find(space.topics.table, stem) if space.topics.is_listed[clue] else MISSING
        if topic != MISSING:
            space.stamps[space.topics.clues[topic]] = stamp
            topics |= 1 << topic
    return topics, numbers


@inline
def _list_candidates(tables: Tables, subjects: np.ndarray, at: int, support: np.ndarray) -> None:
    subject = subjects[at]
    bit = 0
    for row_at in range(subject.row, subject.row + subject.rows):
        while subject.shortlist >> bit & 1 == 0:
            bit += 1
        row, index = support[row_at], shortlisted(tables, subject.name, bit)
        candidate = tables.candidates[index]
        share = candidate.probability if candidate.sources & STATED else 0.5 / subject.rows
        row.candidate, row.entity, row.weight = index, candidate.entity, int(share * FULL_WEIGHT + 0.25)
        prefetch(tables.entities, candidate.entity + 1)
        bit += 1


@hot_kernel
def _spread(tables: Tables, rows: np.ndarray, weights: np.ndarray, sign: int) -> None:
    for row in range(len(rows)):
        weight, index = sign * rows[row].weight, rows[row].entity
        if weight:
            entity = tables.entities[index]
            for page in range(entity.pages, tables.entities[index + 1].pages):
                weights[tables.pages[np.uint64(page)]] += weight
            for k in range(TITLE_WORDS):
                weights[entity.title_words[k]] += weight * (entity.title_words[k] != 0)
            weights[np.uint16(index)] += weight
            weights[CLUES - 1 - entity.topic] += weight


@inline
def _read(
    tables: Tables, names: Names, mention: int, space: Workspace, rows: np.ndarray, at: int, own: int
) -> None:
    row = rows[at]
    entity = tables.entities[row.entity]
    found = missing = echoes = pages = best_page = 0
    for k in range(TITLE_WORDS):
        clue = entity.title_words[k]
        if clue and not _has_word(names, mention, clue):
            found += space.stamps[clue] == space.stamps[0]
            missing += space.stamps[clue] != space.stamps[0]
            echoes += space.weights[clue] - own
    for page in range(entity.pages, tables.entities[row.entity + 1].pages):
        weight = space.weights[tables.pages[np.uint64(page)]] - own
        pages, best_page = pages + weight, max(best_page, weight)
    row.found, row.missing, row.echoes = found, missing, echoes / FULL_WEIGHT
    row.pages, row.best_page = pages / FULL_WEIGHT, best_page / FULL_WEIGHT
    row.same_topic = (
        (entity.topic != NO_TOPIC) * (space.weights[CLUES - 1 - entity.topic] - own) / FULL_WEIGHT
    )
    row.named_again = (space.weights[np.uint16(row.entity)] - own) / FULL_WEIGHT


@inline
def _has_word(names: Names, mention: int, clue: int) -> bool:
    has = False
    for token in range(names.runs.first[mention], names.runs.stop[mention]):
        has |= clue_of(names.stems[names.runs.word[token]]) == clue
    return has
