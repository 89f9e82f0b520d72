"""Other names that an entity's title implies: `Cleveland, Ohio` is also `Cleveland`."""

import re
from collections.abc import Iterator

import pyarrow as pa

from ner_core.linking.knowledge_base import (
    ACRONYM,
    ADJECTIVE,
    LOC,
    MISC,
    ORG,
    PART,
    PER,
    SOUND,
    SURNAME,
    SYNONYM,
    TITLE,
)
from ner_core.linking.sources.evidence import to_batch

IMPLIED = pa.schema(
    [
        ("alias", pa.string()),
        ("source", pa.int32()),
        ("entity", pa.int64()),
        ("count", pa.float64()),
        ("folds", pa.int32()),
    ]
)
MIN_LINKS_FOR_ADJECTIVES = 5
MIN_LINKS_FOR_INITIALS = 2

# For Wikipedia's entities that no source gives a type. Users' own names follow other habits.
TYPE_BY_TITLE = {
    PER: r"\(.*(born \d+|player|er|ian|ist|actor|actress)\)$",
    ORG: r"\b(F\.?C|A\.F\.C|S\.?C|FK|Inc|Corporation|Company|Party|University|Bank|Airlines|band|company)\b",
    LOC: r"^[^(]*, [A-Z][^(]*$|\b(County|River|Province|District|Island|Stadium|Airport)$",
    MISC: r"(film|album|song|series|novel|game)\)$|^\d{4}\b",
}
_QUALIFIER = re.compile(r"\s*\([^()]*\)$")
_RUSSIAN_PERSON = re.compile(r"([А-ЯЁ][\w-]+), ([А-ЯЁ][\w-]+)((?: [А-ЯЁ][\w-]+)*)")
_LEGAL_FORM = re.compile(r",? (Inc|Corp|Corporation|Company|Co|Ltd|Limited|plc|Group|Holdings|AG|S\.A)\.?$")
_CLUB_LETTERS = re.compile(r"^(\d\. )?((?:[A-Z]\.?){2,4}|Vf[BL]) (?=\w)| (?:[A-Z]\.?){2,4}$")
_NATIONAL_TEAM = re.compile(r"(.+?) (national|cricket team)\b")
_GENERATION = re.compile(r",? (Jr|Sr)\.?$")


def implied_names(entities: pa.RecordBatch) -> pa.RecordBatch:
    """From entity, titles, type, popularity, folds and needs_sound to rows of IMPLIED."""
    rows = []
    columns = ("entity", "titles", "type", "popularity", "folds", "needs_sound")
    for entity, titles, type, popularity, folds, needs_sound in zip(
        *(entities[c].to_pylist() for c in columns), strict=True
    ):
        names: set[tuple[str, int]] = set()
        for title in titles:
            stated = list(stated_variants(title, type))
            names.update(stated, guessed_variants(title, type))
            if needs_sound:
                names.add((stated[-1][0], SOUND))
            if type == PER and popularity >= MIN_LINKS_FOR_INITIALS:
                given, _, family = stated[-1][0].partition(" ")
                names.update([(f"{given[:1]}. {family}", PART)] if family else [])
            if type == LOC and popularity >= MIN_LINKS_FOR_ADJECTIVES:
                names.update((adjective, ADJECTIVE) for adjective in _adjectives(stated[-1][0]))
        rows += [(name, source, entity, 0.0, folds) for name, source in names]
    return to_batch(rows, IMPLIED)


def stated_variants(title: str, type: int | None) -> Iterator[tuple[str, int]]:
    """(name, source) for the title itself and for what is left without its qualifier."""
    yield title, TITLE
    name = _QUALIFIER.sub("", title)
    if name != title:
        yield name, SYNONYM
    if type in (PER, None) and (person := _RUSSIAN_PERSON.fullmatch(name)):
        yield f"{person[2]}{person[3]} {person[1]}", TITLE
        yield f"{person[2]} {person[1]}", SYNONYM
    elif type in (LOC, None) and name.count(", ") == 1:
        yield name.partition(", ")[0], SYNONYM


def guessed_variants(title: str, type: int | None) -> Iterator[tuple[str, int]]:
    """(name, source) for short forms that text may use. They are linked only with support."""
    name = _QUALIFIER.sub("", title)
    if team := _NATIONAL_TEAM.match(name):
        if name[0].isalpha() and name.endswith("team") and not re.search(r"under-|women", name):
            yield team[1], PART
        return
    if type in (LOC, MISC) or not name[:1].isalpha():
        return
    if type != ORG:
        yield from _short_personal_names(name, type)
    if type != PER:
        yield from _short_organisation_names(name, type)


def _short_personal_names(name: str, type: int | None) -> Iterator[tuple[str, int]]:
    if person := _RUSSIAN_PERSON.fullmatch(name):
        yield person[1], SURNAME
        return
    words = _GENERATION.sub("", name).split()
    if not 2 <= len(words) <= 4 or "," in name or not words[-1][0].isupper():
        return
    if type is None and not (len(words) == 2 and name.istitle()):
        return
    yield words[-1], SURNAME
    if len(words) > 2 and words[-2].islower():
        yield " ".join(words[-2:]), SURNAME
    elif len(words) == 3:
        yield f"{words[0]} {words[2]}", PART


def _short_organisation_names(name: str, type: int | None) -> Iterator[tuple[str, int]]:
    core = _CLUB_LETTERS.sub("", _LEGAL_FORM.sub("", name))
    words = core.split()
    if core != name and words:
        yield core, PART
    if type != ORG and core == name and not (len(words) in (2, 3) and name.istitle() and name.endswith("s")):
        return  # of an unknown type, only a name like Boston Bruins is likely to be a team's
    for length in range(1, min(len(words), 3)):
        if all(word[0].isupper() for word in words[: length + 1]):
            yield " ".join(words[:length]), PART
    initials = "".join(word[0] for word in words if word[0].isupper())
    if 3 <= len(initials) <= 5:
        yield initials, ACRONYM


def _adjectives(place: str) -> Iterator[str]:
    """Bosnian and Bosnians from Bosnia. Most guesses are no word, and so are never looked up."""
    if not place.isascii() or place.count(" ") > 1:
        return
    stem = place.rstrip("aeoy")
    endings = ("an", "ian") if stem != place else ("i", "ian", "ese")
    for ending in ("an",) if place.endswith("ia") else endings:
        yield stem + ending
        yield stem + ending + "s"
