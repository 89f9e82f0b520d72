"""Pick each subject's entity, or none."""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.linking.features import Scored
from ner_core.linking.knowledge_base import LOC, ORG, OTHER, PER, SOUND, TABLE, TYPES, Tables
from ner_core.linking.subjects import Names, Passage
from ner_core.text.cutting import LINE_BREAK
from ner_core.text.hashing import MISSING

MIN_LINK_SCORE = {"en": 0.5, "ru": 0.7}
# Whoever lists a name in a table means it to be linked, so there no link starts this far behind, in log-odds.
_TABLE_LEAD = 4.0
_RULED_OUT = -50.0
_WHOLE_SHARE = 255
_TYPES = len(TYPES)


@hot_kernel
def choose(
    tables: Tables,
    names: Names,
    passage: Passage,
    subjects: np.ndarray,
    scored: Scored,
    entities: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Give each subject its best entity, or MISSING, and the probability that it is the right one."""
    for at in range(len(subjects)):
        subject = subjects[at]
        entities[at], scores[at] = MISSING, 0
        if subject.rows:
            best, nothing = subject.row, 0.0
            for row in range(subject.row, subject.row + subject.rows):
                if _is_other_gender(
                    tables, names, subjects, at, passage.type[at], scored.support[row].candidate
                ):
                    scored.logits[row] = _RULED_OUT
                best = row if scored.logits[row] > scored.logits[best] else best
            if scored.logits[best] > _RULED_OUT and _is_listed(
                tables, subjects, at, passage.type[at], scored.support[best].candidate
            ):
                nothing, subject.listed = min(0.0, scored.logits[best] - _TABLE_LEAD), True
            total = np.exp(np.float32(nothing - scored.logits[best]))
            for row in range(subject.row, subject.row + subject.rows):
                total += 1 if row == best else np.exp(scored.logits[row] - scored.logits[best])
            entities[at], scores[at] = scored.support[best].entity, 1 / total


def is_sure(
    passage: Passage, gap: np.ndarray, subjects: np.ndarray, scores: np.ndarray, lang: str
) -> np.ndarray:
    """For each mention, whether to link it, given the score of its subject's best entity."""
    listed = subjects["listed"][passage.head]
    sure = scores * np.where(listed, 1, subjects["score"][passage.head]) > MIN_LINK_SCORE[lang]
    if lang == "ru":
        sure &= listed | ~_is_piece(passage, gap)
    return sure


def _is_piece(passage: Passage, gap: np.ndarray) -> np.ndarray:
    """Organisations and places side by side are one longer name: МВД Армении is not Russia's МВД."""
    joined = (passage.runs.stop[:-1] == passage.runs.first[1:]) & (passage.doc[:-1] == passage.doc[1:])
    joined &= gap.take(passage.runs.first[1:], mode="clip") < LINE_BREAK  # not a list, or a dateline
    is_part = (passage.type == ORG) | (passage.type == LOC)
    joined &= is_part[:-1] & is_part[1:]
    piece = np.zeros(len(passage.doc), np.bool_)
    piece[:-1] |= joined
    piece[1:] |= joined
    return piece


@inline
def _is_other_gender(
    tables: Tables, names: Names, subjects: np.ndarray, at: int, type: int, index: int
) -> bool:
    """Валентина Орлова has the key of Валентин Орлов, but not his spelling."""
    candidate, spelling = tables.candidates[index], names.forms[subjects[at].mention].spelling
    is_as_written = not subjects[at].shortened and candidate.sources & SOUND == 0
    return type == PER and is_as_written and candidate.spellings & spelling != spelling


@inline
def _is_listed(tables: Tables, subjects: np.ndarray, at: int, type: int, index: int) -> bool:
    """Whether a table has this name for the candidate, and agrees with the text on its being a person."""
    candidate = tables.candidates[index]
    entity, typed = tables.entities[candidate.entity], 0
    for each in range(_TYPES):
        typed |= entity.types[each]
    if type == PER:
        fits = not subjects[at].shortened and (typed == 0 or entity.types[PER] > 0)
    else:
        fits = type == OTHER or entity.types[PER] < _WHOLE_SHARE
    return fits and candidate.sources & TABLE != 0
