"""The two tables that every source is turned into: evidence about names, and linked documents."""

from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa

# Kinds of evidence that list no name, beside the `sources` bits of the knowledge base.
FACT = 0
REDIRECT = -1  # `alias` is a page that leads to `title`
DISAMBIGUATION = -2  # the page is a list of meanings, not an entity
MAPPING = -3  # gives a title its id, but does not by itself put the entity in the knowledge base
DUMP_END = -4  # the dump `alias` is whole
PROBLEM = -5  # `alias` is the message of an error


class Evidence(NamedTuple):
    """One statement about an entity, which is named by its `id`, its `title` in `lang`, or both."""

    source: int
    alias: str | None = None
    lang: str = "en"
    title: str | None = None
    id: str | None = None
    weight: float = 0.0  # links from `alias`; without one, the entity's popularity
    type: int | None = None
    label: str | None = None  # a name to show where there is no title
    freebase_id: str | None = None
    page: int | None = None  # the key of the document that holds the link
    topic: int = 0  # of that document


EVIDENCE = pa.schema(
    [
        ("source", pa.int32()),
        ("alias", pa.string()),
        ("lang", pa.string()),
        ("title", pa.string()),
        ("id", pa.string()),
        ("weight", pa.float64()),
        ("type", pa.int32()),
        ("label", pa.string()),
        ("freebase_id", pa.string()),
        ("page", pa.int64()),
        ("topic", pa.int32()),
    ]
)


class Link(NamedTuple):
    """`start` and `end` are code points of the document's text."""

    start: int
    end: int
    title: str | None
    id: str | None = None
    type: int | None = None


LINK = pa.struct(
    [
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("title", pa.string()),
        ("id", pa.string()),
        ("type", pa.int32()),
    ]
)


class Page(NamedTuple):
    """A linked document. A dump's page also says what it is, in `source` and `target`."""

    key: int
    lang: str
    text: str
    links: list[Link]
    title: str | None = None
    source: int = FACT
    target: str | None = None


PAGE = pa.schema(
    [
        ("key", pa.int64()),
        ("lang", pa.string()),
        ("text", pa.string()),
        ("links", pa.list_(LINK)),
        ("title", pa.string()),
        ("source", pa.int32()),
        ("target", pa.string()),
    ]
)


def to_batch(rows: Iterable[tuple], schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_struct_array(pa.array(list(rows), pa.struct(list(schema))))


def cut_short(path: str, sign: str) -> str:
    return f"{path} is cut short: {sign}. Download it again."
