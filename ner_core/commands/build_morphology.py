"""Compile the tables that put Russian names in the nominative."""

from pathlib import Path

import click

from ner_core import store
from ner_core.errors import DataError

EXAMPLE = """\b
Example:
  ner-core build_morphology --names news.jsonl --output ner_core/bundled/ru.morph
"""
FEWEST_NAMES = 10


@click.command(epilog=EXAMPLE)
@click.option(
    "--names",
    "paths",
    required=True,
    multiple=True,
    type=click.Path(path_type=Path),
    help="Russian text with its names labelled, by people or by a model. May be repeated.",
)
@click.option("--output", required=True, type=click.Path(path_type=Path), help="The file to write.")
def command(paths: tuple[Path, ...], output: Path) -> None:
    """Rebuild the bundled tables of Russian morphology. Needs no Java."""
    import numpy as np

    from ner_core.corpora import read_labelled
    from ner_core.names.building import build_morphology, read_dictionary
    from ner_core.names.morphology import FORMAT
    from ner_core.tagging.labelled import Spans, tokenize_labelled
    from ner_core.text import Tokenizer
    from ner_core.text.spelling import CYRILLIC

    store.check_replaceable(output, FORMAT)
    documents = [document for path in paths for document in read_labelled(path)]
    tokenizer, spans = Tokenizer(), Spans.of(documents)
    tokens = tokenize_labelled(tokenizer, documents)
    mentions = spans.mentions(tokens, np.arange(len(documents)), 0, 0)
    names = int(np.count_nonzero(tokens.flags[mentions.first] & CYRILLIC))
    if names < FEWEST_NAMES:
        raise DataError(f"--names has {names} Russian names, and at least {FEWEST_NAMES} are needed.")
    paradigms, dictionary = read_dictionary()
    tables = build_morphology(paradigms, tokenizer, tokens, mentions, spans.types)
    manifest = {"dictionary": dictionary, "texts": [path.name for path in paths], "names": names}
    store.write_arrays(output, FORMAT, manifest, tables._asdict())
    click.echo(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB) from {names:,} names.")
