"""Labelled JSON Lines and Parquet: `{"id", "text", "entities": [{"start", "end", "type"}]}`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from ner_core.corpora.document import UNTYPED, LabelledDocument, Span, in_text_order, plain_title, trimmed
from ner_core.corpora.files import File
from ner_core.errors import DataError
from ner_core.tables import find_column, require_column

Record = Mapping[str, Any]

# Each field with the other names that it goes by: tag_corpus writes doc_id, annotation tools label.
DOCUMENT_FIELDS = (("id", "doc_id"), ("text",), ("entities", "spans", "label", "labels"))
SPAN_FIELDS = (
    ("start", "start_offset"),
    ("end", "end_offset"),
    ("type", "label"),
    ("text",),
    ("normal",),
    ("entity_id",),
    ("entity_name",),
    ("score",),
)
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet")
CHECKED_DOCUMENTS = 200
MAX_CUT_SHARE = 0.4  # even Wikipedia's links, which may leave out a word's ending, stay far below
MAX_CUT_SHARE_OF_ONE = 0.8  # of a single document's names
FEW_CUTS, FEW_CUTS_IN_ONE = 2, 5  # so few prove nothing: "Russians and Germans" may leave out each s
_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can hold half an emoji, and UTF-8 cannot
_INSIDE_WORD = re.compile(r"(?<=[A-Za-zА-яЁё])[a-zа-яё]")
PARQUET_BATCH_ROWS = 512


def read_records(file: File) -> Iterator[LabelledDocument]:
    return documents_from_records(numbered_records(file), file.name, str(file.path))


def documents_from_records(
    records: Iterable[tuple[int, str, Any]], source: str, id_prefix: str
) -> Iterator[LabelledDocument]:
    """From what `numbered_records` gives. Rows that `tag_corpus` did not tag are left out."""
    documents = (
        document_from_record(record, where=where, default_id=f"{id_prefix}-{number}")
        for number, where, record in records
        if not _was_not_tagged(record)
    )
    first = list(islice(documents, CHECKED_DOCUMENTS))
    _check_alignment(first, source, MAX_CUT_SHARE, FEW_CUTS)
    for document in chain(first, documents):
        _check_alignment([document], source, MAX_CUT_SHARE_OF_ONE, FEW_CUTS_IN_ONE)
        yield document


def _check_alignment(documents: list[LabelledDocument], source: str, max_share: float, few: int) -> None:
    """Offsets in bytes, or made before the text was changed, give themselves away by cutting words."""
    names = [(document, span) for document in documents for span in document.entities]
    cut = [
        (document, span)
        for document, span in names
        if _INSIDE_WORD.match(document.text, span.start) or _INSIDE_WORD.match(document.text, span.end)
    ]
    if len(cut) > max(few, max_share * len(names)):
        document, span = cut[0]
        raise DataError(
            f"{source}: {len(cut)} of {len(names)} entities start or end inside a word, such as "
            f'{_shown(document.text[span.start : span.end])} in "{document.id}". Offsets count code points '
            "of the untouched text from 0, and the end is not included."
        )


def numbered_records(file: File) -> Iterator[tuple[int, str, Any]]:
    """(number, its place as messages give it, record) for each record of the file."""
    unit, records = ("row", _parquet_rows(file)) if file.suffix == ".parquet" else ("line", _json_lines(file))
    for number, record in records:
        yield number, f"{file.name}, {unit} {number}", record


def document_from_record(
    record: Record, *, where: str = "A labelled row", default_id: str = ""
) -> LabelledDocument:
    """Check and convert one parsed JSON line or Parquet row. Errors start with `where`."""
    doc_id, text, entities = record_fields(record, where)
    if not isinstance(text, str):
        fix = "Labelled data needs it; tag_corpus stores it with --keep text."
        require_column(list(record), "text", source=where, fix=fix)
        if text is not None or entities:
            raise DataError(f'{where}: "text" is {_shown(text)}, not a string.')
        text = ""
    spans = spans_from_entities(entities, text, where)
    return LabelledDocument(default_id if doc_id is None else doc_id, text, spans)


def record_fields(record: Record, where: str) -> tuple[str | None, Any, Any]:
    """A record's id, text and entities, whatever the letter case of their names."""
    if not isinstance(record, Mapping):
        raise DataError(f"{where}: {_shown(record)} is not an object with text and entities.")
    doc_id, text, entities = _values(record, DOCUMENT_FIELDS, where)
    if entities is None:
        fix = "A text with no names has an empty list."
        require_column(list(record), *DOCUMENT_FIELDS[2], source=where, fix=fix)
    return None if doc_id in (None, "") else str(doc_id), text, entities


