"""The routes: the page, `GET /api/models` and `POST /api/tag`."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ner_core.document import type_colour

if TYPE_CHECKING:
    from ner_core.pipeline import Tagger

MAX_CHARACTERS = 100_000
# JSON may spend twelve bytes on one character, as an escaped surrogate pair.
MAX_BODY_BYTES = 12 * MAX_CHARACTERS + 4096
TOO_LARGE = f"The limit is {MAX_CHARACTERS:,} characters. Use tag_corpus or the Python tagger for more."
EXAMPLE = 'Send UTF-8 JSON such as {"text": "Helen Carter flew to London."}.'


def create_app(taggers: Mapping[str, "Tagger"], hosts: Sequence[str] = ("*",)) -> Starlette:
    """Serve `taggers` by name, the first by default, to requests addressed to one of `hosts`."""

    async def list_models(request: Request) -> Response:
        return JSONResponse({"models": list(taggers), "max_characters": MAX_CHARACTERS})

    # A tagger is not thread-safe, so it runs on the event loop: one short request at a time.
    async def tag(request: Request) -> Response:
        asked = await _read_json(request)
        model = asked.get("model") or next(iter(taggers))
        if not isinstance(model, str) or model not in taggers:
            raise HTTPException(404, f"There is no model {model!a}. Choose among: {', '.join(taggers)}.")
        tagged = taggers[model].tag(_text_of(asked))
        colours = {entity.type: type_colour(entity.type) for entity in tagged.entities}
        return JSONResponse(tagged.to_dict() | {"model": model, "colours": colours})

    return Starlette(
        routes=[
            Route("/api/models", list_models),
            Route("/api/tag", tag, methods=["POST"]),
            Mount("/", StaticFiles(packages=[("ner_core.web", "static")], html=True)),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts)],
        exception_handlers={HTTPException: _as_json},
    )


async def _read_json(request: Request) -> dict[str, Any]:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, f"The request is too large. {TOO_LARGE}")
        asked = json.loads(body)
    except (ValueError, RecursionError, ClientDisconnect):
        raise HTTPException(400, f"The request is not JSON. {EXAMPLE}") from None
    if not isinstance(asked, dict) or not isinstance(asked.get("text"), str):
        raise HTTPException(400, f'The request has no string "text". {EXAMPLE}')
    if unknown := asked.keys() - {"text", "model"}:
        raise HTTPException(400, f'Unknown field {min(unknown)!a}. The fields are "text" and "model".')
    return asked


def _text_of(asked: dict[str, Any]) -> str:
    text: str = asked["text"]
    if len(text) > MAX_CHARACTERS:
        raise HTTPException(413, f"The text has {len(text):,} characters. {TOO_LARGE}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise HTTPException(400, f"The text has half of a surrogate pair at offset {error.start}.") from None
    return text


async def _as_json(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)
