"""go-vcr, cassette versions 1 and 2."""

from ..exchange import Exchange
from ..urls import is_gemini_url
from . import common
from .common import Fields, Format, required


def _recognizes(document: Fields) -> bool:
    request = common.first_request(document)
    if request is None:
        return document.get("version") == 2
    return "version" in document and not request.keys().isdisjoint({"url", "proto", "form"})


def _read(request: Fields, response: Fields) -> Exchange | None:
    url = required(request, "url", str)
    if not is_gemini_url(url):
        return None
    method = common.method(request)
    return Exchange(
        method=method,
        url=url,
        request_body=common.request_body(method, common.body(request.get("body")), request.get("content_length")),
        status=common.status(response.get("code")),
        body=common.body(response.get("body")),
        request_headers=common.headers(request),
        headers=common.headers(response),
    )


FORMAT = Format("go-vcr", ("interactions",), _recognizes, _read)
