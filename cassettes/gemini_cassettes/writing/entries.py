"""An exchange in vcrpy's shape."""

from http.client import responses
from types import SimpleNamespace
from typing import Any

import orjson

from ..bodies import WIRE_HEADERS
from ..exchange import Exchange
from ..formats.vcrpy import NOTES_FORMAT, NOTES_KEY


def entry_of(exchange: Exchange) -> dict[str, Any]:
    """The item for `interactions`, with both bodies null: each syntax has its own way to hold them."""
    # Imported late: it takes a quarter of a second, which must not delay the start.
    from vcr.request import Request
    from vcr.serialize import serialize

    request = Request(exchange.method, exchange.url, None, _kept(exchange.request_headers))
    response = {
        "body": {"string": None},
        "headers": {name: [value] for name, value in _kept(exchange.headers).items()},
        "status": {"code": exchange.status, "message": responses.get(exchange.status, "")},
        NOTES_KEY: merged_notes({}, exchange),
    }
    first_entry = SimpleNamespace(serialize=lambda document: document["interactions"][0])
    return dict(serialize({"requests": [request], "responses": [response]}, first_entry))


def merged_notes(response: dict[str, Any], exchange: Exchange) -> dict[str, Any]:
    return {**(response.get(NOTES_KEY) or {}), **exchange.notes, "format": NOTES_FORMAT}


def request_fields(request: dict[str, Any], exchange: Exchange) -> dict[str, Any]:
    """What a saved request becomes. Its body stays parsed if it was and can be, and is otherwise bytes or None."""
    headers = {name: [value] for name, value in _kept(exchange.request_headers).items()}
    fields = {"method": exchange.method, "uri": exchange.url, "headers": headers}
    if "parsed_body" in request and exchange.request_body:
        try:
            return {**fields, "parsed_body": orjson.loads(exchange.request_body)}
        except orjson.JSONDecodeError:
            pass
    return {**fields, "body": exchange.request_body}


def _kept(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in sorted(headers.items()) if name not in WIRE_HEADERS}
