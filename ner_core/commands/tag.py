"""Tag one text and print it."""

import json
import sys

import click

from ner_core.commands._options import kb_option, min_score_option
from ner_core.document import TaggedText, type_colour
from ner_core.errors import DataError, UsageError
from ner_core.schema import EMPTY, LANGUAGES, MAX_DOCUMENT_BYTES, OK

EXAMPLES = """\b
Examples:
  ner-core tag "Helen Carter flew to London."
  ner-core tag --format json < article.txt
"""
# A terminal would obey these, so the highlighted view shows each as a replacement mark.
CONTROL_CHARACTERS = {
    code: "\ufffd" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n"
}


@click.command(epilog=EXAMPLES)
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "iob"]),
    default="text",
    show_default=True,
    help="Highlighted text and a list of names, one JSON object, or a token and its tag on each line.",
)
@click.option("--model", "models", multiple=True, metavar="FILE", help="Replaces the bundled models.")
@kb_option
@click.option("--lang", type=click.Choice(["auto", *LANGUAGES]), default="auto", show_default=True)
@min_score_option
def command(
    words: tuple[str, ...], form: str, models: tuple[str, ...], kb: str, lang: str, min_score: float
) -> None:
    """Print the names in TEXT, or in standard input. Needs no Java."""
    text = " ".join(words) if words and words != ("-",) else _read_standard_input()
    from ner_core import Tagger

    tagged = Tagger(models, kb=kb, lang=lang, min_score=min_score).tag(text)
    if tagged.status not in (OK, EMPTY):
        raise DataError(f"The text was not tagged ({tagged.status}): {tagged.error}")
    if form == "json":
        click.echo(json.dumps(tagged.to_dict(), ensure_ascii=False))
    elif form == "iob":
        click.echo(tagged.iob(), nl=False)
    else:
        click.echo(f"{_highlighted(tagged)}\n\n{_listed(tagged)}")


def _read_standard_input() -> str:
    if sys.stdin.isatty():
        raise UsageError('Give a text, as in: ner-core tag "Helen Carter flew to London.", or pipe one in.')
    data = sys.stdin.buffer.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise DataError(f"The text is over {MAX_DOCUMENT_BYTES >> 20} MB. Use tag_corpus for a corpus.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise DataError(f"The input is not UTF-8 at byte {error.start}. Convert it with iconv.") from None


def _highlighted(tagged: TaggedText) -> str:
    """The brackets stay when colours are stripped, as in a pipe."""
    parts = []
    for piece, entity in tagged.pieces():
        shown = _printable(piece.replace("\r\n", "\n"))
        parts.append(_coloured(f"[{shown} {_printable(entity.type)}]", entity.type) if entity else shown)
    return "".join(parts).rstrip()


def _listed(tagged: TaggedText) -> str:
    rows = [
        [_printable(" ".join(cell.split())) for cell in (e.type, e.text, e.entity_name, e.entity_id or "")]
        for e in tagged.entities
    ]
    if not rows:
        return "No names found."
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for entity, row in zip(tagged.entities, rows, strict=True):
        kind, text, name, link = map(str.ljust, row, widths)
        lines.append(f"{_coloured(kind, entity.type)}  {entity.score:.2f}  {text}  → {name}  {link}".rstrip())
    return "\n".join(lines)


def _printable(text: str) -> str:
    return text.translate(CONTROL_CHARACTERS)


def _coloured(text: str, entity_type: str) -> str:
    red, green, blue = bytes.fromhex(type_colour(entity_type)[1:])
    return click.style(text, fg=(red, green, blue), bold=True)
