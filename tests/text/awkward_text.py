"""Pieces that reach the tokenizer's rules. As a script, runs damaged mixtures of them through every kernel.

Each text ends its own buffer, so that with NUMBA_BOUNDSCHECK=1 a read past its end is an error.
"""

import random

import numpy as np
import pyarrow as pa

from ner_core.names import Normalizer, group_mentions
from ner_core.text import Mentions, Tokenizer
from ner_core.text.language import detect_languages

PIECES = [
    *" .,-'@&<>/:;!\"\\\n\r\t#=_«…",
    *"   ..\u00ad\u200b\u0301\u00a0\ufe0f🎉ﬃ字",
    *[
        "a",
        "A",
        "s",
        "n",
        "1",
        "я",
        "А",
        "Ada",
        "The",
        "Mr",
        "plan",
        "Ph",
        "Inc",
        "Jr",
        "com",
        "www",
        "http://",
    ],
    *[
        "Москве",
        "Орловой",
        "на",
        "г",
        "Нижнем",
        "МИДе",
        "&amp;",
        "&#32;",
        "&#46;",
        "&#x",
        "&#10;",
        "<b>",
        "</p>",
    ],
    *["<!--", "-->", "<script>", "</script>", "-\n"],
]


def damaged(random):
    data = bytearray("".join(random.choices(PIECES, k=random.randrange(12))).encode())
    for _ in range(random.randrange(3) if data else 0):
        data[random.randrange(len(data))] = random.choice([0, 0x80, 0xC0, 0xD0, 0xE2, 0xF0, 0xFF])
    return bytes(data[: len(data) - random.randrange(2)])


def main():
    tokenizer, seeded = Tokenizer(), random.Random(0)
    normalizer, types = Normalizer(tokenizer), ("PER", "LOC", "ORG")
    for round in range(20_000):
        data = damaged(seeded)
        offsets = pa.py_buffer(np.int32([0, len(data)]))
        tokens = tokenizer.tokenize(
            pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(data)])
        )
        assert (tokens.byte_start < tokens.byte_end).all() and (tokens.byte_end <= len(data)).all(), data
        detect_languages(tokens)
        first = np.arange(0, len(tokens.word), round % 4 + 1, dtype=np.int32)
        stop = np.minimum(first + round % 4 + 1, len(tokens.word))
        mentions = Mentions(first * 0, first, stop, (first + round) % 3, np.ones(len(first), np.float32))
        normals = normalizer.normal_forms(tokens, mentions, types, "ru")
        normals.validate(full=True)
        group_mentions(tokenizer, tokens, mentions, types, normals)


if __name__ == "__main__":
    main()
