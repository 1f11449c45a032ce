"""Whether a project's vcrpy filters would take something out of a body that we are about to save.

We do not apply them, since a request must still match after it has been saved. But they may be all that keeps a secret
out of the file, so a test fails rather than save what they would have removed.
"""

from copy import deepcopy
from typing import Any

import msgspec

from gemini_mock import Exchange

from .vcr_cassette import VcrCassette

_ADVICE = (
    "Nothing was saved in the cassette. gemini-mock does not apply vcrpy's filters to bodies: name that text in the"
    " setting `gemini_redact`, or make the filter leave Gemini's calls alone."
)


def objections(shared: VcrCassette, exchanges: list[Exchange]) -> list[str]:
    found = []
    for exchange in exchanges:
        call = f"{exchange.method} {exchange.url}"
        try:
            part = _part_that_is_filtered(shared, exchange)
        except KeyError:  # a filter looked for a header that we have already removed
            continue
        except Exception as error:
            found.append(f"Your vcrpy filters raised {error!r} for {call}. {_ADVICE}")
            continue
        if part:
            found.append(f"Your vcrpy filters change the {part} of {call}. {_ADVICE}")
    return list(dict.fromkeys(found))


def _part_that_is_filtered(shared: VcrCassette, exchange: Exchange) -> str | None:
    from vcr.request import Request

    request = Request(exchange.method, exchange.url, exchange.request_body, dict(exchange.request_headers))
    response = {
        "status": {"code": exchange.status, "message": ""},
        "headers": {name: [value] for name, value in exchange.headers.items()},
        "body": {"string": exchange.body},
    }
    filtered = _filtered(shared, request, response)
    if filtered is None:  # they would drop the whole call, which says nothing about its text
        return None
    request, response = filtered
    if _meaning(request.body) != _meaning(exchange.request_body):
        return "request"
    if _meaning(response.get("body", {}).get("string")) != _meaning(exchange.body):
        return "response"
    return None


def _filtered(shared: VcrCassette, request: Any, response: Any) -> tuple[Any, Any] | None:
    """In the order in which vcrpy applies them."""
    cassette = shared.cassette
    request = shared.request_filter(request)
    response = cassette._before_record_response(deepcopy(response))
    if not request or response is None:
        return None
    hooks = getattr(cassette, "_before_save_interaction", None)  # these came after version 8
    if not hooks:
        return request, response
    from vcr.cassette import _run_hooks

    interaction: tuple[Any, Any] | None = _run_hooks(hooks, request, response, cassette)
    return interaction


def _meaning(body: Any) -> object:
    """A filter often parses a body and writes it again, with other spacing."""
    if isinstance(body, str):
        body = body.encode(errors="replace")
    if not isinstance(body, bytes):
        return body or b""
    try:
        return msgspec.json.decode(body)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return body
