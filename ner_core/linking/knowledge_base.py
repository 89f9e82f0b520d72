"""The knowledge-base file: names sorted by key, each with a run of candidates that point at entities."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ner_core.store import BUNDLED, Format, read_arrays, write_arrays

FORMAT = Format("knowledge base", 2)
RANKER_FORMAT = Format("ranker", 1)
DEFAULT_RANKER = BUNDLED / "default.ranker"  # for a knowledge base that has none of its own

TYPES = ("PER", "ORG", "LOC", "MISC")
PER, ORG, LOC, MISC = range(4)
OTHER = 4  # of a mention: a type that only its model knows
TYPE_OF = {name: at for at, name in enumerate(TYPES)} | {
    "PERSON": PER, "ORGANISATION": ORG, "ORGANIZATION": ORG, "LOCATION": LOC, "GPE": LOC,
}  # fmt: skip

# Why a name is listed for an entity: the low bits of `sources`.
ANCHOR = 1 << 0  # the text of a link
TABLE = 1 << 1  # a row of an alias table
TITLE = 1 << 2  # the entity's title or label
SYNONYM = 1 << 3  # a redirect, a Wikidata alias, a title without its qualifier
TRANSLATION = 1 << 4  # a place's Russian name
SURNAME = 1 << 5
PART = 1 << 6  # a part of the title, such as a club's town
ACRONYM = 1 << 7
ADJECTIVE = 1 << 8  # made from a place's name
SOUND = 1 << 9  # the key is that of the name's sound, which its Russian spelling shares
STATED = ANCHOR | TABLE | TITLE | SYNONYM | TRANSLATION  # the others are guesses
# Keys ignore letter case, so the high bits say in which the name was seen.
IN_LOWER_CASE, IN_MIXED_CASE, IN_CAPITALS = 1 << 13, 1 << 14, 1 << 15

# What a title says of its entity: the bits of `marks`.
QUALIFIED = 1  # it needs brackets or a comma, so the plain name means something else first
NATIONAL_TEAM = 2
DATED = 4  # it holds a number, as a season or one year's event does
TITLE_ONLY = 8  # its id is made from it

FOLDS = 8
EVERY_FOLD = (1 << FOLDS) - 1
TITLE_WORDS = 4
MAX_GUESSES = 10  # for one name
MAX_PAGES = 16  # for one entity
MAX_ID_CHARS = 1000
TEXT_PADDING = 16  # bytes after the last string, so that strings can be copied this many at a time

NAME = np.dtype(
    [
        ("key", "<u8"),
        ("first", "<u4"),  # its candidates run from here to the next name's
        ("count", "<f4"),  # links with this text
        ("seen", "u1"),  # documents that have it with a capital; scaled down with `linked` to fit
        ("linked", "u1"),  # those that link it
        ("folds", "u1"),  # a bit for each fold of documents that vouches for it
        ("words", "u1"),
    ]
)
CANDIDATE = np.dtype(
    [
        ("entity", "<u4"),
        ("probability", "<f4"),  # P(entity | name)
        ("sources", "<u2"),
        ("spellings", "<u2"),  # a Bloom filter of the spellings seen, since keys ignore Russian endings
    ]
)
ENTITY = np.dtype(
    [
        ("text", "<u4"),  # its Freebase id, id and name run from here to the next entity's
        ("pages", "<u4"),  # likewise
        ("popularity", "<f4"),
        ("title_words", "<u2", TITLE_WORDS),  # hashes; 0 where there are fewer
        ("id_bytes", "<u2"),
        ("freebase_bytes", "u1"),
        ("marks", "u1"),
        ("topic", "u1"),  # of most documents that link it; see topics.py
        ("types", "u1", len(TYPES)),  # shares of 255, all 0 where unknown
    ]
)
# An entity with no id of its own is "enwiki:Title" or "ruwiki:Title", and its name is not stored again.
TITLE_ID_INFIX = "wiki:"
TITLE_ID = f"^(en|ru){TITLE_ID_INFIX}"
TITLE_ID_PREFIX_BYTES = len("en" + TITLE_ID_INFIX)


class Tables(NamedTuple):
    """`names` and `entities` end with a row that only closes the last run."""

    buckets: np.ndarray  # uint32 (2^b + 1,): the first name whose key's top b bits are at least the index
    names: np.ndarray  # NAME
    candidates: np.ndarray  # CANDIDATE, a name's likeliest first and its guesses last
    entities: np.ndarray  # ENTITY, most popular first, so that the busy ones share cache lines
    pages: np.ndarray  # uint16: hashes of a sample of the documents that link each entity
    text: np.ndarray  # uint8


class KnowledgeBase(NamedTuple):
    tables: Tables
    documents: np.ndarray  # int64, sorted: the `document_key` of each labelled document counted
    ranker: dict[str, np.ndarray]  # empty unless it was built with its own
    manifest: dict[str, Any]


_RECORDS = {"names": NAME, "candidates": CANDIDATE, "entities": ENTITY}
_RANKER = "ranker."


def read_knowledge_base(path: str | Path, *, verify: bool = True) -> KnowledgeBase:
    """Map the file. Without `verify`, which reads it through, the time does not depend on its size."""
    manifest, arrays, _ = read_arrays(path, FORMAT, verify=verify)
    tables = Tables(*(arrays[name].view(_RECORDS.get(name, arrays[name].dtype)) for name in Tables._fields))
    ranker = {name.removeprefix(_RANKER): array for name, array in arrays.items() if name.startswith(_RANKER)}
    return KnowledgeBase(tables, arrays["documents"], ranker, manifest)


def write_knowledge_base(path: str | Path, kb: KnowledgeBase) -> None:
    ranker = {_RANKER + name: array for name, array in kb.ranker.items()}
    write_arrays(path, FORMAT, kb.manifest, {**kb.tables._asdict(), "documents": kb.documents, **ranker})


def document_key(text: str) -> int:
    """Names a text whatever its white space. Its fold is the key modulo FOLDS."""
    squeezed = "".join(text.split()).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(squeezed, digest_size=8).digest()) >> 1
