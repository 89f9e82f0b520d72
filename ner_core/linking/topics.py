"""A few topics that tell namesakes apart, each known by its words: Boston's ice hockey or its baseball."""

import functools
from typing import NamedTuple

import numpy as np

from ner_core.compiled import inline
from ner_core.linking.forms import stems_of
from ner_core.text import Tokenizer, Tokens
from ner_core.text.hashing import Hash, build_table

CLUES = 1 << 16
NO_TOPIC = 0
# A knowledge base holds their numbers, from 1. In titles, a topic's first word stands for the rest.
_SPORTS = (
    "football soccer footballer f.c. a.f.c. striker goalkeeper midfielder uefa fifa футбол футболист "
    "футбольный",
    "cricket cricketer wicket wickets batsman bowled крикет",
    "rugby scrum регби",
    "basketball nba rebounds баскетбол баскетболист баскетбольный",
    "baseball pitcher inning mlb бейсбол",
    "hockey nhl хоккей хоккеист хоккейный нхл",
    "nfl quarterback touchdown",
    "tennis wimbledon теннис теннисист",
    "golf golfer birdie гольф",
    "cycling cyclist",
    "athletics sprinter hurdles",
    "skiing skier slalom",
    "boxing boxer heavyweight бокс боксёр",
)
_OTHERS = (
    "film films movie actor actress фильм актёр актриса режиссёр",
    "music band singer musician album song rapper певец певица альбом песня музыкант",
    "politician minister senator parliament election политик министр депутат",
    "novel novelist writer author писатель",
    "company firm shares компания",
)
TOPICS = 1 + len(_SPORTS) + len(_OTHERS)
SPORTS = (2 << len(_SPORTS)) - 2  # as bits
_MIN_WORDS, _MIN_SHARE_OF_TOKENS = 3, 0.002


class TopicWords(NamedTuple):
    stems: np.ndarray
    topics: np.ndarray  # of each stem
    table: np.ndarray  # from a stem to its topic
    is_listed: np.ndarray  # bool (CLUES,): whether a word with this clue may be in the table
    clues: np.ndarray  # of each topic


@inline
def clue_of(stem: Hash) -> int:
    """A word's place among the CLUES, given its stem. Never 0."""
    return max(np.int64(stem >> np.uint64(48)), 1)  # type: ignore[return-value]


def clues_of(stems: np.ndarray) -> np.ndarray:
    return np.maximum(stems >> np.uint64(48), 1).astype(np.uint16)


@functools.cache
def topic_words() -> TopicWords:
    sizes = np.array([len(topic.split()) for topic in (*_SPORTS, *_OTHERS)])
    stems, topics = stems_of(" ".join((*_SPORTS, *_OTHERS))), np.repeat(np.arange(1, TOPICS), sizes)
    is_listed = np.zeros(CLUES, np.bool_)
    is_listed[clues_of(stems)] = True
    clues = np.insert(clues_of(stems[np.cumsum(sizes) - sizes]), NO_TOPIC, 0)
    return TopicWords(stems, topics, build_table(stems, topics), is_listed, clues)


def main_topics(tokenizer: Tokenizer, tokens: Tokens) -> np.ndarray:
    """For each document, the topic that has most of its topic words, or NO_TOPIC."""
    words, stems = topic_words(), tokenizer.words.stem[: tokenizer.size]
    topic_of_word = np.zeros(len(stems), np.int64)
    for word in np.flatnonzero(np.isin(stems, words.stems)):
        topic_of_word[word] = words.topics[words.stems == stems[word]][0]
    topics, lengths = topic_of_word[tokens.word], np.diff(tokens.doc_tokens)
    found = np.flatnonzero(topics)
    counts = np.zeros((len(lengths), TOPICS), np.int64)
    np.add.at(counts, (np.searchsorted(tokens.doc_tokens, found, side="right") - 1, topics[found]), 1)
    enough = np.maximum.reduce([counts.sum(axis=1) / 2, lengths * _MIN_SHARE_OF_TOKENS]).clip(_MIN_WORDS)
    return np.where(counts.max(axis=1) >= enough, counts.argmax(axis=1), NO_TOPIC)
