"""Accepting connections. One port speaks both plain HTTP and TLS, and a connection's first byte tells which.

It must be one port, since Python's SDK turns an `http` base URL into `wss` for the Live API.
"""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

_TLS_HANDSHAKE = b"\x16"
_HELLO_BYTES = 65536
_SECONDS_TO_FREE_A_DESCRIPTOR = 0.1


class Doorway:
    def __init__(
        self,
        listener: socket.socket,
        new_protocol: Callable[[], asyncio.Protocol],
        tls_context: Callable[[], ssl.SSLContext | None],
    ) -> None:
        """`tls_context` is asked at each handshake. If it gives None, the connection is closed."""
        self._listener = listener
        self._new_protocol = new_protocol
        self._tls_context = tls_context
        self._loop = asyncio.get_running_loop()
        self._silent: set[socket.socket] = set()  # accepted, but with no first byte yet
        self._entering: set[asyncio.Task[None]] = set()
        self._pause: asyncio.TimerHandle | None = None
        listener.setblocking(False)
        self._open()

    async def close(self) -> None:
        if self._pause:
            self._pause.cancel()
        self._loop.remove_reader(self._listener.fileno())
        self._listener.close()
        for connection in self._silent:
            self._loop.remove_reader(connection.fileno())
            connection.close()
        await asyncio.sleep(0)  # a task that is cancelled before it has begun would leave its socket open
        for task in self._entering:
            task.cancel()
        await asyncio.gather(*self._entering, return_exceptions=True)

    def _open(self) -> None:
        self._loop.add_reader(self._listener.fileno(), self._accept)

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
        except (BlockingIOError, ConnectionError):  # the client has left already
            return
        except OSError:  # the process has too many open files, and trying again at once would spin
            self._loop.remove_reader(self._listener.fileno())
            self._pause = self._loop.call_later(_SECONDS_TO_FREE_A_DESCRIPTOR, self._open)
            return
        connection.setblocking(False)
        self._silent.add(connection)
        self._loop.add_reader(connection.fileno(), self._greet, connection)

    def _greet(self, connection: socket.socket) -> None:
        self._loop.remove_reader(connection.fileno())
        self._silent.remove(connection)
        first_byte = b""
        with suppress(OSError):
            first_byte = connection.recv(1, socket.MSG_PEEK)
        context = None
        if first_byte == _TLS_HANDSHAKE:
            context = self._tls_context()
            if context is None:
                _turn_away(connection)
                return
        task = self._loop.create_task(self._enter(connection, context))
        self._entering.add(task)
        task.add_done_callback(self._entering.remove)

    async def _enter(self, connection: socket.socket, context: ssl.SSLContext | None) -> None:
        try:
            await self._loop.connect_accepted_socket(self._new_protocol, connection, ssl=context)
        except OSError:  # the handshake failed, and the client has its own error for that
            connection.close()


def _turn_away(connection: socket.socket) -> None:
    with connection, suppress(OSError):
        connection.recv(_HELLO_BYTES)  # closing with unread data would be a reset, which clients retry
        connection.send(b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\n")
