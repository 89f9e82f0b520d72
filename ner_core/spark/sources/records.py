"""Cut decoded text into records: JSON Lines, JSON arrays, CSV and plain text. No Spark here.

Spark's own parsers lose rows or change their text (see docs/nightly.md), so it only delivers bytes.
"""

import csv
import io
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from ner_core.errors import DataError
from ner_core.schema import MAX_DOCUMENT_BYTES
from ner_core.source import Source
from ner_core.spark.sources.columns import folder_value, match_columns
from ner_core.tables import SAMPLE_CHARS, column_key, find_column, find_layout

# Past this, a record that has not ended is more likely a lost quote than a document.
LONGEST_RECORD = 4 * MAX_DOCUMENT_BYTES
_JSON = json.JSONDecoder(strict=False)
_WHOLE_JSON = re.compile(r"\s*(\[\s*([{\]]|$)|\{[ \t]*[\r\n]\s*\")")
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_SHAPES_REMEMBERED = 1000


class Record(NamedTuple):
    """`number` is the line, or the position in an array; 0 for a file that is one document."""

    number: int
    id: Any
    text: Any
    extras: list[Any]
    problem: str | None = None


def read_records(stream: IO[str], format: str, source: Source, path: str, *, whole: bool) -> Iterator[Record]:
    """`whole` is false for a stretch of lines from the middle of a file."""
    if format == "text":
        return _text_records(stream, source, path)
    head = stream.read(SAMPLE_CHARS)
    if format == "json" and whole and is_one_json_value(head):
        return _json_records(_json_values(head, stream, path), source, path, whole)
    lines = chain(io.StringIO(head + stream.readline(), newline=""), stream)
    if format == "json":
        return _json_records(_json_lines(lines), source, path, whole)
    return _csv_records(head, lines, source, path)


def is_one_json_value(head: str) -> bool:
    """Whether a file starts as an array or an indented object does, rather than as JSON Lines."""
    return bool(_WHOLE_JSON.match(head))


def text_extras(source: Source, path: str, text: str | None) -> list[Any]:
    columns = match_columns([source.text_col], source, path)
    return _fill(columns.extras, [text], source, path)


def _text_records(stream: IO[str], source: Source, path: str) -> Iterator[Record]:
    if not source.lines:
        text = stream.read()
        yield Record(0, None, text, text_extras(source, path, text))
        return
    for number, line in enumerate(stream, 1):
        if not line.isspace():
            text = line.rstrip("\r\n")
            yield Record(number, None, text, text_extras(source, path, text) if source.keep else [])


def _fill(positions: Iterable[int | None], cells: list[Any], source: Source, path: str) -> list[Any]:
    return [
        folder_value(path, source.extras[n].column) if at is None else cells[at]
        for n, at in enumerate(positions)
    ]


class _Broken(NamedTuple):
    cause: str
    line: str


