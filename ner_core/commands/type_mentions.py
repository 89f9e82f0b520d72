"""Type the names of a Russian corpus from a few labels."""

from dataclasses import replace
from typing import Any

import click

from ner_core.commands._graph_options import russian_resources, span_options
from ner_core.commands._options import (
    input_options,
    kb_option,
    max_bad_share_option,
    min_score_option,
    output_option,
    spark_options,
    tokens_option,
)
from ner_core.errors import DataError, UsageError
from ner_core.graph.settings import MAX_CLUSTERS, MAX_MENTIONS, PRESETS
from ner_core.nights import plan_nights
from ner_core.settings import Settings
from ner_core.source import Source

LEAST_FOUND = 0.5
EXAMPLE = """\b
Example:
  ner-core type_mentions --input examples/few-labels/news.jsonl \\
      --seeds examples/few-labels/seeds.jsonl --output typed"""


@click.command(epilog=EXAMPLE)
@input_options
@click.option("--seeds", metavar="PATH", required=True, help="Labelled documents, or a name,type list.")
@click.option("--seeds-encoding", metavar="NAME", default="utf-8", show_default=True)
@output_option
@span_options(default="tagger, unless the dictionary does better on labelled seeds")
@click.option("--graph", metavar="DIR", help="The output of build_graph for this input.  [default: build it]")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS), case_sensitive=False),
    default="full",
    show_default=True,
    help="slides is the method as published, and far less accurate.",
)
@click.option(
    "--clusters",
    metavar="K",
    type=click.IntRange(0, MAX_CLUSTERS),
    help="Clusters of phrases; 0 is NOCLUS.  [default: 0 in full, 10 in slides]",
)
@click.option(
    "--max-mentions",
    metavar="N",
    type=click.IntRange(1),
    default=MAX_MENTIONS,
    show_default=True,
    help="Solve this many whole. Of more, solve a sample and score the rest.",
)
@kb_option
@min_score_option
@tokens_option
@click.option("--date", metavar="D", help="Write to DIR/date=D. Fills {date} in --input and --where.")
@max_bad_share_option
@spark_options
def command(
    source: Source,
    settings: Settings,
    seeds: str,
    seeds_encoding: str,
    output: str,
    spans: str | None,
    model: str | None,
    dictionary: str | None,
    graph: str | None,
    preset: str,
    clusters: int | None,
    max_mentions: int,
    kb: str,
    min_score: float,
    tokens: bool,
    date: str | None,
    max_bad_share: float,
) -> None:
    """Type the names in a Russian corpus from a few seeds, and write the table that tag_corpus writes."""
    (date, source), *more = plan_nights(source, date).items()
    if more:
        raise UsageError("type_mentions solves one corpus at a time. Give --date one day, not a range.")
    if dictionary and graph:
        raise UsageError("A graph holds the dictionary that it was built with. Leave --dictionary out.")

    from ner_core.graph.seeds import read_seeds
    from ner_core.spark import corpus, session
    from ner_core.spark.graph import solving
    from ner_core.spark.taggers import TaggerOptions

    try:
        labels = read_seeds(seeds, seeds_encoding)
    except DataError as error:  # the readers name the option that other commands have
        raise DataError(str(error).replace("--encoding", "--seeds-encoding")) from None
    method = PRESETS[preset] if clusters is None else replace(PRESETS[preset], clusters=clusters)
    plan = solving.Plan(method, spans, dictionary, graph, max_mentions)
    options, policy = TaggerOptions(min_score=min_score, tokens=tokens), corpus.Policy(max_bad_share)
    with session.start(solving.JOB, settings) as spark:
        resources = russian_resources(spark, model, kb)
        outcome, record = solving.type_mentions(
            spark, source, labels, output, plan, resources, options, policy, date
        )
    _report(record["seeds"], record["solve"])
    click.echo(outcome.describe(date))


def _report(seeds: dict[str, Any], solve: dict[str, Any]) -> None:
    counts = ", ".join(f"{type} {count:,}" for type, count in seeds["mentions"].items())
    click.echo(
        f"Seeds: {counts}. Of their {seeds['names']:,} names, {seeds['names_in_input']:,} are in the input."
    )
    if (found := seeds["found_as_spans"]) is not None:
        click.echo(f"The {solve['spans']}'s spans find {found:.0%} of the labelled names.")
        if found < LEAST_FOUND:
            click.echo(
                "Warning: only the names found are typed. train_model can learn to find others.", err=True
            )
    if not seeds["names_in_input"]:
        click.echo(
            "Warning: the seeds match nothing in the input, so no name took its type from one.", err=True
        )
    if unmatched := [type for type, count in seeds["mentions"].items() if not count]:
        click.echo(
            f"Warning: the seeds of {', '.join(unmatched)} match nothing, so no name has that type.", err=True
        )
    if solve["solved"] < solve["mentions"]:
        click.echo(
            f"Solved a sample of {solve['solved']:,} of {solve['mentions']:,} mentions, and scored the rest."
        )
