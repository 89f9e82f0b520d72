"""Which nights, mentions and columns a reader was asked for. Shared by the pandas and the Spark reader."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date

from ner_core.errors import UsageError
from ner_core.schema import ENTITY

Night = str | date
Names = str | Iterable[str]

DOCUMENT_COLUMNS = ("date", "doc_id", "doc_key", "lang", "n_tokens", "version")
MENTION_COLUMNS = tuple(field.name for field in ENTITY)
DEFAULT_COLUMNS = ("date", "doc_id", "doc_key", "lang", *(c for c in MENTION_COLUMNS if c != "candidates"))


@dataclass(frozen=True)
class Selection:
    since: date | None
    until: date | None
    types: list[str] | None  # in capitals, since types match in any letter case
    min_score: float
    columns: list[str]
    keep: list[str]

    @classmethod
    def of(
        cls,
        since: Night | None,
        until: Night | None,
        types: Names | None,
        min_score: float,
        columns: Names,
        keep: Names,
    ) -> "Selection":
        if not 0 <= min_score <= 1:
            raise UsageError(f"min_score is {min_score}, but a score is a probability from 0 to 1.")
        columns = as_list(columns)
        known = DOCUMENT_COLUMNS + MENTION_COLUMNS
        if unknown := [column for column in columns if column not in known]:
            raise UsageError(
                f'Mentions have no column "{unknown[0]}" (they have: {", ".join(known)}). '
                "Ask for a column that was copied from the input with keep=."
            )
        return cls(
            since=None if since is None else as_night(since),
            until=None if until is None else as_night(until),
            types=None if types is None else [name.upper() for name in as_list(types)],
            min_score=min_score,
            columns=columns,
            keep=as_list(keep),
        )

    @property
    def fields(self) -> list[str]:
        """The fields of `entities` to read: those asked for, and the two that the filters use."""
        return [field for field in MENTION_COLUMNS if field in (*self.columns, "type", "score")]

    @property
    def kept(self) -> dict[str, str]:
        """Each kept column's name in the flat table: the document's `text` becomes `doc_text`."""
        return {name: f"doc_{name}" if name in MENTION_COLUMNS else name for name in self.keep}

    def flat_columns(self, path: str, stored: Collection[str]) -> list[str]:
        """The flat table's columns, given those stored under `path`; an error if they do not suffice."""
        if "entities" not in stored or "doc_id" not in stored:
            raise UsageError(f"{path} is not the output of tag_corpus (its columns: {', '.join(stored)}).")
        if "date" not in stored and (self.since or self.until):
            raise UsageError(f"{path} has no nights to choose from: it was written without --date.")
        if missing := [name for name in self.keep if name not in stored]:
            raise UsageError(
                f'{path} has no column "{missing[0]}" (found: {", ".join(stored)}). '
                f"tag_corpus stores it only with --keep {missing[0]}."
            )
        wanted = [column for column in self.columns if column != "date" or "date" in stored]
        return list(dict.fromkeys([*wanted, *self.kept.values()]))


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_night(night: Night) -> date:
    """A date, from a string, a date, a datetime or a pandas timestamp."""
    try:
        return date.fromisoformat(str(night)[:10])
    except ValueError:
        raise UsageError(f'"{night}" is not a date. Write it as 2026-03-01.') from None
