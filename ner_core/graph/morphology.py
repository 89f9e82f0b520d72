"""What pymorphy3 knows of a word out of context: lemma, part of speech, marks and possible inflections."""

import functools
import hashlib
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from ner_core.graph.tables import ANALYSIS

POS_NAMES = ("OTHER", "NOUN", "PROPN", "X", "ADJ", "PARTICIPLE", "VERB", "ADP", "NUM", "PUNCT")
OTHER, NOUN, PROPN, X, ADJ, PARTICIPLE, VERB, ADP, NUM, PUNCT = range(len(POS_NAMES))

# Marks that any parse has.
NAME, SURNAME, PATRONYMIC, PLACE, ORGANISATION, ABBREVIATION = (1 << bit for bit in range(6))
UNKNOWN = 1 << 6  # not in pymorphy3's dictionary, so its parses are guesses
COMMON = 1 << 7  # can be read as an ordinary word
ANIMATE = 1 << 8  # in its likeliest parse
ADJECTIVAL = 1 << 9
PERSONAL = NAME | SURNAME | PATRONYMIC
PROPER = PERSONAL | PLACE | ORGANISATION

# An inflection is one bit of 6 cases × (masculine, feminine, neuter, plural). Words agree if they share one.
_CASES = {"nomn": 0, "gent": 1, "gen2": 1, "datv": 2, "accs": 3, "acc2": 3, "ablt": 4, "loct": 5, "loc2": 5}
_GENDERS = {"masc": 0b0001, "femn": 0b0010, "neut": 0b0100}
_SINGULAR, _PLURAL = 0b0111, 0b1000
GENITIVE, DATIVE = 0b1111 << 4, 0b1111 << 8
ANY_INFLECTION = (1 << 24) - 1

_MARKS = {
    "Name": NAME,
    "Surn": SURNAME,
    "Patr": PATRONYMIC,
    "Geox": PLACE,
    "Orgn": ORGANISATION,
    "Trad": ORGANISATION,
    "Abbr": ABBREVIATION,
}
_POS = {
    "NOUN": NOUN,
    "ADJF": ADJ,
    "PRTF": PARTICIPLE,
    "VERB": VERB,
    "INFN": VERB,
    "GRND": VERB,
    "PRTS": VERB,
    "PREP": ADP,
    "NUMR": NUM,
}
_LONGEST_WORD = 50


def analyse(words: Iterable[str]) -> pa.Table:
    """One row of ANALYSIS for each lower-case word."""
    rows = [_analyse(word) for word in words]
    return pa.table([[row[index] for row in rows] for index in range(len(ANALYSIS))], schema=ANALYSIS)


def _analyse(word: str) -> tuple[str, str, int, int, int, int, int]:
    if len(word) > _LONGEST_WORD or not any("а" <= letter <= "я" for letter in word):
        pos = X if any(map(str.isalpha, word)) else NUM if any(map(str.isdigit, word)) else PUNCT
        return word, word, _key(word), pos, UNKNOWN, 0, ANY_INFLECTION
    parses = _analyzer().parse(word)
    pos, likeliest, _ = _read_tag(parses[0][1])
    marks, inflections = likeliest & ANIMATE, 0
    for parse in parses:
        _, parse_marks, inflection = _read_tag(parse[1])
        marks |= parse_marks & ~ANIMATE
        inflections |= inflection
    if not _analyzer().word_is_known(word):
        marks = marks & ~COMMON | UNKNOWN
        pos = X if pos == OTHER else pos
    lemma = parses[0][2].replace("ё", "е")
    return word, lemma, _key(lemma), pos, marks, likeliest, inflections


@functools.cache
def _read_tag(tag: Any) -> tuple[int, int, int]:
    """The part of speech, marks and inflection of one parse."""
    grammemes = tag.grammemes
    marks = _lookup(_MARKS, grammemes)
    marks |= (0 if marks & PROPER else COMMON) | (ANIMATE if "anim" in grammemes else 0)
    pos = OTHER if "Apro" in grammemes else _lookup(_POS, grammemes)
    marks |= ADJECTIVAL if pos in (ADJ, PARTICIPLE) else 0
    gender = _PLURAL if "plur" in grammemes else _lookup(_GENDERS, grammemes) or _SINGULAR
    inflection = sum(gender << 4 * _CASES[case] for case in grammemes & _CASES.keys())
    return PROPN if pos == NOUN and marks & PROPER else pos, marks, inflection


def _lookup(table: dict[str, int], grammemes: frozenset[str]) -> int:
    return sum({table[grammeme] for grammeme in grammemes & table.keys()})


def _key(lemma: str) -> int:
    return int.from_bytes(hashlib.blake2b(lemma.encode(), digest_size=8).digest(), "little", signed=True)


@functools.cache
def _analyzer() -> Any:
    import pymorphy3

    return pymorphy3.MorphAnalyzer(result_type=None)
