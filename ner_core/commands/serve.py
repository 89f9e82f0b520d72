from contextlib import suppress

import click

from ner_core.commands._options import kb_option
from ner_core.schema import LANGUAGES


@click.command(epilog="Example: ner-core serve --model bundled --model ships.model --port 8000")
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="FILE",
    help='A model to offer on the page; repeat for more. "bundled", the default, is the two built-in ones.',
)
@kb_option
@click.option(
    "--lang",
    type=click.Choice(["auto", *LANGUAGES]),
    default="auto",
    show_default=True,
    help="The language of every text; auto detects it.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. There is no login, so anyone who can reach it can use it.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
def command(models: tuple[str, ...], kb: str, lang: str, host: str, port: int) -> None:
    """Serve a page and a JSON API for trying models on a text."""
    from ner_core.web.server import serve

    def announce(address: str) -> None:
        click.echo(f"Serving on {address} (Ctrl+C stops it)")

    with suppress(KeyboardInterrupt):
        serve(models, kb=kb, lang=lang, host=host, port=port, on_ready=announce)
