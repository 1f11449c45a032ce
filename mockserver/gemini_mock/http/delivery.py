"""Putting a response on the wire."""

from ..protocol.wire import Headers, Response
from .asgi import Receive, Send


async def deliver(response: Response, extra: Headers, receive: Receive, send: Send) -> None:
    if response.delay or response.interval or response.ending:
        from .pacing import PacedResponse  # most runs never wait, and so never load sse-starlette

        await PacedResponse(response, extra).deliver(receive, send)
        return
    body = b"".join(response.pieces) if response.status not in (204, 304) else b""
    headers = [*response.headers, *extra, (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def linked(links: Headers, base_url: bytes) -> Headers:
    return [(name, base_url + path) for name, path in links]