def spans_from_entities(entities: Any, text: str, where: str) -> tuple[Span, ...]:
    if not isinstance(entities, list | tuple | None):
        raise DataError(f'{where}: "entities" is {_shown(entities)}, not a list.')
    return in_text_order([_span(entity, text, where) for entity in entities or ()])


def _span(entity: Any, text: str, where: str) -> Span:
    if isinstance(entity, list | tuple):
        entity = dict(zip(("start", "end", "type"), entity, strict=False))
    if not isinstance(entity, Mapping):
        raise DataError(f"{where}: the entity {_shown(entity)} has no start, end and type.")
    start, end, kind, name, normal, entity_id, entity_name, score = _values(entity, SPAN_FIELDS, where)
    if type(start) is not int or type(end) is not int:
        start, end = _offset(start, entity, where), _offset(end, entity, where)
    if not 0 <= start < end <= len(text):
        raise DataError(
            f"{where}: an entity runs from {start} to {end} in a text of {len(text)} characters. "
            "Offsets count code points from 0, and the end is not included."
        )
    found = text[start:end]
    if name is not None and str(name).strip() != found.strip():
        raise DataError(
            f"{where}: the entity {_shown(name)} is at {start} to {end}, where the text has "
            f"{_shown(found)}. Offsets count code points of the untouched text."
        )
    if found.isspace():
        raise DataError(f"{where}: the entity at {start} to {end} is only white space.")
    if "link_score" in entity and not entity_id:  # our own output names even what it does not link
        entity_name = None
    entity_name = entity_name and plain_title(str(entity_name))
    if kind is None and (entity_id or entity_name):
        kind = UNTYPED
    if not isinstance(kind, str) or not kind.strip():
        raise DataError(f'{where}: the entity {_shown(entity)} needs a "type", such as "PER".')
    if not isinstance(score, int | float | None):
        raise DataError(f'{where}: the "score" {_shown(score)} is not a number.')
    start, end = trimmed(text, start, end)
    names = (str(value) if value else None for value in (normal, entity_id, entity_name))
    return Span(start, end, kind.strip(), next(names), next(names), next(names), score)


def _offset(value: Any, entity: Record, where: str) -> int:
    """Exports also write 12 as "12" or 12.0."""
    digits = str(value).strip().removesuffix(".0")
    if not digits.isdecimal():
        raise DataError(f'{where}: the entity {_shown(entity)} needs whole "start" and "end".')
    return int(digits)


def _values(record: Record, fields: tuple[tuple[str, ...], ...], where: str) -> list[Any]:
    try:
        keys = _keys(tuple(record), fields)
    except DataError as error:
        raise DataError(f"{where}: {error}") from None
    return [None if key is None else _encodable(record[key]) for key in keys]


def _encodable(value: Any) -> Any:
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) and not value.isascii() else value


@lru_cache(maxsize=256)
def _keys(keys: tuple[str, ...], fields: tuple[tuple[str, ...], ...]) -> tuple[str | None, ...]:
    positions = (find_column(keys, *names, source="it") for names in fields)
    return tuple(None if at is None else keys[at] for at in positions)


def _was_not_tagged(record: Any) -> bool:
    return isinstance(record, dict) and "n_tokens" in record and record.get("status", "ok") != "ok"


def _json_lines(file: File) -> Iterator[tuple[int, Any]]:
    with file.open_text() as stream:
        first = True
        for number, line in enumerate(stream, 1):
            if line.isspace():
                continue
            if first and (line.lstrip().startswith("[") or line.strip() == "{"):
                whole = _parsed(line + stream.read(), file, number)
                yield from enumerate(whole if isinstance(whole, list) else [whole], 1)
                return
            first = False
            yield number, _parsed(line.rstrip(), file, number)


def _parsed(text: str, file: File, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise DataError(
            f"{file.name}, line {line} is not valid JSON: {error.msg} (column {error.colno})."
        ) from None


def _parquet_rows(file: File) -> Iterator[tuple[int, Any]]:
    import pyarrow as pa  # here, since the other formats start faster without it
    import pyarrow.parquet as pq

    try:
        with file.open() as stream:
            table = pq.ParquetFile(stream)
            columns = [name for name in table.schema_arrow.names if name != "tokens"]
            batches = table.iter_batches(PARQUET_BATCH_ROWS, columns=columns)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise DataError(f"{file.name} cannot be read as Parquet: {error}") from None


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)[:80]
