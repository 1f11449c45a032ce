"""Where a call goes upstream, and with which headers."""

import re

from ..protocol.routes import Route
from ..protocol.wire import Headers, HttpRequest

# Strict about the location, because it becomes part of a host name.
_LOCATION = re.compile(r"(?:/upload)?/v[^/]+/projects/[^/]+/locations/([a-z0-9-]+)(?:/|:|$)")
_VERTEX = re.compile(r"(?:/upload)?/(?:v1beta1|v[^/]+/(?:projects|publishers))/")
_NOT_FORWARDED = (
    *(b"host", b"connection", b"keep-alive", b"content-length", b"transfer-encoding", b"te", b"upgrade", b"expect"),
    *(b"accept-encoding", b"proxy-authorization", b"proxy-connection", b"origin", b"referer"),
)


def google_base_url(path: str) -> str:
    if not _VERTEX.match(path):
        return "https://generativelanguage.googleapis.com"
    found = _LOCATION.match(path)
    if not found or found[1] == "global":
        return "https://aiplatform.googleapis.com"
    location = found[1]
    if location in ("us", "eu"):
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return f"https://{location}-aiplatform.googleapis.com"


def upstream_url(http: HttpRequest, upstream: str | None) -> str:
    return (upstream or http.meant_for or google_base_url(http.path)).rstrip("/") + http.target


def session_url(handshake: HttpRequest, upstream: str | None, setup: Route) -> str:
    """On Vertex, only a Live session's setup names the location."""
    if setup.vertex and not (upstream or handshake.meant_for):
        upstream = google_base_url(f"/v1beta1{setup.parent}/")
    return upstream_url(handshake, upstream)


def forwarded_headers(http: HttpRequest) -> Headers:
    return [(name, value) for name, value in http.headers.items() if name not in _NOT_FORWARDED]
