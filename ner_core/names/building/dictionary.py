"""The nouns and adjectives of pymorphy3's dictionary, as stems and paradigms."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ner_core.names.morphology import (
    ADJECTIVE,
    ANY_CASE,
    CASES,
    FEMININE,
    GENERIC,
    MASCULINE,
    MAX_ENDING,
    NEUTER,
    NOMINATIVE,
    NOUN,
    PLURAL,
)

_CASE_BITS = {
    **{"nomn": 0, "gent": 1, "gen2": 1, "datv": 2, "accs": 3},
    **{"ablt": 4, "loct": 5, "loc2": 5},
}
_GENDERS = {"masc": MASCULINE, "femn": FEMININE, "neut": NEUTER}
_OF_PEOPLE, _OF_THINGS = {"Name", "Surn", "Patr"}, {"Geox", "Orgn", "Trad"}
_LEFT_OUT = {"Init", "Erro", "Dist", "Arch", "V-be", "V-bi"}
_GENERIC_NOUNS = {"город", "река", "республика", "штат", "село", "деревня", "поселок", "провинция", "гора"}
_GENERIC_NOUNS |= {"королевство", "княжество"}
# Names share these in the plural: Омской и Томской областей.
_SHARED_NOUNS = {"область", "край", "район", "округ", "республика", "губерния", "море", "океан", "улица"}
_SHARED_NOUNS |= {"партия", "университет", "флот", "суд", "вокзал"}
_FOREIGN_PREFIXES = "эль аль сан санта сент лос лас нью шри порт пуэрто коста буэнос абу"
_FORMS_OF_PEOPLE = {MASCULINE: 1.0, FEMININE: 1.0, NEUTER: 0.0, PLURAL: 0.003}


class Form(NamedTuple):
    """A row of `Morphology.forms`."""

    cases: int
    agreement: int
    role: int
    cut: int
    ending: str


class Inflected(NamedTuple):
    """One ending of a paradigm, and the weight of its lexeme in other names and in people's."""

    ending: str
    form: Form
    weights: tuple[float, float]


class Paradigm(NamedTuple):
    endings: tuple[Inflected, ...]
    stems: list[str]


def read_dictionary() -> tuple[list[Paradigm], str]:
    """The paradigms, and the source's name and version."""
    dictionary = _analyzer().dictionary
    tables = [
        [
            (fold(ending), set(tag.grammemes))
            for prefix, tag, ending in dictionary.build_paradigm_info(i)
            if not prefix
        ]
        for i in range(len(dictionary.paradigms))
    ]
    endings = [tuple(_inflect(table)) for table in tables]
    stems: dict[tuple[Inflected, ...], set[str]] = defaultdict(set)
    by_number: dict[int, set[str]] = defaultdict(set)
    for word, (number, form) in dictionary.words.iteritems():
        if form == 0 and endings[number]:
            lemma, (nominative, tag) = fold(word), tables[number][0]
            stem, is_common = lemma[: len(lemma) - len(nominative)], not tag & (_OF_PEOPLE | _OF_THINGS)
            by_number[number].add(stem)
            if is_common and lemma in _GENERIC_NOUNS:
                stems[tuple(map(_as_generic, endings[number]))].add(stem)
            if is_common and lemma in _SHARED_NOUNS:
                stems[tuple(_as_shared(endings[number], nominative))].add(stem)
    for number, found in by_number.items():
        stems[endings[number]] |= found
    prefix = Inflected("", Form(ANY_CASE, MASCULINE, GENERIC, 0, ""), (1.0, 0.0))
    stems[(prefix,)] = set(_FOREIGN_PREFIXES.split())
    source = "OpenCorpora {source_version}, revision {source_revision}".format(**dictionary.meta)
    return [Paradigm(key, sorted(found)) for key, found in stems.items()], source


def fold(word: str) -> str:
    return word.lower().replace("ё", "е")


