"""Which runs of tokens may be names: the slides' case rule and part-of-speech pattern, and our additions.

Each rule is a mask over tokens. A join at token t says that t continues the name that token t − 1 is in.
"""

from typing import NamedTuple

import numpy as np

from ner_core.graph.arrays import expand
from ner_core.graph.passage import Passage
from ner_core.graph.word_classes import WordClasses
from ner_core.text.word_lists import FUNCTION

MAX_TOKENS = 7
_LONGEST_TITLE = 4


class Runs(NamedTuple):
    """Of each token. A join that is not `firm` holds only inside a significant n-gram."""

    inside: np.ndarray
    joined: np.ndarray
    firm: np.ndarray
    may_start: np.ndarray
    may_end: np.ndarray
    may_stand_alone: np.ndarray


def find_runs(passage: Passage) -> Runs:
    words = passage.classes
    before, after = passage.before, passage.after
    named = _capitalised_names(passage, words)
    bridge = _bridges(passage, words, named)
    head = _lower_case_heads(passage, words, named)
    tail = _lower_case_tails(passage, words, words.institution & (named | head))
    quoted, quote_start = _quoted_titles(passage, words)

    adjacent = named & before(named)
    firm = adjacent & _continues_person(passage, words) | bridge | before(bridge) | head | tail
    firm |= quoted & ~quote_start | named & before(tail & passage.is_one_of(["имени", "им."]))
    joined = firm | adjacent & _continues_pattern(passage, words)
    inside = named | firm | quoted
    may_end = inside & ~after(firm) & ~words.initial & ~(words.modifier & after(joined))
    return Runs(inside, joined, firm, inside & ~firm, may_end, quoted | ~_needs_company(passage, words))


def _capitalised_names(passage: Passage, words: WordClasses) -> np.ndarray:
    """The case rule. A sentence's first word needs other evidence than its capital."""
    before, after = passage.before, passage.after
    lower, capital = passage.column("lower_count"), passage.column("capital_count")
    evident = words.proper | words.latin | words.shouted | (capital > lower) & ~words.role
    evident |= (lower == 0) & words.unknown & words.noun | words.given_name & after(words.capital)
    evident |= words.institution & after(words.capital & words.common | passage.is_one_of(["по"]))
    evident |= words.modifier & after(words.agrees & (words.capital | words.region | words.institution))
    evident |= after(words.titled & words.unknown) & words.titled & words.noun & ~words.role & (lower == 0)
    fits = words.noun | words.modifier | ~words.ordinary | ~before(words.quote)
    grammatical = passage.has(FUNCTION) & ~words.latin & ~words.initial & ~before(words.personal)
    title = words.role & ~before(words.given_name | words.initial | words.institution | words.modifier)
    title &= passage.opening | (lower >= capital)
    prefix = words.latin & words.shouted & after(_hyphen(passage, words) & after(passage.lower_case))
    return words.capital & ~prefix & fits & ~grammatical & ~title & (evident | ~passage.opening)


def _needs_company(passage: Passage, words: WordClasses) -> np.ndarray:
    """Words that are no name alone: adjectives, everyday nouns, legal forms, letters, Roman numerals."""
    everyday = passage.column("lower_count") > passage.column("capital_count")
    ordinary = words.ordinary & ~words.institution & (words.modifier | everyday)
    return ordinary | words.legal_form | passage.matches("^(.|[ivx]+)$")


def _continues_person(passage: Passage, words: WordClasses) -> np.ndarray:
    given = words.given_name & ~(words.place & passage.after(words.given_name))
    leads = given | words.initial | words.patronymic | words.connector
    return words.titled & ~(words.place & ~words.agrees) & passage.before(leads)


def _continues_pattern(passage: Passage, words: WordClasses) -> np.ndarray:
    """participle? adjective* noun+, cut where a new name starts: главы МИД | России | Сергея Лаврова."""
    before, after = passage.before, passage.after
    full_name = (
        words.given_name & after(words.titled) & ~after(words.patronymic & before(before(words.surname)))
    )
    starts_person = words.initial | full_name
    modified = before(words.modifier & words.titled) & words.titled & words.agrees
    governed = before(words.common) & (words.common | words.modifier) & words.genitive & ~starts_person
    foreign = _continues_foreign(passage, words) & (~starts_person | after(words.connector) | words.connector)
    surname_first = words.given_name & after(words.patronymic) & ~after(after(words.titled))
    surname_first &= before(words.personal & ~words.place & ~before(words.titled)) & words.agrees
    apposed = before(words.legal_form) & ~words.place | before(words.region) & words.place
    latin = words.latin & before(words.latin)
    return modified | governed | foreign | apposed | surname_first | latin


