"""The dictionary form of each mention."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.memory import grown
from ner_core.names.agreement import Beliefs, weigh
from ner_core.names.kinds import PERSON, kinds_of
from ner_core.names.morphology import MAX_ENDING, Morphology, read_morphology
from ner_core.names.phrases import Phrases, find_phrases
from ner_core.names.readings import Readings
from ner_core.names.respelling import respell
from ner_core.names.writing import Respellings, Spans, Text, source_bytes, write_names
from ner_core.text import Mentions, Tokenizer, Tokens


class Analysis(NamedTuple):
    """What was made of a batch's Russian mentions."""

    cache: Readings
    phrases: Phrases
    beliefs: Beliefs


class Normalizer:
    """Gives normal forms to the mentions in one tokenizer's batches, by default with the bundled tables."""

    def __init__(self, tokenizer: Tokenizer, morphology: Morphology | None = None) -> None:
        self._tokenizer = tokenizer
        self._morphology = morphology
        self._generation = tokenizer.generation
        self._cache = Readings.empty()

    def normal_forms(self, tokens: Tokens, mentions: Mentions, types: tuple[str, ...], lang: str) -> pa.Array:
        """One string a mention: cleanly spelt and, in Russian, in the nominative."""
        text, spans = Text.of(tokens, self._tokenizer.words), Spans.of(tokens, mentions)
        if lang != "ru" or not len(mentions.doc):
            return write_names(tokens, text, spans)
        kinds = kinds_of(mentions, types)
        cache, phrases, beliefs = self.analyse(text, spans, kinds)
        slots = len(phrases.entry)
        room = source_bytes(tokens, spans) + slots * 2 * MAX_ENDING
        respelt = Respellings(np.empty(room, np.uint32), np.empty(slots + 1, np.int64))
        respell(self._tables, text, spans, cache, phrases.entry, beliefs.choice, kinds == PERSON, respelt)
        return write_names(tokens, text, spans, respelt._replace(chars=respelt.chars[: respelt.offsets[-1]]))

    def analyse(self, text: Text, spans: Spans, kinds: np.ndarray, *, thorough: bool = False) -> Analysis:
        """`thorough` also weighs the phrases whose outcome is plain, and keeps each one's likelihood."""
        slots = int((spans.stop - spans.first).sum())
        cache, phrases = self._cache_with_room(slots + 1), Phrases.allocate(len(kinds), slots)
        phrases = phrases.head(find_phrases(self._tables, text, spans, kinds, cache, phrases, thorough))
        beliefs = Beliefs.allocate(phrases, keep_likelihood=thorough)
        weigh(self._tables.context, cache, phrases, beliefs)
        return Analysis(cache, phrases, beliefs)

    @property
    def _tables(self) -> Morphology:
        return self._morphology or read_morphology()

    def _cache_with_room(self, new_rows: int) -> Readings:
        if self._generation != self._tokenizer.generation:
            self._generation, self._cache = self._tokenizer.generation, Readings.empty()
        cache = self._cache._replace(row=grown(self._cache.row, len(self._tokenizer.words.raw)))
        used = int(cache.size[0])
        if used + new_rows > len(cache.entries):
            rows = 2 * used + 2 * new_rows
            cache = cache._replace(
                entries=grown(cache.entries[:used], rows), readings=grown(cache.readings[:used], rows)
            )
        self._cache = cache
        return cache
