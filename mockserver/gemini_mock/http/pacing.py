"""Responses that wait between their pieces, or never end."""

import asyncio
from collections.abc import AsyncIterator

from uvicorn import Server

from ..protocol.wire import Headers, Response
from . import asgi

# Importing sse-starlette patches every uvicorn server in the process, the user's own among them.
_handle_exit = Server.handle_exit
from sse_starlette import EventSourceResponse  # noqa: E402

Server.handle_exit = _handle_exit  # type: ignore[method-assign]

_BEFORE_RESET = 0.05  # a reset discards what the client has not read yet


class EventStream(EventSourceResponse):
    """It sends only what it is given, and ends only with its own content or its own client."""

    @staticmethod
    async def _listen_for_exit_signal() -> None:
        """Its flag is global and never cleared, so once any server had stopped, our streams would end empty."""
        await asyncio.Event().wait()

    listen_for_exit_signal = _listen_for_exit_signal  # its name before sse-starlette 2.2

    async def _ping(self, send: asgi.Send) -> None:
        """One ping would break google-genai's parser. Older versions take `ping=0` to mean pings without pause."""
        await asyncio.Event().wait()


class PacedResponse(EventStream):
    def __init__(self, response: Response, headers: Headers) -> None:
        super().__init__(self._pieces(), response.status)
        self.raw_headers = headers  # in place of its own, which Gemini does not send
        self._response = response

    async def deliver(self, receive: asgi.Receive, send: asgi.Send) -> None:
        self._receive = receive
        if self._response.delay:
            try:
                return await asyncio.wait_for(asgi.hang_up(receive), self._response.delay)
            except asyncio.TimeoutError:
                pass
        return await self({"type": "http", "method": "POST"}, receive, send)

    async def _pieces(self) -> AsyncIterator[bytes]:
        response = self._response
        for number, piece in enumerate(response.pieces):
            if number and response.interval:
                await asyncio.sleep(response.interval)
            yield piece
        if response.ending == "reset":
            await asyncio.sleep(_BEFORE_RESET)
            await asgi.reset(self._receive)
        if response.ending:
            await asyncio.Event().wait()  # cancelled when the client has gone
