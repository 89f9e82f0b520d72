"""Entities and candidates as Arrow columns."""

import numpy as np
import pyarrow as pa

from ner_core.compiled import hot_kernel, inline
from ner_core.linking.knowledge_base import STATED, TITLE_ID_PREFIX_BYTES, Tables
from ner_core.schema import CANDIDATE
from ner_core.text.buffers import gather_strings, number_array
from ner_core.text.hashing import MISSING

ID, NAME, FREEBASE_ID = range(3)
NAMED_CANDIDATE = pa.struct([*CANDIDATE, pa.field("name", pa.string())])


def entity_strings(tables: Tables, entities: np.ndarray, field: int) -> pa.Array:
    """One string of each entity; null where that is MISSING or has none."""
    starts, offsets = np.empty(len(entities), np.int64), np.zeros(len(entities) + 1, np.int64)
    _locate(tables.entities, entities, field, starts, offsets)
    strings = gather_strings(tables.text, starts, starts + np.diff(offsets), pa.large_string()).cast(
        pa.string()
    )
    return with_nulls(strings, offsets[1:] > offsets[:-1])


def candidate_lists(tables: Tables, names: np.ndarray, limit: int, *, named: bool) -> pa.Array:
    """For each row of `names`, up to `limit` of the candidates that a source states."""
    offsets = np.zeros(len(names) + 1, np.int64)
    _count_candidates(tables, names, limit, offsets)
    entities, probabilities = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.float32)
    _copy_candidates(tables, names, offsets, entities, probabilities)
    fields = [
        entity_strings(tables, entities, ID),
        number_array(probabilities),
        entity_strings(tables, entities, FREEBASE_ID),
    ]
    if named:
        fields.append(entity_strings(tables, entities, NAME))
    items = pa.StructArray.from_arrays(fields, fields=list(NAMED_CANDIDATE if named else CANDIDATE))
    return pa.ListArray.from_arrays(number_array(offsets).cast(pa.int32()), items)


def with_nulls(array: pa.Array, valid: np.ndarray) -> pa.Array:
    bitmap = pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(array.type, len(array), [bitmap, *array.buffers()[1:]])


@hot_kernel
def _locate(
    table: np.ndarray, entities: np.ndarray, field: int, starts: np.ndarray, offsets: np.ndarray
) -> None:
    for i in range(len(entities)):
        starts[i], stop = (0, 0) if entities[i] == MISSING else _bounds(table, entities[i], field)
        offsets[i + 1] = offsets[i] + stop - starts[i]


@inline
def _bounds(table: np.ndarray, index: int, field: int) -> tuple[int, int]:
    entity = table[index]
    start, end = np.int64(entity.text), np.int64(table[index + 1].text)
    id_start = start + np.int64(entity.freebase_bytes)
    id_end = id_start + np.int64(entity.id_bytes)
    if field == FREEBASE_ID:
        return start, id_start
    if field == ID:
        return id_start, id_end
    return (id_end if id_end < end else id_start + TITLE_ID_PREFIX_BYTES), end


@hot_kernel
def _count_candidates(tables: Tables, names: np.ndarray, limit: int, offsets: np.ndarray) -> None:
    for i in range(len(names)):
        count = 0
        if names[i] != MISSING:
            first = np.int64(tables.names[names[i]].first)
            most = min(limit, np.int64(tables.names[names[i] + 1].first) - first)
            while count < most and tables.candidates[first + count].sources & STATED:
                count += 1
        offsets[i + 1] = offsets[i] + count


@hot_kernel
def _copy_candidates(
    tables: Tables, names: np.ndarray, offsets: np.ndarray, entities: np.ndarray, probabilities: np.ndarray
) -> None:
    for i in range(len(names)):
        for at in range(offsets[i], offsets[i + 1]):
            candidate = tables.candidates[np.int64(tables.names[names[i]].first) + at - offsets[i]]
            entities[at], probabilities[at] = candidate.entity, candidate.probability
