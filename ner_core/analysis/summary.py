"""What a run found, counted batch by batch in bounded memory, for the report and `_run.json`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.schema import BAD_STATUSES, OK

SCORE_BINS = 20
EXAMPLES_PER_STATUS = 3
EXAMPLE_CHARS = 300
# Rarer names are dropped, so a count may fall short by what a name had gathered while it was rare.
NAMES_WHILE_COUNTING = 30_000  # of each type, in one task
NAMES_IN_SUMMARY = 2_000
NAMES_IN_JSON = 100


class NameCount(NamedTuple):
    name: str
    type: str
    mentions: int


class BadRow(NamedTuple):
    status: str
    doc_id: str
    error: str


@dataclass(frozen=True)
class Summary:
    """Counts over the rows of a run. `Summary()` is an empty run, and `+` joins two parts."""

    documents: int = 0
    tokens: int = 0
    mentions: int = 0
    linked: int = 0
    statuses: dict[str, int] = field(default_factory=dict)
    languages: dict[str, int] = field(default_factory=dict)
    types: dict[str, int] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)
    scores: tuple[int, ...] = (0,) * SCORE_BINS
    top: tuple[NameCount, ...] = ()
    bad_rows: tuple[BadRow, ...] = ()

    @property
    def bad(self) -> int:
        """The number of rows that could not be read or were too long."""
        return sum(count for status, count in self.statuses.items() if status in BAD_STATUSES)

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            documents=self.documents + other.documents,
            tokens=self.tokens + other.tokens,
            mentions=self.mentions + other.mentions,
            linked=self.linked + other.linked,
            statuses=_add_counts(self.statuses, other.statuses),
            languages=_add_counts(self.languages, other.languages),
            types=_add_counts(self.types, other.types),
            versions=_add_counts(self.versions, other.versions),
            scores=tuple(a + b for a, b in zip(self.scores, other.scores, strict=True)),
            top=_commonest(self.top + other.top),
            bad_rows=_few_of_each_status(self.bad_rows + other.bad_rows),
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(replace(self, top=(), bad_rows=())) | {
            "top": [name._asdict() for name in self.top[:NAMES_IN_JSON]],
            "bad_rows": [row._asdict() for row in self.bad_rows],
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Summary":
        return replace(
            cls(**saved),
            scores=tuple(saved["scores"]),
            top=tuple(NameCount(**name) for name in saved["top"]),
            bad_rows=tuple(BadRow(**row) for row in saved["bad_rows"]),
        )


class _Names(NamedTuple):
    """Names of one type, and how often each was seen."""

    names: pa.Array
    counts: np.ndarray


class Tally:
    """Counts batches of the output table as they pass, with no Python for each row or name.

    `pa.array`, `pa.scalar` and `to_numpy` import pandas, which would slow every worker's start.
    """

    def __init__(self) -> None:
        self._totals = Summary()
        self._pieces: dict[str, list[_Names]] = defaultdict(list)  # by type; a name may be in several

    def add(self, batch: pa.RecordBatch) -> None:
        entities = batch["entities"].flatten()
        types = {}
        for entity_type, piece in _names_by_type(entities):
            types[entity_type] = int(piece.counts.sum())
            pieces = self._pieces[entity_type]
            pieces.append(piece)
            if sum(len(each.names) for each in pieces) > 4 * NAMES_WHILE_COUNTING:
                pieces[:] = [_merged(pieces, NAMES_WHILE_COUNTING)]
        self._totals += _totals(batch, entities, types)

    def summary(self) -> Summary:
        top: list[NameCount] = []
        for entity_type, pieces in self._pieces.items():
            names, counts = _merged(pieces, NAMES_IN_SUMMARY)
            top += map(NameCount, names.to_pylist(), repeat(entity_type), counts.tolist())
        return replace(self._totals, top=_commonest(top))


def _names_by_type(entities: pa.StructArray) -> Iterator[tuple[str, _Names]]:
    if not len(entities):
        return
    names, types = (entities.field(name).dictionary_encode() for name in ("entity_name", "type"))
    name_of, type_of = np.from_dlpack(names.indices), np.from_dlpack(types.indices)
    for index, entity_type in enumerate(types.dictionary.to_pylist()):
        counts = np.bincount(name_of[type_of == index].astype(np.intp))
        yield entity_type, _taken(_Names(names.dictionary, counts), np.flatnonzero(counts))


def _merged(pieces: list[_Names], limit: int) -> _Names:
    """Add up the counts of equal names and keep the `limit` commonest."""
    names = pa.concat_arrays([piece.names for piece in pieces]).dictionary_encode()
    weights = np.concatenate([piece.counts for piece in pieces])
    counts = np.bincount(np.from_dlpack(names.indices).astype(np.intp), weights).astype(np.int64)
    return _taken(_Names(names.dictionary, counts), np.argsort(-counts, kind="stable")[:limit])


def _taken(piece: _Names, positions: np.ndarray) -> _Names:
    indices = pa.Array.from_buffers(pa.int64(), len(positions), [None, pa.py_buffer(positions)])
    return _Names(piece.names.take(indices), piece.counts[positions])


def _totals(batch: pa.RecordBatch, entities: pa.StructArray, types: dict[str, int]) -> Summary:
    scores = entities.field("score").drop_null()
    bins = (np.from_dlpack(scores) * SCORE_BINS).astype(np.intp) if len(scores) else np.zeros(0, np.intp)
    statuses = pc.value_counts(batch["status"])
    return Summary(
        documents=batch.num_rows,
        tokens=pc.sum(batch["n_tokens"]).as_py() or 0,
        mentions=len(entities),
        linked=len(entities) - entities.field("entity_id").null_count,
        statuses=_as_dict(statuses),
        languages=_as_dict(pc.value_counts(batch["lang"])),
        types=types,
        versions=_as_dict(pc.value_counts(batch["version"])),
        scores=tuple(np.bincount(np.minimum(bins, SCORE_BINS - 1), minlength=SCORE_BINS).tolist()),
        bad_rows=tuple(row for status in statuses.field("values") for row in _examples(batch, status)),
    )


def _examples(batch: pa.RecordBatch, status: pa.Scalar) -> list[BadRow]:
    if status.as_py() == OK:
        return []
    rows = batch.select(["doc_id", "error"]).filter(pc.equal(batch["status"], status))
    return [
        BadRow(status.as_py(), (row["doc_id"] or "")[:EXAMPLE_CHARS], (row["error"] or "")[:EXAMPLE_CHARS])
        for row in rows.slice(0, EXAMPLES_PER_STATUS).to_pylist()
    ]


def _as_dict(counted: pa.StructArray) -> dict[str, int]:
    pairs = zip(counted.field("values").to_pylist(), counted.field("counts").to_pylist(), strict=True)
    return {value: count for value, count in pairs if value is not None}


def _add_counts(first: dict[str, int], second: dict[str, int]) -> dict[str, int]:
    counts = Counter(first) + Counter(second)
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _commonest(names: Iterable[NameCount]) -> tuple[NameCount, ...]:
    counts: Counter[tuple[str, str]] = Counter()
    for name, entity_type, mentions in names:
        counts[name, entity_type] += mentions
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:NAMES_IN_SUMMARY]
    return tuple(NameCount(*key, mentions) for key, mentions in ranked)


def _few_of_each_status(rows: Iterable[BadRow]) -> tuple[BadRow, ...]:
    seen: Counter[str] = Counter()
    kept = []
    for row in sorted(rows):
        seen[row.status] += 1
        if seen[row.status] <= EXAMPLES_PER_STATUS:
            kept.append(row)
    return tuple(kept)
