"""Entities and candidates as Arrow columns."""

from typing import Any

import numpy as np
import pyarrow as pa
from numba import types
from numba.core import cgutils

from ner_core.compiled import inline, kernel
from ner_core.errors import UsageError
from ner_core.linking.knowledge_base import STATED, TEXT_PADDING, TITLE_ID_PREFIX_BYTES, Tables
from ner_core.memory import intrinsic
from ner_core.schema import CANDIDATE
from ner_core.text.buffers import number_array
from ner_core.text.hashing import MISSING

ID, NAME, FREEBASE_ID = range(3)
NAMED_CANDIDATE = pa.struct([*CANDIDATE, pa.field("name", pa.string())])
_MAX_OFFSET = 2**31 - 1
_TOO_MANY = "The candidates of one batch of text take over 2 GB. Lower --max-candidates."


def entity_strings(tables: Tables, entities: np.ndarray, field: int) -> pa.Array:
    """One string of each entity; null where that is MISSING or has none."""
    data, offsets, valid = _strings(tables.entities, tables.text, entities, field)
    return pa.Array.from_buffers(pa.string(), len(entities), [*map(pa.py_buffer, (valid, offsets, data))])


def candidate_lists(tables: Tables, names: np.ndarray, limit: int, *, named: bool) -> pa.Array:
    """For each row of `names`, up to `limit` of the candidates that a source states."""
    offsets, entities, probabilities = _candidates(tables.names, tables.candidates, names, limit)
    ids, freebase_ids = (entity_strings(tables, entities, field) for field in (ID, FREEBASE_ID))
    fields = [ids, number_array(probabilities), freebase_ids]
    if named:
        fields.append(entity_strings(tables, entities, NAME))
    items = pa.StructArray.from_arrays(fields, fields=list(NAMED_CANDIDATE if named else CANDIDATE))
    return pa.ListArray.from_arrays(number_array(offsets), items)


@kernel
def _strings(
    table: np.ndarray, text: np.ndarray, entities: np.ndarray, field: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Arrow's three buffers: data, offsets and validity."""
    starts, offsets = np.empty(len(entities), np.uint32), np.empty(len(entities) + 1, np.int32)
    valid = np.empty(len(entities) // 8 + 1, np.uint8)
    size = bits = offsets[0] = 0
    for i in range(np.uint64(len(entities))):
        start, stop = _bounds(table, max(entities[i], 0), field)
        length = (stop - start) * (entities[i] != MISSING)
        size += length
        bits = bits * (i % 8 != 0) | (length > 0) << np.int64(i % 8)
        starts[i], offsets[i + np.uint64(1)], valid[i // np.uint64(8)] = start, size, bits
    if size > _MAX_OFFSET:
        raise UsageError(_TOO_MANY)
    data = np.empty(size + TEXT_PADDING, np.uint8)
    for i in range(np.uint64(len(entities))):
        # Whole pieces overshoot the string, and the next one overwrites that. Most strings are one piece.
        source, target = np.int64(starts[i]), np.int64(offsets[i])
        _copy_piece(text, source, data, target)
        for done in range(TEXT_PADDING, offsets[i + np.uint64(1)] - target, TEXT_PADDING):
            _copy_piece(text, source + done, data, target + done)
    return data[:size], offsets, valid


@intrinsic
def _copy_piece(_context: Any, text: Any, source: Any, data: Any, target: Any) -> Any:
    """data[target : target + TEXT_PADDING] = text[source : ...], as one move. Numba has no memcpy."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source, target = (
            builder.gep(
                context.make_array(signature.args[at])(context, builder, values[at]).data, [values[at + 1]]
            )
            for at in (0, 2)
        )
        cgutils.raw_memcpy(builder, target, source, context.get_constant(types.intp, TEXT_PADDING), 1)

    return types.void(text, source, data, target), emit


@inline
def _bounds(table: np.ndarray, index: int, field: int) -> tuple[np.int64, np.int64]:
    entity = table[np.uint64(index)]
    start = np.int64(entity.text)
    id_start = start + np.int64(entity.freebase_bytes)
    id_end = id_start + np.int64(entity.id_bytes)
    if field == FREEBASE_ID:
        return start, id_start
    if field == ID:
        return id_start, id_end
    end = np.int64(table[np.uint64(index + 1)].text)
    return (id_end if id_end < end else id_start + TITLE_ID_PREFIX_BYTES), end


@kernel
def _candidates(
    table: np.ndarray, candidates: np.ndarray, names: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offsets of the lists, and each item's entity and probability."""
    offsets, room = np.empty(len(names) + 1, np.int32), 0
    for name in names:
        room += _listed(table, name, limit)
    if room > _MAX_OFFSET:
        raise UsageError(_TOO_MANY)
    entities, probabilities = np.empty(room, np.int64), np.empty(room, np.float32)
    size = offsets[0] = 0
    for i in range(len(names)):
        first = table[max(names[i], 0)].first
        for at in range(first, first + _listed(table, names[i], limit)):
            candidate = candidates[np.uint64(at)]
            entities[np.uint64(size)], probabilities[np.uint64(size)] = (
                candidate.entity,
                candidate.probability,
            )
            size += candidate.sources & STATED != 0
        offsets[i + 1] = size
    return offsets, entities[:size], probabilities[:size]


@inline
def _listed(table: np.ndarray, name: int, limit: int) -> int:
    row = np.uint64(max(name, 0))
    count: Any = np.int64(table[row + np.uint64(1)].first) - np.int64(table[row].first)
    return min(limit, count) * (name != MISSING)
