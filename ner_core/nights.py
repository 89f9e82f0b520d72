"""The dates of a run, and the input that each of them reads."""

import datetime
import re
from dataclasses import replace

from ner_core.errors import UsageError
from ner_core.source import Source

LONGEST_RANGE = 3660
_PLACEHOLDER = re.compile(r"\{date(?::([^{}]+))?\}")


def plan_nights(source: Source, dates: str | None) -> dict[str | None, Source]:
    """Each night of `D` or `FIRST..LAST` with its own input; without dates, one night named None."""
    varies = bool(_PLACEHOLDER.search(f"{source.path} {source.where}"))
    if dates is None:
        if varies:
            raise UsageError("The input holds {date}, so give --date, such as --date 2026-03-01.")
        return {None: source}
    first, is_range, last = dates.partition("..")
    start, end = _parse(first), _parse(last if is_range else first)
    count = (end - start).days + 1
    if not 0 < count <= LONGEST_RANGE:
        raise UsageError(f"--date {dates} must run forwards, for at most {LONGEST_RANGE:,} nights.")
    if count > 1 and not varies:
        raise UsageError(
            "Every night of the range would get the same documents. "
            "Put {date} in the input, such as --input 'news/{date}.jsonl'."
        )
    days = (start + datetime.timedelta(days=n) for n in range(count))
    return {day.isoformat(): _on(source, day) for day in days}


def _parse(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text.strip())
    except ValueError:
        raise UsageError(f'"{text}" is not a date. Write 2026-03-01, or 2026-03-01..2026-03-07.') from None


def _on(source: Source, day: datetime.date) -> Source:
    def fill(text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: format(day, found[1] or ""), text)

    return replace(source, path=fill(source.path), where=source.where and fill(source.where))
