"""ASGI's types, without importing Starlette for them, and the few things that ASGI cannot say."""

import socket
import struct
from collections.abc import Awaitable, Callable, MutableMapping
from functools import cache
from http import HTTPStatus
from typing import Any

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_HTTPTOOLS = "uvicorn.protocols.http.httptools_impl"


async def hang_up(receive: Receive) -> None:
    """Wait until the client has gone."""
    while (await receive())["type"] != "http.disconnect":
        pass


def send_whole(send: Send, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> bool:
    """Write a response in one step. False means that nothing was written, and that `send` must be used after all.

    ASGI takes two messages, and uvicorn checks every header again. That is an eighth of the cost of a replay.
    """
    cycle = send.__self__  # type: ignore[attr-defined]  # uvicorn's
    is_ordinary = type(cycle).__module__ == _HTTPTOOLS and cycle.keep_alive and cycle.scope["method"] != "HEAD"
    if not is_ordinary or cycle.disconnected or cycle.flow.write_paused:
        return False
    head = b"\r\n".join([_status_line(status), *map(b": ".join, headers), b"\r\n"])
    cycle.transport.writelines((head, body))
    cycle.response_started = cycle.response_complete = True
    cycle.on_response()
    return True


def close_after_response(send: Send) -> None:
    send.__self__.keep_alive = False  # type: ignore[attr-defined]  # uvicorn's


@cache
def _status_line(status: int) -> bytes:
    return f"HTTP/1.1 {status} {_PHRASES.get(status, '')}".encode()


async def reset(receive: Receive) -> None:
    """Drop the connection with a TCP reset."""
    transport = receive.__self__.transport  # type: ignore[attr-defined]  # uvicorn's; ASGI has no message for this
    abort(transport)
    await hang_up(receive)


def abort(transport: Any) -> None:
    if not transport.is_closing():
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        transport.abort()
