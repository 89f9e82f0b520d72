import re

import numpy as np
import pyarrow as pa
import pytest

from ner_core.names import Normalizer, group_mentions
from ner_core.text import Mentions, Tokenizer

TYPES = ("PER", "ORG", "LOC", "MISC")
MARKED = re.compile(r"\[(PER|ORG|LOC|MISC) (.*?)\]", re.DOTALL)


class Describer:
    """Runs this package on texts whose names are marked as in "to [LOC Rome]"."""

    def __init__(self):
        self.tokenizer = Tokenizer()
        self.normalizer = Normalizer(self.tokenizer)

    def normals(self, lang, *marked):
        return self.normalizer.normal_forms(*self._parse(marked), TYPES, lang).to_pylist()

    def heads(self, lang, *marked):
        tokens, mentions = self._parse(marked)
        normals = self.normalizer.normal_forms(tokens, mentions, TYPES, lang)
        return normals.take(group_mentions(self.tokenizer, tokens, mentions, TYPES, normals)).to_pylist()

    def _parse(self, marked):
        tokens = self.tokenizer.tokenize(pa.array([MARKED.sub(r"\2", text) for text in marked], pa.string()))
        rows = []
        for doc, text in enumerate(marked):
            first, stop = tokens.doc_tokens[doc : doc + 2]
            removed = 0
            for match in MARKED.finditer(text):
                start = match.start() - removed
                removed += len(match[0]) - len(match[2])
                bounds = first + np.searchsorted(
                    tokens.start[first:stop], np.int32([start, start + len(match[2])])
                )
                rows.append((doc, *bounds, TYPES.index(match[1])))
        columns = np.array(rows, np.int32).reshape(-1, 4).T.copy()
        return tokens, Mentions(*columns, np.ones(len(rows), np.float32))


@pytest.fixture
def names():
    return Describer()
