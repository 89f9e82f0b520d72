"""The names and relation phrases of a Russian corpus, with no labels."""

import click

from ner_core.commands._options import input_options, spark_options
from ner_core.graph.settings import MIN_SIGNIFICANCE
from ner_core.settings import Settings
from ner_core.source import Source


@click.command(
    epilog="Example: ner-core build_dictionary --input examples/few-labels/news.jsonl --output dictionary"
)
@input_options
@click.option("--output", metavar="DIR", required=True, help="Gets the tables names, phrases and words.")
@click.option(
    "--min-significance",
    metavar="RHO",
    type=click.FloatRange(-100, 100),
    default=MIN_SIGNIFICANCE,
    show_default=True,
    help="What a run of words must exceed to be one name. At 2 it must occur five times.",
)
@spark_options
def command(source: Source, settings: Settings, output: str, min_significance: float) -> None:
    """List the names and the relation phrases in a Russian corpus, with counts and scores."""
    from ner_core.spark import session
    from ner_core.spark.graph import dictionary

    with session.start(dictionary.JOB, settings) as spark:
        counts = dictionary.build_dictionary(spark, source, output, min_significance)
    click.echo("{names:,} names and {phrases:,} phrases in {tokens:,} tokens".format_map(counts))
    click.echo(f"  Wrote {output}")
