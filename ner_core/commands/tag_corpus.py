"""The nightly job: tag a corpus on Spark."""

from collections.abc import Callable

import click

from ner_core.commands._options import (
    input_options,
    kb_option,
    max_bad_share_option,
    min_score_option,
    output_option,
    spark_options,
    tokens_option,
)
from ner_core.errors import NerCoreError, RefusedNightError, UsageError
from ner_core.nights import plan_nights
from ner_core.schema import LANGUAGES
from ner_core.settings import Settings
from ner_core.source import Source

EXAMPLES = """\b
Examples:
  ner-core tag_corpus --input examples/news.jsonl --output out
  ner-core tag_corpus --input 'examples/nights/{date}.jsonl' --output names \\
      --date 2026-03-01..2026-03-07 --keep topic

Exit codes: 0 done or skipped, 1 the run failed, 2 bad usage, 3 bad data."""


@click.command(epilog=EXAMPLES)
@input_options
@output_option
@click.option(
    "--model", "models", metavar="FILE", multiple=True, help="Replaces the bundled models. May be repeated."
)
@kb_option
@click.option(
    "--lang",
    type=click.Choice(["auto", *LANGUAGES], case_sensitive=False),
    default="auto",
    show_default=True,
    help="Take every document to be in this language.",
)
@min_score_option
@click.option(
    "--max-candidates",
    metavar="N|all",
    default="5",
    show_default=True,
    type=str,
    help="Candidates to list for a name.",
)
@tokens_option
@click.option(
    "--date",
    "dates",
    metavar="D|FIRST..LAST",
    help="Write to DIR/date=D. Fills {date} in --input and --where.",
)
@click.option("--force", is_flag=True, help="Tag an unchanged night again, or let an empty one replace it.")
@click.option("--allow-empty", is_flag=True, help="Write an empty table if the input is empty or missing.")
@max_bad_share_option
@spark_options
def command(
    source: Source,
    settings: Settings,
    output: str,
    models: tuple[str, ...],
    kb: str,
    lang: str,
    min_score: float,
    max_candidates: str,
    tokens: bool,
    dates: str | None,
    force: bool,
    allow_empty: bool,
    max_bad_share: float,
) -> None:
    """Find, type and link the names in a corpus, and write one Parquet row for each document."""
    nights = plan_nights(source, dates)
    if max_candidates != "all" and not max_candidates.isdecimal():
        raise UsageError(f'--max-candidates is "{max_candidates}". Give a number, or all.')

    from ner_core.resources import resolve
    from ner_core.spark import corpus, session, storage
    from ner_core.spark.taggers import TaggerOptions

    options = TaggerOptions(lang, min_score, None if max_candidates == "all" else int(max_candidates), tokens)
    policy = corpus.Policy(max_bad_share, allow_empty, force)
    # Files on this machine are checked before Spark starts; others can be fetched only through it.
    checked = None if any(map(storage.has_scheme, [*models, kb])) else resolve(models, kb, lang)
    with session.start(corpus.JOB, settings) as spark:
        resources = checked or resolve(
            [storage.local_copy(spark, m) for m in models], storage.local_copy(spark, kb), lang
        )

        def run_night(date: str | None) -> None:
            with session.explained(settings):
                outcome = corpus.tag_corpus(spark, nights[date], output, resources, options, policy, date)
            click.echo(outcome.describe(date))

        _run_all(list(nights), run_night)


def _run_all(dates: list[str | None], run_night: Callable[[str | None], None]) -> None:
    """One bad night does not hold up the rest of a backfill. Bad usage would recur, so it stops there."""
    failures: dict[str | None, NerCoreError] = {}
    for date in dates:
        try:
            run_night(date)
        except (NerCoreError, OSError) as error:
            would_recur = isinstance(error, UsageError) and not isinstance(error, RefusedNightError)
            if len(dates) == 1 or would_recur:
                raise
            click.echo(f"{date}: {error}", err=True)
            failures[date] = error if isinstance(error, NerCoreError) else NerCoreError(str(error))
    if failures:
        gravest = min(failures.values(), key=lambda error: error.exit_code)
        raise type(gravest)(
            f"{len(failures)} of {len(dates)} nights failed: {', '.join(map(str, failures))}."
        )
