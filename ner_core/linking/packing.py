"""Lay aggregated candidates, entities and pages out as the tables of a knowledge base."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.errors import DataError
from ner_core.linking.directory import bucket_starts
from ner_core.linking.knowledge_base import (
    CANDIDATE,
    ENTITY,
    MAX_GUESSES,
    NAME,
    STATED,
    TEXT_PADDING,
    TITLE_ID,
    TITLE_ID_PREFIX_BYTES,
    TITLE_ONLY,
    TYPES,
    Tables,
)
from ner_core.linking.titles import describe_titles

VOTE_COLUMNS = tuple(f"votes_{type}" for type in TYPES)
_MAX_TEXT_BYTES = 2**32 - 1


def pack(candidates: pa.Table, entities: pa.Table, pages: pa.Table) -> Tables:
    """The result does not depend on the order of the rows. `entity` is a hash of the id throughout.

    candidates: key, entity, count, sources, spellings, words, folds. One whose entity is
        not in `entities` counts towards its name's total and is left out.
    entities: entity, id, name, freebase_id, popularity, VOTE_COLUMNS
    pages: entity, page, topic
    """
    entities = entities.sort_by([("popularity", "descending"), ("entity", "ascending")])
    hashes = entities["entity"].combine_chunks()
    owners = _positions(pages["entity"], hashes)
    page, topic = (pages[column].to_numpy()[owners >= 0] for column in ("page", "topic"))
    owners = owners[owners >= 0]
    entity_rows, text = _pack_entities(entities, owners, topic)
    names, candidate_rows = _pack_names(candidates, _positions(candidates["entity"], hashes), entity_rows)
    page_hashes = page[np.lexsort((page, owners))].astype(np.uint16)
    return Tables(bucket_starts(names["key"][:-1]), names, candidate_rows, entity_rows, page_hashes, text)


def _positions(column: pa.ChunkedArray, hashes: pa.Array) -> np.ndarray:
    return pc.index_in(column, hashes).fill_null(-1).to_numpy()


def _pack_entities(
    entities: pa.Table, page_owners: np.ndarray, page_topics: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    freebase_id, id, name = (
        entities[column].cast(pa.large_string()).fill_null("") for column in ("freebase_id", "id", "name")
    )
    nothing = pa.scalar("", pa.large_string())
    id_ending = pc.binary_slice(id.cast(pa.large_binary()), TITLE_ID_PREFIX_BYTES, _MAX_TEXT_BYTES)
    own_name = pc.if_else(pc.equal(id_ending, name.cast(pa.large_binary())), nothing, name)
    _, offsets, text = (
        pc.binary_join_element_wise(freebase_id, id, own_name, nothing).combine_chunks().buffers()
    )
    starts = np.frombuffer(offsets, np.int64, len(entities) + 1)
    if starts[-1] > _MAX_TEXT_BYTES:
        raise DataError("The entities' ids and names take more than 4 GB. Leave some out with --min-count.")
    closed = np.zeros(len(starts), ENTITY)
    closed["text"] = starts
    rows = closed[:-1]
    rows["freebase_bytes"] = pc.binary_length(freebase_id).to_numpy()
    rows["id_bytes"] = pc.binary_length(id).to_numpy()
    rows["popularity"] = entities["popularity"].to_numpy()
    votes = np.stack([entities[column].to_numpy().astype(np.float32) for column in VOTE_COLUMNS], axis=1)
    rows["types"] = np.ceil(255 * (votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)))
    rows["marks"][pc.match_substring_regex(id, TITLE_ID).to_numpy()] = TITLE_ONLY
    page_counts = np.bincount(page_owners, minlength=len(rows))
    closed["pages"][1:] = np.cumsum(page_counts)
    for topic in np.unique(page_topics):
        rows["topic"][
            2 * np.bincount(page_owners[page_topics == topic], minlength=len(rows)) > page_counts
        ] = topic
    describe_titles(name, rows)
    return closed, np.pad(np.frombuffer(text, np.uint8, starts[-1]), (0, TEXT_PADDING))


def _pack_names(table: pa.Table, entity: np.ndarray, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    key = table["key"].to_numpy().view(np.uint64)
    count, sources = table["count"].to_numpy().astype(np.float32), table["sources"].to_numpy()
    guessed = sources & STATED == 0
    order = _likeliest_first(key, guessed, count, entity)
    key, count, guessed, entity = key[order], count[order], guessed[order], entity[order]
    name = np.cumsum(np.append(False, key[1:] != key[:-1]), dtype=np.int32)

    # Where nothing was counted for a name, its entities share it by their popularity.
    totals = np.bincount(name, count)
    weight = np.where(
        (totals == 0)[name] & ~guessed & (entity >= 0), entities["popularity"][entity] + 1, count
    )
    probability = (weight / np.maximum(np.bincount(name, weight), 1e-30)[name]).astype(np.float32)

    guesses = guessed & (entity >= 0)
    guess_rank = np.cumsum(guesses, dtype=np.int32)
    guess_rank -= (guess_rank - guesses)[_run_starts(name)][name]
    kept = (entity >= 0) & (guess_rank <= MAX_GUESSES)
    order, name = order[kept], name[kept]
    candidates = np.zeros(len(order), CANDIDATE)
    candidates["entity"], candidates["probability"] = entity[kept], probability[kept]
    candidates["sources"], candidates["spellings"] = sources[order], table["spellings"].to_numpy()[order]

    first = _run_starts(name)
    closed = np.zeros(len(first) + 1, NAME)
    closed["first"] = np.append(first, len(candidates))
    names = closed[:-1]
    names["key"], names["count"] = key[kept][first], totals[name[first]]
    names["words"] = table["words"].to_numpy()[order[first]]
    names["folds"] = np.bitwise_or.reduceat(table["folds"].to_numpy()[order] * ~guessed[kept], first)
    return closed, candidates


def _likeliest_first(
    key: np.ndarray, guessed: np.ndarray, count: np.ndarray, entity: np.ndarray
) -> np.ndarray:
    # Most names have one candidate, and sorting by one column is several times quicker than by four.
    order = np.argsort(key)
    sorted_keys = key[order]
    same = sorted_keys[1:] == sorted_keys[:-1]
    shared = np.append(same, False) | np.append(False, same)
    rows = order[shared]
    order[shared] = rows[np.lexsort((entity[rows], -count[rows], guessed[rows], key[rows]))]
    return order


def _run_starts(values: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(values, prepend=-1))
