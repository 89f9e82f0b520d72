"""The dictionary form of each mention."""

import numpy as np
import pyarrow as pa

from ner_core.names.writing import Spans, Text, write_names
from ner_core.text import Mentions, Tokenizer, Tokens


class Normalizer:
    """Gives normal forms to the mentions in one tokenizer's batches."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    def normal_forms(self, tokens: Tokens, mentions: Mentions, types: tuple[str, ...], lang: str) -> pa.Array:
        """One string a mention: cleanly spelt and, in Russian, in the nominative."""
        text, spans = Text.of(tokens, self._tokenizer.words), spans_of(tokens, mentions)
        return write_names(tokens, text, spans)


def spans_of(tokens: Tokens, mentions: Mentions) -> Spans:
    bounds = tokens.doc_tokens.take(mentions.doc), tokens.doc_tokens.take(mentions.doc + 1)
    return Spans(mentions.first.astype(np.int64), mentions.stop.astype(np.int64), *bounds)
