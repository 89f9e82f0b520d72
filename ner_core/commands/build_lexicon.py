"""Build a lexicon for train_model from word vectors."""

from collections.abc import Iterator
from pathlib import Path

import click
import pyarrow as pa

from ner_core import store
from ner_core.errors import DataError, UsageError
from ner_core.tagging.model import LEXICON_FORMAT, Entries, write_lexicon

EXAMPLE = """\b
Example:
  ner-core build_lexicon --vectors medical.vec --texts abstracts.parquet --output medical.lexicon
"""


@click.command(epilog=EXAMPLE)
@click.option(
    "--vectors", required=True, help='A word2vec, fastText or GloVe text file, "spacy:NAME" or "navec".'
)
@click.option("--texts", metavar="PATH", help='Parquet with a "text" column, to count how words are cased.')
@click.option("--output", required=True, type=click.Path(path_type=Path), help="The lexicon file to write.")
def command(vectors: str, texts: str | None, output: Path) -> None:
    """Cluster word vectors into a lexicon for train_model. Needs no Java."""
    store.check_replaceable(output, LEXICON_FORMAT)
    lexicon = lexicon_from(vectors, texts)
    write_lexicon(output, lexicon)
    click.echo(f"Wrote {output} with {len(lexicon.used()[0]):,} entries.")


def lexicon_from(vectors: str, texts: str | None) -> Entries:
    from ner_core.tagging.lexicon_building import build_lexicon
    from ner_core.tagging.vectors import read_vectors

    batches = _texts(texts) if texts else ()
    return build_lexicon(read_vectors(vectors), batches)


def _texts(path: str) -> Iterator[pa.Array]:
    from pyarrow import dataset

    from ner_core.tables import require_column

    if not Path(path).exists():
        raise UsageError(f"{path} does not exist.")
    try:
        table = dataset.dataset(path, format="parquet")
    except pa.ArrowInvalid as error:
        raise DataError(f"{path} is not Parquet, which --texts needs.") from error
    column = table.schema.names[require_column(table.schema.names, "text", source=path)]
    return (batch[column] for batch in table.to_batches(columns=[column]))
