"""The kinds of text that are timed, made from the raw corpora. No kind repeats a document."""

import gzip
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.common import cores

TWEET_CHARS = 140
BOOK_DOCUMENTS = 300  # articles joined into one book, of one or two megabytes
NEW_WORD_LETTERS = 9
ALPHABETS = {"en": "abcdefghijklmnopqrstuvwxyz", "ru": "абвгдежзийклмнопрстуфхцчшщыьэюя"}
FORMATS = ("parquet", "jsonl", "jsonl.gz", "csv", "txt")
_TWEET = re.compile(rf"\S.{{0,{TWEET_CHARS - 1}}}(?!\S)", re.DOTALL)


@cache
def articles(data: Path, lang: str, scale: float) -> list[str]:
    """The share `scale` of the distinct raw documents, shuffled."""
    texts = pq.read_table(data / lang / "raw", columns=["text"])["text"].drop_null().unique()
    order = np.random.default_rng(0).permutation(len(texts))
    return texts.take(order[: max(60, int(scale * len(texts)))]).to_pylist()


def tweets(texts: list[str]) -> list[str]:
    """The same text, cut between words into pieces of 140 characters at most."""
    return [piece for text in texts for piece in _TWEET.findall(text)]


def books(texts: list[str]) -> list[str]:
    return ["\n\n".join(texts[at : at + BOOK_DOCUMENTS]) for at in range(0, len(texts), BOOK_DOCUMENTS)]


def mixed(english: list[str], russian: list[str]) -> list[str]:
    return [text for pair in zip(english, russian, strict=False) for text in pair]


def new_words(lang: str, count: int, seed: int = 0) -> list[str]:
    """Documents of 500 random words, a tenth of them capitalised. Next to none is drawn twice."""
    rng = np.random.default_rng(seed)
    lower, upper = (np.array(list(letters)) for letters in (ALPHABETS[lang], ALPHABETS[lang].upper()))
    drawn = rng.integers(len(lower), size=(count, NEW_WORD_LETTERS + 1))
    letters = lower[drawn]
    letters[::10, 0] = upper[drawn[::10, 0]]
    letters[:, -1] = " "
    return [letters[at : at + 500].tobytes().decode("utf-32-le") for at in range(0, count, 500)]


def first_characters(texts: Iterator[str], count: float) -> list[str]:
    """Take whole texts until they hold `count` characters."""
    taken = []
    for text in texts:
        taken.append(text)
        if (count := count - len(text)) <= 0:
            break
    return taken


def count_tokens(texts: list[str]) -> int:
    """By our tokenizer, for every system alike."""
    from ner_core.text import Tokenizer

    tokenizer, step = Tokenizer(), max(1, len(texts) // 40)
    batches = (pa.array(texts[at : at + step], pa.string()) for at in range(0, len(texts), step))
    return sum(len(tokenizer.tokenize(batch).word) for batch in batches)


def write_corpus(texts: list[str], folder: Path, form: str = "parquet") -> Path:
    """One file for each core, so that the cores have equal work, as they do on a large corpus."""
    folder.mkdir(parents=True)
    parts = len(cores())
    for part in range(parts):
        ids = [str(number) for number in range(part, len(texts), parts)]
        _write(pa.table({"id": ids, "text": texts[part::parts]}), folder / f"part-{part}.{form}")
    return folder


def _write(table: pa.Table, path: Path) -> None:
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=max(1, len(table) // 8))
    elif path.suffix == ".csv":
        pyarrow.csv.write_csv(table, path)
    elif path.suffix == ".txt":
        path.write_text("".join(" ".join(text.split()) + "\n" for text in table["text"].to_pylist()), "utf-8")
    else:
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in table.to_pylist()).encode()
        path.write_bytes(gzip.compress(lines, 1) if path.suffix == ".gz" else lines)
