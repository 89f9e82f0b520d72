"""Find the id, the text and the kept columns among those that a file has."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from ner_core.source import Source
from ner_core.tables import find_column, require_column


class Columns(NamedTuple):
    """Positions in the file. A kept column that the file lacks comes from a folder named `column=value`."""

    id: int | None
    text: int
    extras: tuple[int | None, ...]


def match_columns(names: Sequence[str], source: Source, path: str) -> Columns:
    fix = "Name it with --text-col."
    if not all(name.isprintable() for name in names):
        fix = "Name the file's encoding with --encoding, such as windows-1251 or utf-16."
    text = require_column(names, source.text_col, source=path, fix=fix)
    if source.id_col:
        require_column(names, source.id_col, source=path, fix="Check --id-col.")
    extras = tuple(
        require_column(names, column, source=path, fix="Check --keep.")
        if folder_value(path, column) is None
        else find_column(names, column, source=path)
        for column, _ in source.extras
    )
    return Columns(find_column(names, *source.id_names, source=path), text, extras)


def folder_pattern(column: str) -> str:
    return f"(?i).*/{re.escape(column)}=([^/]*)/"


def folder_value(path: str, column: str) -> str | None:
    found = re.match(folder_pattern(column), path)
    return unquote(found[1]) if found else None
