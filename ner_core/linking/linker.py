"""Link a batch's mentions to a knowledge base."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.errors import UsageError
from ner_core.linking import columns
from ner_core.linking.choice import choose, is_sure
from ner_core.linking.context import Workspace
from ner_core.linking.directory import find_names
from ner_core.linking.features import Scored, score_candidates
from ner_core.linking.forms import Runs, forms_of
from ner_core.linking.knowledge_base import (
    DEFAULT_RANKER,
    OTHER,
    STATED,
    TITLE_ONLY,
    TYPE_OF,
    KnowledgeBase,
    read_knowledge_base,
)
from ner_core.linking.ranker import Ranker, read_ranker
from ner_core.linking.subjects import Names, Passage, find_subjects
from ner_core.text import Mentions, Tokenizer, Tokens
from ner_core.text.buffers import number_array, with_nulls
from ner_core.text.hashing import MISSING

RANKERS = ("trained", "prior")
_ALL = 2**31 - 1
_MOST_WORDS_KEPT = 40_000


class Links(NamedTuple):
    """One row a mention. The first three are null where it is not linked."""

    entity_id: pa.Array
    link_score: pa.Array
    entity_name: pa.Array
    candidates: pa.Array


class Linker:
    """Maps the file without checking its bytes, which `resources.resolve` does once for a whole job.

    The ranker "prior" is the baseline: it links every mention to its name's most frequent candidate.
    """

    def __init__(
        self,
        kb: str | Path | KnowledgeBase,
        tokenizer: Tokenizer,
        max_candidates: int | None = 5,
        ranker: str = "trained",
    ) -> None:
        if ranker not in RANKERS:
            raise UsageError(f'There is no ranker "{ranker}". Known: {", ".join(RANKERS)}.')
        if max_candidates is not None and max_candidates < 0:
            raise UsageError(f"max_candidates is {max_candidates}. Give 0 or more, or None for all.")
        kb = kb if isinstance(kb, KnowledgeBase) else read_knowledge_base(kb, verify=False)
        self.tables = kb.tables
        self._ranker = Ranker(**kb.ranker) if kb.ranker else read_ranker(DEFAULT_RANKER)
        self._needing_ids = kb.manifest["recipe"]["require_id"]
        self._by_prior = ranker == "prior"
        self._limit = _ALL if max_candidates is None else min(max_candidates, _ALL)
        self._tokenizer = tokenizer
        # Normal forms have their own words, or the tagger would work out features for each of them.
        self._normal_tokenizer = Tokenizer()
        self._space = Workspace.allocate()

    def link(
        self,
        tokens: Tokens,
        mentions: Mentions,
        types: tuple[str, ...],
        lang: str,
        normals: pa.Array,
        heads: np.ndarray,
        named: bool = False,
    ) -> Links:
        """With `named`, each candidate also has its entity's `name`."""
        names, passage = self.read(tokens, mentions, types, lang, normals, heads)
        entities, scores = (
            self._most_frequent(names) if self._by_prior else self._ranked(names, passage, tokens.gap, lang)
        )
        if lang in self._needing_ids:
            entities[self.tables.entities["marks"][entities] & TITLE_ONLY != 0] = MISSING
        return Links(
            columns.entity_strings(self.tables, entities, columns.ID),
            with_nulls(number_array(scores), entities != MISSING),
            columns.entity_strings(self.tables, entities, columns.NAME),
            columns.candidate_lists(self.tables, names.own, self._limit, named=named),
        )

    def read(
        self,
        tokens: Tokens,
        mentions: Mentions,
        types: tuple[str, ...],
        lang: str,
        normals: pa.Array,
        heads: np.ndarray,
    ) -> tuple[Names, Passage]:
        """Look each mention up: a Russian one by its normal form, and failing that as it is written."""
        tokenizer, buckets, table = self._tokenizer, self.tables.buckets, self.tables.names
        runs = Runs.within(tokens, mentions.first, mentions.stop)
        kinds = np.array([TYPE_OF.get(type.upper(), OTHER) for type in types], np.int32)[mentions.type]
        doc, score, head = (
            mentions.doc.astype(np.int32),
            mentions.score.astype(np.float32),
            heads.astype(np.int32),
        )
        passage = Passage(runs, tokenizer.words.stem, tokens.doc_tokens, doc, kinds, score, head)
        forms = forms_of(tokenizer, runs)
        own = find_names(buckets, table, forms["key"])
        if lang == "ru":
            tokenizer = self._normal_tokenizer
            if tokenizer.size > _MOST_WORDS_KEPT:
                tokenizer.forget()
            runs = Runs.of_strings(tokenizer, normals)
            forms = forms_of(tokenizer, runs)
            by_normal = find_names(buckets, table, forms["key"])
            own = np.where(by_normal == MISSING, own, by_normal)
        words = tokenizer.words
        return Names(runs, words.stem, words.chars, words.offsets, forms, own), passage

    def score(
        self, names: Names, passage: Passage, *, keep_features: bool = False
    ) -> tuple[np.ndarray, Scored]:
        """The subjects, and a row for each of their candidates."""
        subjects, rows = find_subjects(self.tables, names, passage)
        scored = Scored.allocate(rows, keep_features=keep_features)
        score_candidates(self.tables, self._ranker, names, passage, subjects, self._space, scored)
        return subjects, scored

    def _ranked(
        self, names: Names, passage: Passage, gap: np.ndarray, lang: str
    ) -> tuple[np.ndarray, np.ndarray]:
        subjects, scored = self.score(names, passage)
        entities, scores = np.empty(len(subjects), np.int64), np.empty(len(subjects), np.float32)
        choose(self.tables, names, passage, subjects, scored, entities, scores)
        entities, scores = entities.take(passage.head), scores.take(passage.head)
        return np.where(is_sure(passage, gap, subjects, scores, lang), entities, MISSING), scores

    def _most_frequent(self, names: Names) -> tuple[np.ndarray, np.ndarray]:
        best = self.tables.candidates[self.tables.names["first"][np.maximum(names.own, 0)]]
        is_known = (names.own != MISSING) & (best["sources"] & STATED != 0)
        return np.where(is_known, best["entity"].astype(np.int64), MISSING), best["probability"]
