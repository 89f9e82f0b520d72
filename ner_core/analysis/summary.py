"""What a run found, counted batch by batch in bounded memory, for the report and `_run.json`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.schema import BAD_STATUSES

SCORE_BINS = 20
EXAMPLES_PER_STATUS = 3
EXAMPLE_CHARS = 300
# Rarer names are dropped, so a count may fall short by what a name had gathered while it was rare.
NAMES_WHILE_COUNTING = 100_000
NAMES_IN_SUMMARY = 5_000
NAMES_IN_JSON = 100
TYPE_SEPARATOR = "\t"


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


class Tally:
    """Counts batches of the output table as they pass, with no Python for each row or name."""

    def __init__(self) -> None:
        self._totals = Summary()
        self._names: list[pa.StructArray] = []  # pieces of (values, counts); a name may repeat

    def add(self, batch: pa.RecordBatch) -> None:
        entities = pc.list_flatten(batch["entities"])
        self._totals += _totals(batch, entities)
        keys = pc.binary_join_element_wise(
            entities.field("type").cast(pa.string()),
            entities.field("entity_name").cast(pa.string()),
            TYPE_SEPARATOR,
        )
        self._names.append(pc.value_counts(keys))
        if sum(map(len, self._names)) > 4 * NAMES_WHILE_COUNTING:
            self._names = [_merge_names(self._names, NAMES_WHILE_COUNTING)]

    def summary(self) -> Summary:
        if not self._names:
            return self._totals
        top = []
        for key, count in _as_dict(_merge_names(self._names, NAMES_IN_SUMMARY)).items():
            entity_type, _, name = key.partition(TYPE_SEPARATOR)
            top.append(NameCount(name, entity_type, count))
        return replace(self._totals, top=_commonest(top))


def _totals(batch: pa.RecordBatch, entities: pa.StructArray) -> Summary:
    scores = entities.field("score").drop_null().to_numpy()
    bins = np.minimum((scores * SCORE_BINS).astype(np.intp), SCORE_BINS - 1)
    statuses = _as_dict(pc.value_counts(batch["status"]))
    return Summary(
        documents=batch.num_rows,
        tokens=pc.sum(batch["n_tokens"]).as_py() or 0,
        mentions=len(entities),
        linked=len(entities) - entities.field("entity_id").null_count,
        statuses=statuses,
        languages=_as_dict(pc.value_counts(batch["lang"])),
        types=_as_dict(pc.value_counts(entities.field("type"))),
        versions=_as_dict(pc.value_counts(batch["version"])),
        scores=tuple(np.bincount(bins, minlength=SCORE_BINS).tolist()),
        bad_rows=tuple(row for status in statuses if status != "ok" for row in _examples(batch, status)),
    )


def _examples(batch: pa.RecordBatch, status: str) -> list[BadRow]:
    rows = batch.select(["doc_id", "error"]).filter(pc.equal(batch["status"], status))
    return [
        BadRow(status, row["doc_id"][:EXAMPLE_CHARS], (row["error"] or "")[:EXAMPLE_CHARS])
        for row in rows.slice(0, EXAMPLES_PER_STATUS).to_pylist()
    ]


def _merge_names(pieces: list[pa.StructArray], limit: int) -> pa.StructArray:
    """Add up the counts of equal names and keep the `limit` commonest."""
    counted = pa.concat_arrays(pieces)
    names = pc.dictionary_encode(counted.field("values"))
    counts = np.bincount(names.indices.to_numpy(), counted.field("counts").to_numpy())
    kept = np.argsort(-counts, kind="stable")[:limit]
    return pa.StructArray.from_arrays(
        [names.dictionary.take(kept), counts[kept].astype(np.int64)], ["values", "counts"]
    )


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
