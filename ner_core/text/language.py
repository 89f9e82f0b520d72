"""Each document's language, from its script and its function words."""

import numpy as np

from ner_core.compiled import hot_kernel, inline
from ner_core.text.spelling import CYRILLIC, FOREIGN_LETTER, HAS_LOWER, HAS_UPPER, LATIN, OTHER_SCRIPT
from ner_core.text.tokens import Tokens
from ner_core.text.word_lists import ENGLISH_FUNCTION, FOREIGN_FUNCTION, FUNCTION

# The first two are positions in schema.LANGUAGES.
ENGLISH, RUSSIAN, OTHER, UNDECIDED = range(4)
_FEWEST_WORDS_TO_REFUSE = 8
_SAMPLE_TOKENS = 600


def detect_languages(tokens: Tokens) -> np.ndarray:
    """ENGLISH, RUSSIAN, OTHER for a text that is clearly neither, or UNDECIDED for one too short to say."""
    languages = np.empty(len(tokens.doc_tokens) - 1, np.int8)
    _detect(tokens.flags, tokens.start, tokens.end, tokens.doc_tokens, languages)
    return languages


@hot_kernel
def _detect(
    flags: np.ndarray, start: np.ndarray, end: np.ndarray, doc_tokens: np.ndarray, languages: np.ndarray
) -> None:
    for doc in range(len(languages)):
        first, stop = doc_tokens[doc], doc_tokens[doc + 1]
        # An odd step reads a long document evenly without falling into its rhythm.
        step = (stop - first) // _SAMPLE_TOKENS | 1
        latin = cyrillic = other = 0
        for token in range(first, stop, step):
            # Names in Latin letters are common in any language, so they count for less.
            is_name = flags[token] & HAS_UPPER != 0 and flags[token] & HAS_LOWER != 0
            if flags[token] & CYRILLIC:
                cyrillic += 2 if is_name else 4
            elif flags[token] & LATIN:
                latin += 4 if flags[token] & ENGLISH_FUNCTION else 1 if flags[token] & HAS_UPPER else 3
            elif flags[token] & OTHER_SCRIPT:
                other += max(3, end[token] - start[token])
        if other >= 3 * _FEWEST_WORDS_TO_REFUSE and other > 2 * (latin + cyrillic):
            languages[doc] = OTHER
        elif latin == cyrillic == 0:
            languages[doc] = UNDECIDED
        elif _is_foreign(flags, first, stop, step, LATIN if latin > cyrillic else CYRILLIC):
            languages[doc] = OTHER
        else:
            languages[doc] = ENGLISH if latin > cyrillic else RUSSIAN


@inline
def _is_foreign(flags: np.ndarray, first: int, stop: int, step: int, script: int) -> bool:
    words = native = foreign = 0
    for token in range(first, stop, step):
        if flags[token] & script:
            words += 1
            is_name = flags[token] & HAS_UPPER != 0 and flags[token] & HAS_LOWER != 0
            if flags[token] & FUNCTION:
                native += 1
            elif flags[token] & (FOREIGN_FUNCTION | FOREIGN_LETTER) and not is_name:
                foreign += 1
    # Slavic languages share most function words with Russian, and Russian has none of their letters.
    outnumbered = foreign > native * 2 if script == LATIN else foreign * 2 > native
    # Of many languages the list has few words, but a long text of theirs has next to none of ours.
    is_dense = foreign * 8 >= words or (foreign * 25 >= words and native * 25 < words)
    return words >= _FEWEST_WORDS_TO_REFUSE and foreign >= 3 and is_dense and outnumbered
