"""Keeping web pages out. A page in the user's browser can reach loopback, and could read cassettes or spend a key."""

import ipaddress
from collections.abc import Collection
from functools import lru_cache

from ..protocol.wire import Headers


def is_loopback(host: str) -> bool:
    host = host.lower().strip("[]").removesuffix(".")
    try:
        return host == "localhost" or host.endswith(".localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@lru_cache(maxsize=64)
def _names_loopback(header: bytes) -> bool:
    host = header.decode("latin-1")
    return is_loopback(host if host.endswith("]") or ":" not in host else host.rpartition(":")[0])


def objection(headers: dict[bytes, bytes], on_loopback: bool, origins: Collection[str]) -> str | None:
    """Why the request may not be served, if it may not."""
    # A page can point a name of its own at 127.0.0.1, but cannot hide that name.
    if on_loopback and not _names_loopback(headers.get(b"host", b"localhost")):
        return "the Host header must name loopback. To be reached by another name, serve with --host 0.0.0.0."
    if (origin := headers.get(b"origin")) is not None:
        allowed = "*" in origins or origin.decode("latin-1") in origins
        return None if allowed else "requests from web pages are refused. To allow one, serve with --cors ORIGIN."
    if headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
        return "requests from web pages are refused."
    return None


def cors_headers(headers: dict[bytes, bytes]) -> Headers:
    """For a request whose origin is allowed."""
    return [
        (b"access-control-allow-origin", headers[b"origin"]),
        (b"access-control-allow-methods", b"GET, POST, PATCH, PUT, DELETE"),
        (b"access-control-allow-headers", headers.get(b"access-control-request-headers", b"*")),
        (b"access-control-expose-headers", b"*"),
        (b"vary", b"origin"),
    ]
