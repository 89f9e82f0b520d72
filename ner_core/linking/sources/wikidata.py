"""An item of a Wikidata JSON dump: its names, type, Wikipedia titles and Freebase id."""

from collections.abc import Iterator
from typing import Any

from ner_core.linking.knowledge_base import LOC, MISC, ORG, PER, SYNONYM, TITLE
from ner_core.linking.sources.evidence import DISAMBIGUATION, FACT, Evidence
from ner_core.schema import LANGUAGES

_INSTANCE_OF, _FREEBASE_ID = "P31", "P646"
_EVERY_LANGUAGE = "mul"  # a label that is the same everywhere is stored once, under this code
_LISTS_OF_MEANINGS = {4167410, 22808320, 101352, 202444, 12308941, 11879590}  # also surnames, given names
_WIKI_PAGES = {4167836, 11266439, 13406463, 4663903, 14204246, 15184295}  # categories, templates, lists
_CLASSES = {
    PER: {5, 15632617, 95074},  # human, fictional human, character
    LOC: {6256, 3624078, 3024240, 515, 5107},  # country, sovereign state, former country, city, continent
    ORG: {43229, 4830453, 783794, 891723, 6881511, 7278, 215380, 476028, 3918, 327333, 484652, 11032},
}
# Wikidata has a million classes, so the rest are told by what is said about them, first match winning.
_PROPERTIES = (
    (MISC, {"P577", "P585", "P580", "P57", "P50"}),  # published, happened, started, director, author
    (LOC, {"P36", "P1082"}),  # capital, population
    (ORG, {"P159", "P452", "P1454", "P169", "P488", "P118"}),  # headquarters, industry, legal form, ...
    (LOC, {"P625"}),  # coordinates
)


def read_item(item: dict[str, Any]) -> Iterator[Evidence]:
    """Items with no English or Russian article count only if they are people, organisations or places."""
    if item.get("type", "item") != "item":
        return
    # Old dumps write an empty mapping as [].
    labels, aliases, sitelinks, claims = (
        item.get(k) or {} for k in ("labels", "aliases", "sitelinks", "claims")
    )
    id = item["id"].upper()
    classes = {value.get("numeric-id") for value in _values(claims, _INSTANCE_OF)}
    titles = {lang: sitelinks[f"{lang}wiki"]["title"] for lang in LANGUAGES if f"{lang}wiki" in sitelinks}
    type = _type(classes, claims)
    if classes & _WIKI_PAGES or not (titles or type in (PER, ORG, LOC) or not claims):
        return
    source = DISAMBIGUATION if classes & _LISTS_OF_MEANINGS else FACT
    freebase_id = next(_values(claims, _FREEBASE_ID), None)
    yield Evidence(source, id=id, weight=len(sitelinks), type=type, freebase_id=freebase_id)
    for lang, title in titles.items():
        yield Evidence(FACT, lang=lang, title=title, id=id)
    for code in (*LANGUAGES, _EVERY_LANGUAGE):
        lang = code if code in LANGUAGES else "en"
        if code in labels:
            yield Evidence(TITLE, labels[code]["value"], lang, id=id, label=labels[code]["value"])
        for alias in aliases.get(code, ()):
            yield Evidence(SYNONYM, alias["value"], lang, id=id)


def _values(claims: dict[str, Any], property: str) -> Iterator[Any]:
    for claim in claims.get(property, ()):
        if claim.get("rank") != "deprecated" and "datavalue" in claim["mainsnak"]:
            yield claim["mainsnak"]["datavalue"]["value"]


def _type(classes: set[int], claims: dict[str, Any]) -> int | None:
    by_class = (type for type, known in _CLASSES.items() if classes & known)
    by_property = (type for type, properties in _PROPERTIES if not properties.isdisjoint(claims))
    return next(by_class, next(by_property, None))
