"""The output table as a flat pandas table of mentions, without a JVM."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from ner_core.analysis.selection import DEFAULT_COLUMNS, Names, Night, Selection
from ner_core.errors import UsageError
from ner_core.schema import result_schema

if TYPE_CHECKING:
    import pandas as pd

NIGHTS = ds.partitioning(pa.schema([("date", pa.date32())]), flavor="hive")


def read_mentions(
    path: str | os.PathLike[str],
    *,
    since: Night | None = None,
    until: Night | None = None,
    types: Names | None = None,
    min_score: float = 0.0,
    columns: Names = DEFAULT_COLUMNS,
    keep: Names = (),
) -> "pd.DataFrame":
    """One row for each mention under `path`, the `--output` of `tag_corpus` or `type_mentions`.

    `since` and `until` are both included, and other nights are never opened. `keep` names columns
    stored by `--keep`; the document's `text` arrives as `doc_text`. `doc_key` tells documents apart
    even where their ids repeat.
    """
    selection = Selection.of(since, until, types, min_score, columns, keep)
    path = os.path.expanduser(path)
    files = _list_files(path)
    chosen = [file for file in files if _is_wanted(_night_of(file), selection)]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        stored = [name for names in pool.map(_stored_columns, chosen or files[-1:]) for name in names]
        names = selection.flat_columns(path, dict.fromkeys(stored))
        parts = list(pool.map(lambda file: _read_file(file, selection), chosen))
    return _to_pandas(parts or [_no_documents(selection)], selection)[names]


def _list_files(path: str) -> list[ds.ParquetFileFragment]:
    try:
        # With a schema given, pyarrow opens no file to guess one.
        files = list(ds.dataset(path, NIGHTS.schema, "parquet", partitioning=NIGHTS).get_fragments())
    except FileNotFoundError:
        raise UsageError(f"{path} does not exist. Give the --output folder of tag_corpus.") from None
    if not files:
        raise UsageError(f"{path} holds no data. Give the --output folder of tag_corpus.")
    return files


def _night_of(file: ds.ParquetFileFragment) -> date | None:
    return ds.get_partition_keys(file.partition_expression).get("date")


def _is_wanted(night: date | None, selection: Selection) -> bool:
    return night is None or (selection.since or date.min) <= night <= (selection.until or date.max)


def _stored_columns(file: ds.ParquetFileFragment) -> list[str]:
    try:
        return file.physical_schema.names + (["date"] if _night_of(file) else [])
    except pa.ArrowInvalid:
        raise UsageError(f"{file.path} is not Parquet. Give the --output folder of tag_corpus.") from None


def _read_file(file: ds.ParquetFileFragment, selection: Selection) -> tuple[pa.Table, pa.Table]:
    """The chosen mentions, each with the `row` of its document, and the documents."""
    # Naming Parquet's leaves is the only way to skip fields inside a list of structs.
    leaves = [f"entities.list.element.{field}" for field in selection.fields]
    plain = [name for name in (*selection.columns, *selection.keep) if name in file.physical_schema.names]
    plain = [name for name in dict.fromkeys(plain) if name in selection.keep or name not in selection.fields]
    with file.open() as stream:
        table = pq.ParquetFile(stream, metadata=file.metadata).read(plain + leaves)
    mentions = pa.Table.from_struct_array(pc.list_flatten(table["entities"]))
    lengths = pc.list_value_length(table["entities"]).fill_null(0).to_numpy()
    mentions = _filter(mentions.append_column("row", [np.repeat(np.arange(len(table)), lengths)]), selection)

    first_key = int.from_bytes(blake2b(file.path.encode(), digest_size=7).digest())
    documents = table.append_column("doc_key", [first_key + np.arange(len(table))]).drop_columns("entities")
    documents = documents.append_column(
        "date", pa.repeat(pa.scalar(_night_of(file), pa.date32()), len(table))
    )
    return mentions, documents


def _filter(mentions: pa.Table, selection: Selection) -> pa.Table:
    if selection.min_score:
        mentions = mentions.filter(pc.field("score") >= pa.scalar(selection.min_score, pa.float32()))
    if selection.types is not None:
        types = pa.array(selection.types, pa.string())
        mentions = mentions.filter(pc.is_in(pc.utf8_upper(mentions["type"]), types))
    return mentions


def _no_documents(selection: Selection) -> tuple[pa.Table, pa.Table]:
    schema = result_schema()
    mentions = pa.schema([*schema.field("entities").type.value_type, ("row", pa.int64())])
    extra = [("date", pa.date32()), ("doc_id", pa.string()), ("doc_key", pa.int64())]
    kept = [(name, pa.null()) for name in selection.keep if name not in schema.names]
    return mentions.empty_table(), pa.schema([*schema, *extra, *kept]).empty_table()


def _to_pandas(parts: list[tuple[pa.Table, pa.Table]], selection: Selection) -> "pd.DataFrame":
    mentions = pa.concat_tables([part[0] for part in parts], promote_options="permissive")
    documents = pa.concat_tables([part[1] for part in parts], promote_options="permissive")
    first_rows = np.cumsum([0, *(len(part[1]) for part in parts[:-1])])
    rows = mentions["row"].to_numpy() + np.repeat(first_rows, [len(part[0]) for part in parts])
    # Repeated in pandas, not in Arrow, so that a document's mentions share one copy of its text.
    flat = documents.to_pandas(date_as_object=False).rename(columns=selection.kept).take(rows)
    return flat.reset_index(drop=True).join(mentions.drop_columns("row").to_pandas())
