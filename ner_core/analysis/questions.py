"""The questions that analysts always ask of a flat table of mentions.

Each is written once, in Narwhals: a pandas table gives a pandas table, and a Spark table a lazy Spark
table. Ties are broken by name, so both give the same rows in the same order.
"""

from typing import TYPE_CHECKING, Any, Literal, TypeVar

import narwhals as nw

from ner_core.analysis.selection import Names, Night, as_list, as_night
from ner_core.errors import DataError, UsageError

if TYPE_CHECKING:
    import pandas as pd

Table = TypeVar("Table")
Frame = nw.LazyFrame[Any]
ENTITY = ["entity_name", "type"]
# A book names thousands of entities, and pairing them all would take the square of that.
PAIRED_ENTITIES = 500


def top_entities(mentions: Table, n: int = 20) -> Table:
    """The most mentioned entities: `entity_name, type, mentions, documents`."""
    counts = _count(_frame(mentions, *ENTITY, "doc_key"), ENTITY)
    return _first(counts, n, "mentions", ENTITY)


def trend(mentions: Table, names: Names) -> Table:
    """Night by night, zeros included: `date, entity_name, mentions, documents`."""
    frame = _frame(mentions, "date", "entity_name", "doc_key")
    named = frame.filter(nw.col("entity_name").is_in(as_list(names)))
    keys = ["date", "entity_name"]
    grid = frame.select("date").unique().join(named.select("entity_name").unique(), how="cross")
    counts = grid.join(_count(named, keys), on=keys, how="left")
    return _native(
        counts.with_columns(nw.col("mentions", "documents").fill_null(0).cast(nw.Int64)).sort(keys)
    )


def risers(mentions: Table, n: int = 20, *, night: Night | None = None, baseline: int = 7) -> Table:
    """Entities in more documents on `night` (the last) than the `baseline` nights before it foretold.

    Gives `entity_name, type, documents, expected, rise`. `expected` allows for the size of each night,
    and `rise` is the excess in standard deviations of a Poisson count; 3 or more is worth a look.
    """
    frame = _frame(mentions, "date", *ENTITY, "doc_key")
    sizes = dict(_count(frame, ["date"]).select("date", "documents").collect().iter_rows())
    nights = sorted(day for day in sizes if night is None or as_night(day) <= as_night(night))
    if night is not None and as_night(night) not in map(as_night, nights):
        raise UsageError(f"The table has no mentions on {night}.")
    if len(nights) < 2 or baseline < 1:
        raise UsageError("Risers need a night and at least one before it. Read more nights.")
    *before, last = nights[-baseline - 1 :]
    now = _count(frame.filter(nw.col("date") == last), ENTITY)
    earlier = _count(frame.filter(nw.col("date").is_between(before[0], before[-1])), ENTITY)
    scale = sizes[last] / sum(sizes[day] for day in before)
    compared = (
        now.join(earlier.select(*ENTITY, expected=nw.col("documents") * scale), on=ENTITY, how="left")
        .select(*ENTITY, "documents", nw.col("expected").fill_null(0.0))
        .with_columns(rise=(nw.col("documents") - nw.col("expected")) / (nw.col("expected") + 1) ** 0.5)
    )
    return _first(compared.filter(nw.col("rise") > 0), n, "rise", ENTITY)


def together(
    mentions: Table,
    name: str | None = None,
    n: int = 20,
    *,
    within: Literal["document", "sentence"] = "document",
) -> Table:
    """Who appears with whom, and in how many documents: `entity_name, other, documents`.

    With `name`, that entity's companions. Without, pairs among the 500 entities in most documents.
    """
    if within not in ("document", "sentence"):
        raise UsageError(f'within is "{within}". Choose "document" or "sentence".')
    place = ["doc_key", "sentence"] if within == "sentence" else ["doc_key"]
    seen = _frame(mentions, *place, "entity_name").unique()
    if name is None:
        common = _ranked(_count(seen, ["entity_name"]), "documents", ["entity_name"]).head(PAIRED_ENTITIES)
        seen = left = seen.join(common, on="entity_name", how="semi")
        distinct = nw.col("entity_name") < nw.col("other")
    else:
        left = seen.filter(nw.col("entity_name") == name)
        distinct = nw.col("entity_name") != nw.col("other")
    pairs = left.join(seen.rename({"entity_name": "other"}), on=place, how="inner").filter(distinct)
    keys = ["entity_name", "other"]
    return _first(_count(pairs, keys).drop("mentions"), n, "documents", keys)


