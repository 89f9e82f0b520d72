"""What a title says of its entity: the words to look for in a document, and a few marks."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.compiled import hot_kernel
from ner_core.linking.forms import Runs, stems_of
from ner_core.linking.knowledge_base import DATED, NATIONAL_TEAM, QUALIFIED, TITLE_WORDS
from ner_core.linking.topics import CLUES, clue_of, clues_of, topic_words
from ner_core.text import Tokenizer
from ner_core.text.spelling import WORDLIKE
from ner_core.text.word_lists import FUNCTION

_SAYS_NOTHING = "national team men s 's"
_MARKS = {QUALIFIED: r"\)$|, [A-Z]", NATIONAL_TEAM: r"^\D* (national .*|cricket )team$", DATED: r"\d\d"}
_BATCH = 200_000


def describe_titles(titles: pa.ChunkedArray, entities: np.ndarray) -> None:
    """Fill in `marks`, `title_words` (the last ones, which tell namesakes apart) and any `topic` named."""
    for mark, pattern in _MARKS.items():
        entities["marks"][pc.match_substring_regex(titles, pattern).to_numpy()] |= mark
    meaning = np.arange(CLUES, dtype=np.uint16)
    topics = topic_words()
    meaning[clues_of(topics.stems)] = topics.clues[topics.topics]
    meaning[clues_of(stems_of(_SAYS_NOTHING))] = 0
    for start in range(0, len(titles), _BATCH):
        tokenizer = Tokenizer()
        runs = Runs.of_strings(tokenizer, titles.slice(start, _BATCH).combine_chunks())
        words = np.zeros((len(runs.first), TITLE_WORDS), np.uint16)
        _last_words(tokenizer.words.stem, runs, meaning, words)
        entities["title_words"][start : start + _BATCH] = words
        for topic, clue in enumerate(topics.clues[1:], 1):
            entities["topic"][start + np.flatnonzero(words[:, 0] == clue)] = topic


@hot_kernel
def _last_words(stems: np.ndarray, runs: Runs, meaning: np.ndarray, words: np.ndarray) -> None:
    for i in range(len(words)):
        count = 0
        for token in range(runs.stop[i] - 1, runs.first[i] - 1, -1):
            clue = meaning[clue_of(stems[runs.word[token]])]
            if (
                clue
                and count < TITLE_WORDS
                and runs.flags[token] & WORDLIKE
                and not runs.flags[token] & FUNCTION
            ):
                words[i, count] = clue
                count += 1