def find_titles(words: Iterable[str]) -> dict[str, int]:
    """Those of the words that are common nouns for people, such as министра, with their cases and gender."""
    analyzer, titles = _analyzer(), {}
    for word in filter(analyzer.word_is_known, words):
        tags = [parse.tag.grammemes for parse in analyzer.parse(word)]
        nouns = [tag for tag in tags if {"NOUN", "anim"} <= tag and not tag & (_OF_PEOPLE | _LEFT_OUT)]
        if nouns and "NOUN" in tags[0] and not tags[0] & (_OF_PEOPLE | _OF_THINGS):
            cases = sum({1 << bit for tag in nouns for name, bit in _CASE_BITS.items() if name in tag})
            titles[word] = cases | ("femn" in nouns[0]) << CASES
    return titles


@functools.cache
def _analyzer() -> Any:
    import pymorphy3

    return pymorphy3.MorphAnalyzer()


def _as_generic(inflected: Inflected) -> Inflected:
    role = inflected.form.role if inflected.form.agreement == PLURAL else GENERIC
    return inflected._replace(form=inflected.form._replace(role=role))


def _as_shared(endings: tuple[Inflected, ...], nominative: str) -> Iterator[Inflected]:
    """The plural's oblique forms as forms of the singular."""
    for ending, form, weights in endings:
        if form.agreement == PLURAL and not form.cases & NOMINATIVE:
            yield Inflected(
                ending, _form(form.cases, endings[0].form.agreement, NOUN, ending, nominative), weights
            )


def _form(cases: int, agreement: int, role: int, ending: str, nominative: str) -> Form:
    same = max(n for n in range(len(ending) + 1) if nominative.startswith(ending[:n]))
    return Form(cases, agreement, role, len(ending) - same, nominative[same:])


def _inflect(table: list[tuple[str, set[str]]]) -> Iterator[Inflected]:
    """Pair each form with the nominative of its gender and number that the paradigm last listed."""
    nominatives: dict[int, tuple[str, set[str]]] = {}
    cases: dict[tuple[str, Form, tuple[float, float]], int] = defaultdict(int)
    previous = None
    for ending, tag in table:
        case = next((bit for name, bit in _CASE_BITS.items() if name in tag), None)
        if case is None or not tag & {"NOUN", "ADJF"} or tag & _LEFT_OUT or "-" in ending:
            continue
        is_variant = case == previous == 0 and "Infr" in tag
        previous = case
        for agreement in _agreements(tag):
            if case == 0 and not is_variant:
                nominatives[agreement] = ending, tag
            if agreement in nominatives and not is_variant:
                nominative, lexeme = nominatives[agreement]
                form = _form(0, agreement, ADJECTIVE if "ADJF" in tag else NOUN, ending, nominative)
                if max(len(ending), len(form.ending)) <= MAX_ENDING:
                    cases[ending, form, _weights(lexeme, agreement)] |= 1 << case
    for (ending, form, weights), bits in cases.items():
        yield Inflected(ending, form._replace(cases=bits), weights)


def _agreements(tag: set[str]) -> list[int]:
    if "plur" in tag:
        return [PLURAL]
    return (
        [MASCULINE, FEMININE]
        if "ms-f" in tag
        else [g for name, g in _GENDERS.items() if name in tag] or [MASCULINE]
    )


def _weights(tag: set[str], agreement: int) -> tuple[float, float]:
    """What a lexeme weighs before any text is counted: more where its class suits the name."""
    is_personal = bool(tag & _OF_PEOPLE)
    other = 0.002 if is_personal else 0.2 if tag & _OF_THINGS else 0.05
    if agreement == PLURAL and "NOUN" in tag and (is_personal or "Pltm" not in tag):
        other *= 0.01 if tag & (_OF_PEOPLE | _OF_THINGS) else 0.1
    person = (0.05 if is_personal else 0.002 if "NOUN" in tag else 0.0003) * _FORMS_OF_PEOPLE[agreement]
    rarity = 0.1 if tag & {"Infr", "Slng"} else 0.05 if "Poss" in tag else 1.0
    return other * rarity, person * rarity
