"""Small knowledge bases without Spark, and texts whose names are marked as [Anna Smith|PER]."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ner_core.corpora import LabelledDocument, Span
from ner_core.linking.directory import find_names
from ner_core.linking.knowledge_base import (
    ANCHOR,
    EVERY_FOLD,
    STATED,
    TYPES,
    KnowledgeBase,
    write_knowledge_base,
)
from ner_core.linking.packing import VOTE_COLUMNS, pack
from ner_core.linking.sources.evidence import to_batch
from ner_core.linking.sources.keying import key_names
from ner_core.linking.sources.variants import IMPLIED, implied_names
from ner_core.text import Tokenizer
from ner_core.text.name_keys import name_keys

_MARKED = re.compile(r"\[([^|\]]+)\|([^|\]]+)(?:\|([^\]]*))?\]")


@dataclass
class Entity:
    id: str
    name: str
    type: str | None = None
    aliases: dict[str, float] = field(default_factory=dict)
    source: int = ANCHOR
    pages: tuple[int, ...] = ()
    freebase_id: str | None = None


def write_kb(path, entities, require_id=()):
    table = pa.Table.from_pylist(
        [
            {
                "entity": at,
                "id": entity.id,
                "name": entity.name,
                "freebase_id": entity.freebase_id,
                "popularity": float(sum(entity.aliases.values())),
                "titles": [entity.name] if entity.source == ANCHOR else [],
                "type": TYPES.index(entity.type) if entity.type else None,
                "folds": EVERY_FOLD,
                "needs_sound": entity.name.isascii(),
                **{column: int(column.endswith(str(entity.type))) for column in VOTE_COLUMNS},
            }
            for at, entity in enumerate(entities)
        ]
    )
    given = [
        (alias, entity.source, at, count, EVERY_FOLD)
        for at, entity in enumerate(entities)
        for alias, count in entity.aliases.items()
    ]
    merged = defaultdict(lambda: {"count": 0, "sources": 0, "spellings": 0})
    for batch in to_batch(given, IMPLIED), implied_names(table.to_batches()[0]):
        for row in key_names(batch).to_pylist():
            old = merged[row["key"], row["entity"]]
            old |= (
                row
                | {"count": old["count"] + row["count"]}
                | {c: old[c] | row[c] for c in ("sources", "spellings")}
            )
    pairs = np.array([(at, page) for at, e in enumerate(entities) for page in e.pages], np.int64).reshape(
        -1, 2
    )
    tables = pack(
        pa.Table.from_pylist(list(merged.values())),
        table,
        pa.table({"entity": pairs[:, 0], "page": pairs[:, 1], "topic": 0 * pairs[:, 1]}),
    )
    tables.names["seen"][:-1] = tables.names["linked"][:-1] = np.minimum(tables.names["count"][:-1], 255)
    write_knowledge_base(
        path, KnowledgeBase(tables, np.zeros(0, np.int64), {}, {"recipe": {"require_id": require_id}})
    )
    return path


def marked(text):
    """The document of a marked text. A third part is the gold id, or the title after a colon."""
    plain, spans = "", []
    pieces = _MARKED.split(text)
    for before, name, type, link in zip(*(pieces[at::4] for at in range(4)), strict=False):
        plain += before + name
        id, _, title = (link or "").partition(":")
        spans.append(Span(len(plain) - len(name), len(plain), type, None, id or None, title or None))
    return LabelledDocument("", plain + pieces[-1], tuple(spans))


def name_row(kb, name):
    return find_names(kb.tables.buckets, kb.tables.names, name_keys(Tokenizer(), pa.array([name])))[0]


def entries(kb, name):
    """id -> probability, of the candidates that a source states for the name."""
    row = name_row(kb, name)
    run = kb.tables.candidates[slice(*kb.tables.names["first"][row : row + 2])] if row >= 0 else []
    return {
        describe(kb, c["entity"])["id"]: round(float(c["probability"]), 4)
        for c in run
        if c["sources"] & STATED
    }


def describe(kb, index):
    row = kb.tables.entities[index]
    text = kb.tables.text[row["text"] : kb.tables.entities[index + 1]["text"]].tobytes()
    freebase_id, rest = text[: row["freebase_bytes"]].decode(), text[row["freebase_bytes"] :]
    id, name = rest[: row["id_bytes"]].decode(), rest[row["id_bytes"] :].decode()
    type = TYPES[row["types"].argmax()] if row["types"].any() else None
    return {"id": id, "name": name or id.partition(":")[2], "freebase_id": freebase_id or None, "type": type}


def entity(kb, id):
    return next((e for at in range(len(kb.tables.entities) - 1) if (e := describe(kb, at))["id"] == id), None)
