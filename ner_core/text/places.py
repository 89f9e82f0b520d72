"""From offsets in code points to tokens."""

from typing import NamedTuple

import numpy as np

from ner_core.text.tokens import Tokens


class Places(NamedTuple):
    """Offsets in a batch's texts laid end to end: of each document, and of each token's two ends."""

    doc: np.ndarray
    start: np.ndarray
    end: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens) -> "Places":
        sizes = np.diff(tokens.doc_tokens)
        # Room for any document, so that no text's length is needed.
        doc = np.arange(len(sizes), dtype=np.int64) << 32
        base = np.repeat(doc, sizes)
        return cls(doc, base + tokens.start, base + tokens.end)

    def covering(self, doc: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first token that each range touches, and the one after its last."""
        base = self.doc[doc]
        return np.searchsorted(self.end, base + start, "right"), np.searchsorted(self.start, base + end)