def in_context(
    mentions: Any,
    name: str,
    n: int = 20,
    *,
    width: int = 60,
    source: Any = None,
    id_col: str = "id",
    text_col: str | None = None,
) -> "pd.DataFrame":
    """An entity's latest `n` mentions as `date, doc_id, before, text, after`, always in pandas.

    The text is the table's `doc_text` (read with `keep="text"`), or else the `text` of `source`: the
    job's input as a table of the same kind, joined on `id_col`. `text_col` names another column.
    """
    frame = _frame(mentions, "entity_name", "doc_id", "start", "end", "text", others=True)
    keys = [key for key in ("date", "doc_id") if key in frame.collect_schema()]
    hits = frame.filter(nw.col("entity_name") == name)
    hits = hits.sort(*keys, "start", descending=[key == "date" for key in (*keys, "start")]).head(n)
    if source is None:
        text_col = text_col or "doc_text"
        if text_col not in frame.collect_schema():
            raise UsageError(
                f'The mentions have no column "{text_col}". Read them with keep="text" if tag_corpus ran '
                "with --keep text, or pass the input as source=."
            )
        found = hits.collect(backend="pandas").to_native()
        texts = list(found[text_col])
    else:
        found = hits.collect(backend="pandas").to_native()
        texts = _texts_from_source(found, source, id_col, text_col or "text")
    spans = list(zip(texts, found["start"], found["end"], strict=True))
    return (
        found[keys]
        .reset_index(drop=True)
        .assign(
            before=[_one_line((text or "")[max(start - width, 0) : start]) for text, start, _ in spans],
            text=list(found["text"]),
            after=[_one_line((text or "")[end : end + width]) for text, _, end in spans],
        )
    )


def _texts_from_source(found: "pd.DataFrame", source: Any, id_col: str, text_col: str) -> list[str]:
    frame = nw.from_native(source).lazy()
    for column, option in ((id_col, "id_col"), (text_col, "text_col")):
        if column not in (present := frame.collect_schema().names()):
            raise UsageError(f'source has no column "{column}" (found: {", ".join(present)}). Set {option}=.')
    frame = frame.select(doc_id=nw.col(id_col).cast(nw.String), text=nw.col(text_col)).drop_nulls()
    rows = frame.filter(nw.col("doc_id").is_in(list(found["doc_id"]))).collect().rows()
    texts = []
    for mention in found.itertuples():
        # Ids may repeat, so the offsets settle which document it was.
        fitting = (
            t for i, t in rows if i == mention.doc_id and t[mention.start : mention.end] == mention.text
        )
        if (text := next(fitting, None)) is None:
            raise DataError(
                f'source has no document "{mention.doc_id}" with "{mention.text}" at offset {mention.start}. '
                "Pass the input of the same nights as the mentions, unchanged."
            )
        texts.append(text)
    return texts


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _frame(mentions: Any, *columns: str, others: bool = False) -> Frame:
    frame = nw.from_native(mentions).lazy()
    if missing := [column for column in columns if column not in frame.collect_schema()]:
        fix = "Run tag_corpus with --date." if missing == ["date"] else "Add it to columns= in read_mentions."
        raise UsageError(f'This question needs the column "{missing[0]}". {fix}')
    return frame if others else frame.select(*columns)


def _count(frame: Frame, keys: list[str]) -> Frame:
    return frame.group_by(keys).agg(mentions=nw.len(), documents=nw.col("doc_key").n_unique())


def _ranked(frame: Frame, measure: str, ties: list[str]) -> Frame:
    return frame.sort(measure, *ties, descending=[True] + [False] * len(ties))


def _first(frame: Frame, n: int, measure: str, ties: list[str]) -> Any:
    return _native(_ranked(frame, measure, ties).head(n))


def _native(frame: Frame) -> Any:
    return nw.maybe_reset_index(frame).to_native()
