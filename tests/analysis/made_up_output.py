"""Small output tables built from marked-up sentences, so that every count is known beforehand."""

import re

import pyarrow as pa
import pyarrow.parquet as pq

from ner_core.schema import result_schema

MARK = re.compile(r"\[(.+?)\|(\w+)(?:\|([\d.]+))?\]")
SCHEMA = pa.schema([("doc_id", pa.string()), *result_schema(), ("text", pa.string())])


def row(doc_id, marked="", *, status="ok", error=None, lang="en", version="v1"):
    """`marked` is like "[Ada|PER] left. She saw [Oslo|LOC|0.4]": name, type and score."""
    text, entities, position = "", [], 0
    for mark in MARK.finditer(marked):
        text += marked[position : mark.start()]
        name, position = mark[1], mark.end()
        entities.append(
            {
                "start": len(text),
                "end": len(text) + len(name),
                "text": name,
                "sentence": text.count(". "),
                "type": mark[2],
                "score": float(mark[3] or 0.99),
                "normal": name,
                "entity_id": "Q585" if name == "Oslo" else None,
                "link_score": 0.9 if name == "Oslo" else None,
                "entity_name": name,
                "candidates": [{"id": "Q585", "probability": 0.9}] if name == "Oslo" else [],
            }
        )
        text += name
    text += marked[position:]
    found = {"lang": lang, "n_tokens": len(text.split()), "version": version, "entities": entities}
    return {"doc_id": doc_id, "status": status, "error": error, "text": text, **found}


def batch(rows):
    return pa.RecordBatch.from_pylist(rows, SCHEMA)


def write(folder, rows, name="part-0.parquet"):
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_batches([batch(rows)]), folder / name)
    (folder / "_report.html").write_text("not data")