def _json_lines(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        try:
            yield number, _JSON.decode(line)
        except (ValueError, RecursionError):
            # Files joined end to end leave byte-order marks inside.
            if line := line.lstrip("\ufeff").strip():
                yield number, _parse_or_explain(line)


def _parse_or_explain(line: str) -> Any:
    try:
        return _JSON.decode(line)
    except (ValueError, RecursionError) as error:
        cause = (
            f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too complex"
        )
        return _Broken(f"not valid JSON ({cause})", line)


def _json_values(buffer: str, stream: IO[str], path: str) -> Iterator[tuple[int, Any]]:
    """The items of an array, or indented objects one after another, without holding the file."""
    at, number, in_array = 0, 0, False
    while True:
        at = _BETWEEN_VALUES.match(buffer, at).end()  # type: ignore[union-attr]
        if buffer.startswith("]" if in_array else "[", at):
            at, in_array = at + 1, not in_array
            continue
        try:
            value, end = _JSON.raw_decode(buffer, at)
            if end == len(buffer) and (more := stream.read(SAMPLE_CHARS)):  # a number may go on
                buffer, at = buffer[at:] + more, 0
                continue
        except (ValueError, RecursionError) as error:
            rest = buffer[at:]
            more = stream.read(max(len(rest), 16 * SAMPLE_CHARS)) if len(rest) < LONGEST_RECORD else ""
            if more:
                buffer, at = rest + more, 0
                continue
            if not rest and not in_array:
                return
            cause = getattr(error, "msg", "too complex") if rest else "the array never closes"
            raise DataError(
                f"{path} is cut short or not valid JSON, at item {number + 1}: {cause}."
            ) from None
        at, number = end, number + 1
        yield number, value


def _json_records(
    values: Iterable[tuple[int, Any]], source: Source, path: str, whole: bool
) -> Iterator[Record]:
    wanted = [source.id_names, (source.text_col,), *((column,) for column, _ in source.extras)]
    defaults = [None, None, *(folder_value(path, column) for column, _ in source.extras)]
    shapes: dict[tuple[str, ...], list[int | None]] = {}
    seen: dict[str, None] = {}
    for number, value in values:
        if not isinstance(value, dict):
            broken = value if isinstance(value, _Broken) else _Broken("not a JSON object", json.dumps(value))
            yield Record(number, None, broken.line, defaults[2:], broken.cause)
            continue
        shape, cells = tuple(value), list(value.values())
        if all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells):
            continue
        if shape not in shapes:
            if len(shapes) > _SHAPES_REMEMBERED:
                shapes.clear()
            shapes[shape] = [
                find_column(shape, *names, source=f"{path}, record {number},") for names in wanted
            ]
            found = [shape[at] for at in shapes[shape] if at is not None]
            seen.update(dict.fromkeys(found if len(seen) > _SHAPES_REMEMBERED else shape))
        id, text, *extras = [
            d if at is None else cells[at] for at, d in zip(shapes[shape], defaults, strict=True)
        ]
        if isinstance(text, dict | list):
            yield Record(number, id, json.dumps(text, ensure_ascii=False), extras, "the text is not a string")
        else:
            yield Record(number, id, text, extras)
    if whole and seen:  # one record may lack a field, but a field that none has is misnamed
        match_columns(list({column_key(name): name for name in seen}.values()), source, path)


def _csv_records(head: str, lines: Iterator[str], source: Source, path: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    layout = find_layout(head, source.column_names)
    if not layout.columns:
        return
    columns, width = match_columns(layout.columns, source, path), len(layout.columns)
    first = layout.lines_above + layout.header_lines
    header = next(csv.reader(list(islice(lines, layout.lines_above, first)), delimiter=layout.separator))
    padded = width > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)
    nothing = _fill(columns.extras, [None] * width, source, path)
    for number, cells in _csv_rows(lines, first, layout.separator, padded, path):
        if isinstance(cells, _Broken):
            yield Record(number, None, cells.line, nothing, cells.cause)
        elif any(map(str.strip, cells)) and cells != header:  # files joined end to end repeat the header
            id = cells[columns.id] if columns.id is not None and columns.id < len(cells) else None
            if len(cells) != width and (len(cells) <= columns.text or any(map(str.strip, cells[width:]))):
                cause = f"{len(cells)} fields under a header of {width}"
                yield Record(number, id, layout.separator.join(cells), nothing, cause)
            else:
                extras = _fill(columns.extras, cells + [None] * width, source, path) if nothing else nothing
                yield Record(number, id, cells[columns.text], extras)


def _csv_rows(
    lines: Iterator[str], number: int, separator: str, padded: bool, path: str
) -> Iterator[tuple[int, list[str] | _Broken]]:
    """Rows with their first line's number. A stray quote costs its own line, not the rows it swallowed."""
    taken: list[str] = []
    again: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=padded, strict=True):
                yield number + 1, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise DataError(f"{path}, line {number + 1}: a quoted field never ends.") from None
            number, line = number + 1, taken[0].rstrip("\r\n")
            # Tab-separated files are often written with no quoting at all.
            yield number, line.split("\t") if separator == "\t" else _Broken("a quote is out of place", line)
            again.extendleft(reversed(taken[1:]))
            taken.clear()
