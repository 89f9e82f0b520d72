"""The graph of a Russian corpus's mentions, names and phrases."""

import click

from ner_core.commands._graph_options import russian_resources, span_options
from ner_core.commands._options import input_options, spark_options
from ner_core.settings import Settings
from ner_core.source import Source


@click.command(epilog="Example: ner-core build_graph --input examples/few-labels/news.jsonl --output graph")
@input_options
@click.option(
    "--output", metavar="DIR", required=True, help="Gets the tables mentions, neighbours and name_phrases."
)
@span_options(default="tagger")
@spark_options
def command(
    source: Source,
    settings: Settings,
    output: str,
    spans: str | None,
    model: str | None,
    dictionary: str | None,
) -> None:
    """Join a Russian corpus's mentions to their names, their phrases and each other, for type_mentions."""
    from ner_core.spark import session
    from ner_core.spark.graph import building

    with session.start(building.JOB, settings) as spark:
        tagger = russian_resources(spark, model, "none")
        counts = building.build_graph(spark, source, output, spans or "tagger", tagger, dictionary)
    edges = "{neighbours:,} edges between them and {name_phrases:,} from names to phrases".format_map(counts)
    click.echo(f"{counts['mentions']:,} mentions, {edges}\n  Wrote {output}")
