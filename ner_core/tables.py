"""CSV and TSV as people save them: any separator, a title above the header, names in any case."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ner_core.errors import DataError

SEPARATORS = (",", "\t", ";", "|")
SAMPLE_CHARS = 1 << 16  # how much of a file's start `find_layout` looks at
SAMPLE_ROWS = 50


class Layout(NamedTuple):
    """Where a table starts and how its fields are parted."""

    separator: str
    columns: tuple[str, ...]  # the header's cells, trimmed; may be blank or repeated
    lines_above: int  # physical lines before the header, blank ones too
    header_lines: int  # physical lines that the header takes: 1, unless a name holds a line break


def column_key(name: str) -> str:
    """What two spellings of a column's name share: `Doc ID`, `doc_id` and ` DOC-ID`."""
    return re.sub(r"[\s_\-\ufeff]+", "", name).casefold()


def find_column(columns: Sequence[str], *names: str, source: str = "The table") -> int | None:
    """The position of the first of `names` that is a column. An exact spelling wins."""
    for name in names:
        found = [at for at, column in enumerate(columns) if column == name] or [
            at for at, column in enumerate(columns) if column_key(column) == column_key(name)
        ]
        if len(found) > 1:
            spellings = ", ".join(columns[at] for at in found)
            raise DataError(f'{source} has several columns "{name}" ({spellings}). Rename one.')
        if found:
            return found[0]
    return None


def require_column(columns: Sequence[str], *names: str, source: str, fix: str = "") -> int:
    """Like `find_column`, but a missing column is an error, which ends with the sentence `fix`."""
    at = find_column(columns, *names, source=source)
    if at is None:
        found = ", ".join(column[:40] for column in columns[:30] if column) or "none"
        raise DataError(f'{source} has no column "{names[0]}" (found: {found}). {fix}'.rstrip())
    return at


def find_layout(text: str, expected: Iterable[str]) -> Layout:
    """Find the separator and the header in the start of a decoded file.

    The header is the row that names most of the `expected` columns. When none does, it is the
    likeliest row, so that `require_column` can say what the file has instead.
    """
    keys = {column_key(name) for name in expected}
    sample = text[:SAMPLE_CHARS].removeprefix("\ufeff")
    best, best_rank = Layout(",", (), 0, 0), (-1, False, 0, 0)
    for separator in SEPARATORS:
        rows = list(islice(_numbered_rows(sample, separator), SAMPLE_ROWS))
        widths = Counter(len(row.cells) for row in rows)
        for row in rows:
            columns = tuple(cell.strip() for cell in row.cells)
            named = len(keys & {column_key(column) for column in columns})
            usual = 2 * widths[len(columns)] > len(rows)
            rank = (named, usual, sum(map(bool, columns)), widths[len(columns)])
            if rank > best_rank:
                lines = row.last_line - row.first_line + 1
                best, best_rank = Layout(separator, columns, row.first_line - 1, lines), rank
    return best


def read_rows(text: str, layout: Layout, source: str) -> Iterator[tuple[int, list[str]]]:
    """Yield (line number, cells) below the header, without blank rows, each as wide as the header."""
    width = len(layout.columns)
    try:
        for line, _, cells in _numbered_rows(text.removeprefix("\ufeff"), layout.separator):
            if line <= layout.lines_above + layout.header_lines:
                continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise DataError(
                        f"{source}, line {line}: {len(cells)} fields under a header of {width}. "
                        f"Put quotes around a field that holds {layout.separator!r}."
                    )
                cells = (cells + [""] * width)[:width]
            yield line, cells
    except csv.Error as error:
        raise DataError(f"{source} is not valid CSV ({error}). Look for an unclosed quote.") from None


class _Row(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]


def _numbered_rows(text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    last_line = 0
    for cells in reader:
        if "".join(cells).strip():
            yield _Row(last_line + 1, reader.line_num, cells)
        last_line = reader.line_num
