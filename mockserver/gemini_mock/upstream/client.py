"""The client for the live API. It follows no redirect and keeps no cookie."""

import inspect
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.request import getproxies, proxy_bypass

import httpx

from ..environment import is_loopback
from ..protocol.wire import HttpRequest
from .addressing import forwarded_headers

_TIMEOUTS = httpx.Timeout(900, connect=15, pool=None).as_dict()  # a model may think for minutes


class UpstreamError(Exception):
    """The upstream could not be reached, or broke off."""


class _Transport(httpx.AsyncHTTPTransport):
    # The method as it was before any patch: a vcrpy cassette in the user's test would capture the call, key and all.
    handle_async_request = inspect.unwrap(httpx.AsyncHTTPTransport.handle_async_request)


class Upstream:
    def __init__(self) -> None:
        self._transports: dict[tuple[str, str], _Transport] = {}

    @asynccontextmanager
    async def send(self, http: HttpRequest, url: str) -> AsyncIterator[httpx.Response]:
        try:
            headers, extensions = forwarded_headers(http), {"timeout": _TIMEOUTS}
            request = httpx.Request(http.method, url, headers=headers, content=http.body, extensions=extensions)
            response = await self._transport(request.url).handle_async_request(request)
            response.request = request
            try:
                yield response
            finally:
                await response.aclose()
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise UpstreamError(str(error) or type(error).__name__) from None

    def _transport(self, url: httpx.URL) -> _Transport:
        if (url.scheme, url.host) not in self._transports:
            limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
            try:
                self._transports[url.scheme, url.host] = _Transport(proxy=proxy_for(url), limits=limits)
            except (ValueError, ImportError) as error:
                raise UpstreamError(f"the proxy cannot be used: {error}") from None
        return self._transports[url.scheme, url.host]

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()


def proxy_for(url: httpx.URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_loopback(url.host) or proxy_bypass(url.host):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    return proxy
