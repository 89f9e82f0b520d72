"""What holds for any text, checked against obvious versions written with the standard library."""

import os
import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from awkward_text import PIECES
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_core.text import Tokenizer
from ner_core.text.sentences import MAX_SENTENCE

TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=30).map("".join)
TOKENIZER = Tokenizer()


def documents(texts, tokenizer=TOKENIZER):
    """For each text: its tokens' offsets, gaps, flags, spellings and keys, and where its sentences start."""
    tokens, found = tokenizer.tokenize(texts), []
    for doc in range(len(texts)):
        first, stop = tokens.doc_tokens[doc : doc + 2]
        columns = [
            column[first:stop].tolist() for column in (tokens.start, tokens.end, tokens.gap, tokens.flags)
        ]
        words = [(tokenizer.spelling(word), tokenizer.words.stem[word]) for word in tokens.word[first:stop]]
        sentences = tokens.sentence_tokens[tokens.doc_sentences[doc] : tokens.doc_sentences[doc + 1]] - first
        found.append((columns, words, sentences.tolist()))
    return found


@settings(max_examples=500)
@given(TEXTS)
def test_tokens_are_ordered_pieces_of_the_text_without_space_at_an_edge(text):
    tokens, done = TOKENIZER.tokenize(pa.array([text])), 0
    for start, end, first, stop in zip(
        tokens.start, tokens.end, tokens.byte_start, tokens.byte_end, strict=True
    ):
        assert done <= start < end <= len(text)
        assert text[start:end] == text[start:end].strip() == text.encode()[first:stop].decode()
        done = end
    assert (np.diff(tokens.sentence_tokens) > 0).all()
    assert tokens.sentence_tokens[0] == 0


@settings(max_examples=300)
@given(TEXTS.map(lambda text: re.sub(r"[<&\\]", "", text)))
def test_without_markup_no_letter_or_digit_is_lost(text):
    tokens = TOKENIZER.tokenize(pa.array([text]))
    covered = {i for start, end in zip(tokens.start, tokens.end, strict=True) for i in range(start, end)}
    lost = [c for i, c in enumerate(text) if i not in covered and c.isalnum()]
    assert all("FILLER" in unicodedata.name(c) for c in lost)


@settings(max_examples=300)
@given(st.lists(TEXTS, max_size=5), st.sampled_from([pa.string(), pa.large_string(), pa.binary()]))
def test_a_document_is_cut_the_same_in_any_company(texts, type):
    sliced = pa.array(["Mr. A", *texts, ".com/x"], type)[1:-1]
    assert documents(sliced) == [documents(pa.array([text]), Tokenizer())[0] for text in texts]


@given(
    st.lists(st.text("hkxHKXжщЖЩ7", min_size=1) | st.sampled_from([*" \n\t()«»;—", "\u00a0"])).map("".join)
)
def test_plain_text_is_cut_as_a_regular_expression_cuts_it(text):
    tokens = TOKENIZER.tokenize(pa.array([text]))
    expected = [match.span() for match in re.finditer(r"\w+|\S", text)]
    assert list(zip(tokens.start, tokens.end, strict=True)) == expected


def test_words_keep_their_ids_as_the_table_grows_and_lose_them_when_forgotten():
    tokenizer, words = Tokenizer(), [f"word{i}{'x' * (i % 40)}" for i in range(70_000)]
    for _ in range(2):
        assert tokenizer.tokenize(pa.array(words)).word.tolist() == list(range(len(words)))
    assert [tokenizer.spelling(i) for i in range(0, len(words), 997)] == words[::997]
    tokenizer.forget()
    assert tokenizer.tokenize(pa.array(words[-1:])).word.tolist() == [0]
    assert (tokenizer.size, tokenizer.generation, tokenizer.spelling(0)) == (1, 1, words[-1])


HOSTILE = [
    "a",
    "я",
    "a ",
    "A\n",
    "w.",
    "a-",
    "я-",
    "a'",
    "A. ",
    "<a ",
    "<!--",
    "<script>",
    "<style>a",
    "&a",
    "a@",
]
HOSTILE += [
    "a@b.c",
    "a.",
    "\u0301",
    "a\u200b",
    "\u00ad",
    "http://",
    '."',
    "1,",
    "🎉",
    "A.\n\n",
    "a.bc/ ",
    "A&",
]


@pytest.mark.parametrize("piece", HOSTILE)
def test_megabytes_of_one_piece_are_cut_into_bounded_sentences(piece):
    """Work that grew with the square of the length would not finish."""
    text = piece * (3_000_000 // len(piece.encode())) + "\n\nend"
    tokens = Tokenizer().tokenize(pa.array([text]))
    assert tokens.end[-1] == len(text)
    assert np.diff(tokens.sentence_tokens).max() <= MAX_SENTENCE


@pytest.mark.slow
def test_damaged_bytes_never_lead_outside_an_array():
    script = Path(__file__).with_name("awkward_text.py")
    subprocess.run([sys.executable, script], env={**os.environ, "NUMBA_BOUNDSCHECK": "1"}, check=True)
