"""What a title says of its entity: the words to look for in a document, and a few marks."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.compiled import hot_kernel, inline
from ner_core.linking.forms import Runs, stems_of
from ner_core.linking.knowledge_base import DATED, NATIONAL_TEAM, QUALIFIED, TITLE_WORDS
from ner_core.text import Tokenizer
from ner_core.text.hashing import Hash
from ner_core.text.spelling import WORDLIKE
from ner_core.text.word_lists import FUNCTION

CLUES = 1 << 16
# A title's qualifier and a text about its subject seldom use the same word. The first stands for the rest.
_SPORTS = (
    "football soccer footballer f.c. fc a.f.c. cf fk striker goalkeeper midfielder uefa fifa футбол "
    "футболист футбольный",
    "cricket cricketer wicket wickets batsman bowled крикет",
    "rugby scrum регби",
    "basketball nba баскетбол баскетболист баскетбольный",
    "baseball pitcher inning бейсбол",
    "hockey nhl хоккей хоккеист хоккейный",
    "tennis wimbledon теннис теннисист",
    "golf golfer birdie гольф",
    "cycling cyclist",
    "athletics athlete sprinter runner",
    "skiing skier slalom",
    "boxing boxer heavyweight бокс боксёр",
)
_OTHER_TOPICS = (
    "film films movie actor actress фильм актёр актриса режиссёр",
    "music band singer musician album song rapper певец певица альбом песня музыкант",
    "politician minister senator parliament election политик министр депутат",
    "novel novelist writer author book писатель книга",
    "company firm shares компания",
)
SPORTS = len(_SPORTS)
_SAYS_NOTHING = "national team men s 's"
_MARKS = {QUALIFIED: r"\)$|, [A-Z]", NATIONAL_TEAM: r"^\D* (national .*|cricket )team$", DATED: r"\d\d"}
_BATCH = 200_000


@inline
def clue_of(stem: Hash) -> int:
    """A word's place among the CLUES, given its stem. Never 0."""
    return max(np.int64(stem >> np.uint64(48)), 1)  # type: ignore[return-value]


@functools.cache
def topic_words() -> np.ndarray:
    """int64 (words, 3): a word's clue, its topic's clue, and whether that topic is a sport."""
    rows = []
    for at, topic in enumerate((*_SPORTS, *_OTHER_TOPICS)):
        clues = _clues(topic)
        rows += [(clue, clues[0], at < SPORTS) for clue in clues]
    return np.array(rows, np.int64)


def describe_titles(titles: pa.ChunkedArray, entities: np.ndarray) -> None:
    """Fill in `marks` and `title_words`: the last words, since those tell namesakes apart."""
    for mark, pattern in _MARKS.items():
        entities["marks"][pc.match_substring_regex(titles, pattern).to_numpy()] |= mark
    meaning = np.arange(CLUES, dtype=np.uint16)
    meaning[topic_words()[:, 0]] = topic_words()[:, 1]
    meaning[_clues(_SAYS_NOTHING)] = 0
    for start in range(0, len(titles), _BATCH):
        tokenizer = Tokenizer()
        runs = Runs.of_strings(tokenizer, titles.slice(start, _BATCH).combine_chunks())
        words = np.zeros((len(runs.first), TITLE_WORDS), np.uint16)
        _last_words(tokenizer.words.stem, runs, meaning, words)
        entities["title_words"][start : start + _BATCH] = words


def _clues(words: str) -> list[int]:
    return np.maximum(stems_of(words) >> np.uint64(48), 1).tolist()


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
