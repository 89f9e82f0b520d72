"""One tagged text as plain Python objects. It shows itself in Jupyter with its names highlighted."""

import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import quote

# Okabe and Ito's palette, which colour-blind readers can tell apart, then four for users' own types.
TYPE_COLOURS = {"PER": "#e69f00", "ORG": "#0072b2", "LOC": "#009e73", "MISC": "#cc79a7"}
OTHER_COLOURS = ("#d55e00", "#56b4e9", "#7e57c2", "#8d9b1f")
DISPLAYED_CHARS = 20_000
WIKIDATA_ID = re.compile(r"Q[0-9]+")
WIKIPEDIA_ID = re.compile(r"([a-z]{2,3})wiki:(.+)")


def type_colour(entity_type: str) -> str:
    """The colour of a type, the same in notebooks, plots, the report, the page and the terminal."""
    return TYPE_COLOURS.get(entity_type, OTHER_COLOURS[zlib.crc32(entity_type.encode()) % len(OTHER_COLOURS)])


@lru_cache(maxsize=50_000)
def entity_url(entity_id: str | None) -> str | None:
    """The Wikidata or Wikipedia page of an id; None for an id from a user's own table."""
    if entity_id is None:
        return None
    if WIKIDATA_ID.fullmatch(entity_id):
        return f"https://www.wikidata.org/wiki/{entity_id}"
    if page := WIKIPEDIA_ID.fullmatch(entity_id):
        return f"https://{page[1]}.wikipedia.org/wiki/{quote(page[2].replace(' ', '_'), safe='')}"
    return None


class Candidate(NamedTuple):
    id: str
    probability: float
    freebase_id: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class Entity:
    """A name in a text. `start` and `end` count code points, so `text[start:end]` is the name."""

    start: int
    end: int
    text: str
    sentence: int
    type: str
    score: float
    normal: str
    entity_id: str | None
    link_score: float | None
    entity_name: str
    candidates: tuple[Candidate, ...] = field(repr=False)

    @property
    def url(self) -> str | None:
        return entity_url(self.entity_id)


class Token(NamedTuple):
    start: int
    end: int
    text: str
    tag: str
    sentence: int = 0


@dataclass(frozen=True)
class TaggedText:
    """A text with its row of the output table. `tokens` is empty unless the row has that column."""

    text: str
    lang: str | None
    version: str | None
    status: str
    error: str | None
    entities: tuple[Entity, ...]
    tokens: tuple[Token, ...] = field(repr=False)

    @classmethod
    def from_row(cls, text: str, row: Mapping[str, Any]) -> "TaggedText":
        """From a text and its row, as pyarrow, pandas or Spark's `asDict(recursive=True)` gives it."""
        entities = tuple(
            Entity(**{**entity, "candidates": tuple(Candidate(**c) for c in _items(entity["candidates"]))})
            for entity in _items(row["entities"])
        )
        tokens = tuple(Token(**token) for token in _items(row.get("tokens")))
        return cls(text, row["lang"], row["version"], row["status"], row["error"], entities, tokens)

    def to_dict(self) -> dict[str, Any]:
        """The same as JSON's types, each entity and candidate with its `url`."""
        tokens = [
            {"start": start, "end": end, "text": text, "tag": tag, "sentence": sentence}
            for start, end, text, tag, sentence in self.tokens
        ]
        return vars(self) | {"entities": [_entity_dict(entity) for entity in self.entities], "tokens": tokens}

    def iob(self) -> str:
        """A token and its tag on each line, and a blank line after each sentence, as `train_model` reads."""
        sentences = groupby(self.tokens, lambda token: token.sentence)
        return "".join("".join(f"{t.text}\t{t.tag}\n" for t in tokens) + "\n" for _, tokens in sentences)

    def pieces(self) -> Iterator[tuple[str, Entity | None]]:
        """The whole text in order: each name with its entity, and what lies between with None."""
        position = 0
        for entity in self.entities:
            if position < entity.start:
                yield self.text[position : entity.start], None
            yield self.text[entity.start : entity.end], entity
            position = entity.end
        if position < len(self.text):
            yield self.text[position:], None

    def _repr_html_(self) -> str:
        parts, room = [], DISPLAYED_CHARS
        for piece, entity in self.pieces():
            if room <= 0:
                break
            parts.append(_highlight(entity) if entity else escape(piece[:room]))
            room -= len(piece)
        if len(self.text) > DISPLAYED_CHARS:
            parts.append(f"<i>… ({len(self.text):,} characters and {len(self.entities):,} names in all)</i>")
        if self.error:
            parts.append(f"\n<i>Not tagged ({escape(self.status)}): {escape(self.error)}</i>")
        # The classes stop Jupyter from typesetting whatever stands between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="line-height:2;white-space:pre-wrap">'
            f"{''.join(parts)}</div>"
        )


def _items(column: Any) -> Any:
    # pandas gives a list column as an array, which has no truth value.
    return () if column is None else column


def _entity_dict(entity: Entity) -> dict[str, Any]:
    # Scores are stored in 32 bits, where 0.9 would print as 0.8999999761581421.
    candidates = [
        {
            "id": id,
            "probability": round(share, 4),
            "freebase_id": freebase_id,
            "name": name,
            "url": entity_url(id),
        }
        for id, share, freebase_id, name in entity.candidates
    ]
    scores = {
        "score": round(entity.score, 4),
        "link_score": entity.link_score and round(entity.link_score, 4),
    }
    return vars(entity) | scores | {"url": entity.url, "candidates": candidates}


def _highlight(entity: Entity) -> str:
    colour = type_colour(entity.type)
    name = escape(entity.text)
    if entity.url:
        name = f'<a href="{entity.url}" target="_blank" rel="noreferrer" style="color:inherit">{name}</a>'
    return (
        f'<mark title="{escape(entity.entity_name)}, score {entity.score:.2f}" style="color:inherit;'
        f'background:{colour}38;border-bottom:2px solid {colour};border-radius:3px;padding:.1em .3em">'
        f'{name}<small style="font-size:.68em;font-weight:700;margin-left:.5em">{escape(entity.type)}</small>'
        "</mark>"
    )
