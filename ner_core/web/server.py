"""Open the port, load the models and answer until interrupted."""

import gc
import os
import socket
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from ner_core.errors import UsageError
from ner_core.pipeline import Tagger
from ner_core.web.app import create_app

BUNDLED = "bundled"
WARM_UP = ("Helen Carter flew to London.", "Анна Смирнова прилетела в Москву.")


def serve(
    models: Sequence[str], *, kb: str, lang: str, host: str, port: int, on_ready: Callable[[str], None]
) -> None:
    """Each of `models` is a choice on the page. `on_ready` is given the page's address."""
    with _listen(host, port) as listener:
        address, port = listener.getsockname()
        # A site can point its own name at 127.0.0.1, so a local server answers to local names only.
        hosts = (host, address, "localhost") if ip_address(address).is_loopback else ("*",)
        app = create_app(load_taggers(models or [BUNDLED], kb, lang), hosts)
        gc.freeze()  # or a full collection walks all of numba's objects, in the middle of a request
        on_ready(f"http://{host}:{port}/")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off")).run([listener])


def load_taggers(models: Sequence[str], kb: str, lang: str) -> dict[str, Tagger]:
    """Taggers by file name (by path where names repeat), warm, so that the first request is quick too."""
    names = [Path(model).name for model in models]
    taggers = {}
    for name, model in zip(names, models, strict=True):
        tagger = Tagger([] if model == BUNDLED else [model], kb=kb, lang=lang, max_candidates=None)
        for text in WARM_UP:
            tagger.tag(text)
        taggers[name if names.count(name) == 1 else model] = tagger
    return taggers


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such IPv4 address"
        raise UsageError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it each answer waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