def _continues_foreign(passage: Passage, words: WordClasses) -> np.ndarray:
    """Names whose words the dictionary lacks or misreads."""
    before, after = passage.before, passage.after
    part = words.titled & ~words.place
    complete = words.surname & before(words.given_name | words.initial | words.patronymic)
    foreign = before(words.personal & ~words.place & ~complete) & part
    foreign &= ~(words.modifier & after(words.agrees & (words.region | words.institution)))
    foreign |= words.personal & ~words.place & before(words.common & ~words.institution)
    # A word that is no noun, yet has a capital, only happens to look Russian: Жиль, Сушил.
    odd = words.titled & ~words.noun & ~words.adjectival & ~passage.opening
    return foreign | before(odd) & part | odd & before(part & ~complete)


def _bridges(passage: Passage, words: WordClasses, named: np.ndarray) -> np.ndarray:
    """Connectors, two at most, and hyphens between two parts of a name."""
    before, after = passage.before, passage.after
    connector = words.connector & ~words.capital
    hyphen = _hyphen(passage, words)
    single = (connector | hyphen) & before(named) & after(named)
    double = connector & before(named) & after((connector | hyphen) & after(named))
    return single | double | before(double)


def _hyphen(passage: Passage, words: WordClasses) -> np.ndarray:
    return passage.is_one_of("-'’") & words.glued & passage.after(words.glued)


def _lower_case_heads(passage: Passage, words: WordClasses, named: np.ndarray) -> np.ndarray:
    """The noun that a capitalised adjective agrees with, and adjectives between: Следственный комитет."""
    before, after = passage.before, passage.after
    noun = passage.lower_case & words.noun & words.agrees
    adjective = passage.lower_case & words.modifier & words.agrees
    closed = noun | adjective & after(noun | adjective & after(noun))
    after_name = before(words.given_name | words.initial | words.patronymic)
    surname = after_name | words.personal & ~words.unknown
    first = closed & before(named & words.modifier & words.titled & ~surname)
    # Московской is likelier a surname, but not before области.
    kind = noun & (words.region | words.institution)
    of_kind = kind | adjective & after(kind | adjective & after(kind))
    first |= of_kind & before(named & words.adjectival & words.titled & ~after_name)
    second = before(first & adjective)
    return first | second | before(second & adjective)


def _lower_case_tails(passage: Passage, words: WordClasses, institution: np.ndarray) -> np.ndarray:
    """What an institution is of or for: Министерство труда и занятости, Комитет по иностранным делам."""
    before, after = passage.before, passage.after

    def group(place: np.ndarray, case: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where `adjective? noun` in this case follows `place`: its tokens, and its noun."""
        noun = passage.lower_case & words.common & case
        adjective = before(place) & passage.lower_case & words.modifier & case & after(noun & words.agrees)
        last = noun & before(place | adjective)
        return adjective | last, last

    def linked(end: np.ndarray, link: str, case: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        place = before(end) & passage.is_one_of([link])
        tokens, last = group(place, case)
        return tokens | place & after(tokens), last

    of, of_end = group(institution, words.genitive)
    about, about_end = linked(institution, "по", words.dative)
    further, further_end = group((of_end | about_end) & ~words.role, words.genitive & ~words.role)
    also_of, _ = linked(of_end | further_end, "и", words.genitive & ~words.role)
    also_about, _ = linked(about_end, "и", words.dative & ~words.role)
    tail = of | about | further | also_of | also_about
    return tail | before(institution | tail) & passage.is_one_of(["им."])


def _quoted_titles(passage: Passage, words: WordClasses) -> tuple[np.ndarray, np.ndarray]:
    """A few words in quotes that start with a capital, and the first of them: «Единая Россия»."""
    first = np.flatnonzero(passage.before(words.quote) & words.glued & words.capital)
    stop = passage.next(words.quote | passage.is_one_of(",.!?:"))[first]
    closed = (stop > first) & (stop - first <= _LONGEST_TITLE) & words.quote[stop]
    speech = passage.opening[first] & ~passage.after(passage.lower_case)[stop]
    first, stop = first[closed & ~speech], stop[closed & ~speech]
    inside, start = np.zeros((2, passage.size), bool)
    inside[expand(first, stop)[0]] = start[first] = True
    return inside, start
