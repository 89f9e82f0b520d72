"""`_report.html`: one self-contained page on which a broken feed shows at a glance."""

from collections.abc import Iterator, Mapping
from importlib import resources
from math import sqrt
from typing import NamedTuple

import jinja2

from ner_core.analysis.summary import Summary
from ner_core.document import type_colour
from ner_core.schema import BAD_STATUSES, OK

TOP_NAMES = 20
BAD_SHARE = 0.001  # a large feed has a few bad rows every night
# What counts as unusual against the night before.
VOLUME_FACTOR = 2.0
RATE_FACTOR = 1.5
SHARE_POINTS = 0.15
# A change must also be this many standard errors, so that a feed of ten documents does not cry wolf.
STANDARD_ERRORS = 3.0


class Share(NamedTuple):
    label: str
    rows: int
    share: float
    share_before: float | None


def render_report(
    summary: Summary,
    *,
    night: str | None = None,
    previous: Summary | None = None,
    previous_night: str | None = None,
) -> str:
    """The page for a run, compared with `previous` if there was one."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(number="{:,.0f}".format, percent=_percent, colour=type_colour)
    template = resources.files("ner_core.analysis").joinpath("report.html").read_text("utf-8")
    before = previous or Summary()
    return environment.from_string(template).render(
        now=summary,
        previous=previous,
        night=night,
        before_label=previous_night or "the run before",
        warnings=list(find_warnings(summary, previous)),
        statuses=_shares(summary.statuses, before.statuses),
        languages=_shares(summary.languages, before.languages),
        types=_shares(summary.types, before.types),
        top=summary.top[:TOP_NAMES],
        top_before={(name.name, name.type): name.mentions for name in before.top},
        bad_statuses=BAD_STATUSES,
    )


def find_warnings(now: Summary, before: Summary | None) -> Iterator[str]:
    """Plain sentences on whatever looks wrong with a run, the gravest first."""
    if not now.documents:
        yield "The input held no documents."
        return
    if now.bad >= BAD_SHARE * now.documents or (before and _more_bad_rows(now, before)):
        yield f"{now.bad:,} of {now.documents:,} rows could not be read or were too long."
    if now.statuses.get(OK, 0) < now.documents / 2:
        yield f"Only {now.statuses.get(OK, 0):,} of {now.documents:,} documents were tagged."
    elif not now.mentions:
        yield "No names were found."
    if before is not None and before.documents:
        yield from _changes(now, before)


def _more_bad_rows(now: Summary, before: Summary) -> bool:
    rose = now.bad * before.documents > before.bad * now.documents
    return rose and _moved(now.bad, now.documents, before.bad, before.documents, VOLUME_FACTOR)


def _changes(now: Summary, before: Summary) -> Iterator[str]:
    if _moved(now.documents, 1, before.documents, 1, VOLUME_FACTOR):
        yield f"The number of documents went from {before.documents:,} to {now.documents:,}."
    tagged, tagged_before = now.statuses.get(OK, 0), before.statuses.get(OK, 0)
    if _length_moved(now.tokens, tagged, before.tokens, tagged_before):
        lengths = f"{before.tokens / tagged_before:,.0f} to {now.tokens / tagged:,.0f}"
        yield f"The average document went from {lengths} tokens."
    if _moved(now.mentions, now.tokens, before.mentions, before.tokens, RATE_FACTOR):
        rates = f"{1000 * before.mentions / before.tokens:.0f} to {1000 * now.mentions / now.tokens:.0f}"
        yield f"Names per 1,000 tokens went from {rates}."
    for noun, counts, counts_before in (
        ("status", now.statuses, before.statuses),
        ("language", now.languages, before.languages),
        ("type", now.types, before.types),
    ):
        for label, _, share, share_before in _shares(counts, counts_before):
            if label != OK and share_before is not None and _share_moved(label, counts, counts_before):
                yield f"The share of {noun} {label} went from {_percent(share_before)} to {_percent(share)}."
    if now.versions and before.versions and now.versions.keys() != before.versions.keys():
        yield "The model or the knowledge base changed, so trends may jump here."


def _moved(count: int, base: int, count_before: int, base_before: int, factor: float) -> bool:
    """Whether the rate `count / base` changed by `factor` either way, and by more than chance."""
    if not base or not base_before:
        return False
    rate, rate_before = count / base, count_before / base_before
    return _differ(rate, rate_before, factor, sqrt(rate / base + rate_before / base_before))


def _length_moved(tokens: int, documents: int, tokens_before: int, documents_before: int) -> bool:
    """Tokens come a document at a time, and lengths spread about as widely as their mean."""
    if not documents or not documents_before:
        return False
    mean, mean_before = tokens / documents, tokens_before / documents_before
    error = sqrt(mean**2 / documents + mean_before**2 / documents_before)
    return _differ(mean, mean_before, VOLUME_FACTOR, error)


def _differ(rate: float, rate_before: float, factor: float, error: float) -> bool:
    large = max(rate, rate_before) > factor * min(rate, rate_before)
    return large and abs(rate - rate_before) > STANDARD_ERRORS * error


def _share_moved(label: str, counts: Mapping[str, int], before: Mapping[str, int]) -> bool:
    total, total_before = sum(counts.values()), sum(before.values())
    if not total:
        return False
    pooled = (counts.get(label, 0) + before.get(label, 0)) / (total + total_before)
    error = sqrt(pooled * (1 - pooled) * (1 / total + 1 / total_before))
    change = abs(counts.get(label, 0) / total - before.get(label, 0) / total_before)
    return change > max(SHARE_POINTS, STANDARD_ERRORS * error)


def _shares(counts: Mapping[str, int], before: Mapping[str, int]) -> list[Share]:
    """A row for every label of either run, so that one which vanished shows as zero."""
    total, total_before = sum(counts.values()), sum(before.values())
    return [
        Share(
            label,
            counts.get(label, 0),
            counts.get(label, 0) / max(total, 1),
            before.get(label, 0) / total_before if total_before else None,
        )
        for label in {**counts, **before}
    ]


def _percent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"
