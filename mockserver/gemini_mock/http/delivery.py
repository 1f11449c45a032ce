"""Putting a response on the wire."""

from msgspec import Struct

from ..protocol.wire import Headers, Response
from .asgi import Receive, Scope, Send, send_whole


class Caller(Struct, frozen=True, gc=False):
    """The client that waits for a response."""

    scope: Scope
    receive: Receive
    send: Send
    namespace: str
    added_headers: Headers  # for every response, such as those of CORS

    def headers_for(self, headers: Headers, links: Headers | None) -> Headers:
        """`links` hold paths, which become URLs of this server, in the caller's namespace."""
        headers = headers + self.added_headers
        if links:
            base_url = self._base_url()
            headers += [(name, base_url + path) for name, path in links]
        return headers

    def _base_url(self) -> bytes:
        host = dict(self.scope["headers"]).get(b"host") or "{}:{}".format(*self.scope["server"]).encode()
        origin = b"%b://%b" % (self.scope["scheme"].encode(), host)
        if self.namespace:
            return b"%b/ns/%b" % (origin, self.namespace.encode("latin-1"))
        return origin


async def deliver(response: Response, caller: Caller) -> None:
    headers = caller.headers_for(response.headers, response.links)
    if response.delay or response.interval or response.ending:
        from .pacing import PacedResponse  # most runs never wait, and so never load sse-starlette

        await PacedResponse(response, headers).deliver(caller.receive, caller.send)
        return
    body = b"".join(response.pieces)
    if response.status in (204, 304):  # HTTP allows these no body
        body = b""
    headers.append((b"content-length", b"%d" % len(body)))
    if send_whole(caller.send, response.status, headers, body):
        return
    await caller.send({"type": "http.response.start", "status": response.status, "headers": headers})
    await caller.send({"type": "http.response.body", "body": body})
