"""Pick each subject's entity, or none."""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.linking.features import Scored
from ner_core.linking.knowledge_base import OTHER, PER, TABLE, TYPES, Tables
from ner_core.linking.subjects import Names, Passage
from ner_core.text.hashing import MISSING

MIN_LINK_SCORE = 0.5
# Whoever lists a name in a table means it to be linked, so there no link starts this far behind, in log-odds.
_TABLE_LEAD = 4.0
_TYPES = len(TYPES)


@hot_kernel
def choose(
    tables: Tables,
    names: Names,
    passage: Passage,
    subjects: np.ndarray,
    scored: Scored,
    min_score: float,
    entities: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Give each subject its entity, or MISSING, and the probability that the link is right."""
    for at in range(len(subjects)):
        subject = subjects[at]
        entities[at], scores[at] = MISSING, 0
        if subject.rows:
            best, nothing, trust = subject.row, 0.0, subject.score
            for row in range(subject.row, subject.row + subject.rows):
                best = row if scored.logits[row] > scored.logits[best] else best
            if _is_listed(tables, names, subjects, at, passage.type[at], scored.support[best].candidate):
                nothing, trust = min(0.0, scored.logits[best] - _TABLE_LEAD), 1
            total = np.exp(np.float32(nothing - scored.logits[best]))
            for row in range(subject.row, subject.row + subject.rows):
                total += 1 if row == best else np.exp(scored.logits[row] - scored.logits[best])
            scores[at] = 1 / total
            if scores[at] * np.sqrt(trust) > min_score:
                entities[at] = scored.support[best].entity


@inline
def _is_listed(tables: Tables, names: Names, subjects: np.ndarray, at: int, type: int, index: int) -> bool:
    """Whether a table has this name for the candidate, and neither type nor gender speaks against it."""
    candidate, form = tables.candidates[index], names.forms[subjects[at].mention]
    entity, typed = tables.entities[candidate.entity], 0
    for each in range(_TYPES):
        typed |= entity.types[each]
    type_fits = (
        type == OTHER or typed == 0 or (entity.types[PER] > 0 if type == PER else entity.types[PER] < 255)
    )
    spelling_fits = type != PER or (
        candidate.spellings & form.spelling == form.spelling and not subjects[at].shortened
    )
    return candidate.sources & TABLE != 0 and type_fits and spelling_fits
