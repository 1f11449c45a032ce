"""Sends Python's connections for the live API to the mock, and stops those that cannot be sent there.

A look-up of a live host gives a marker address. A connection to the marker goes to the mock. The TLS handshake on that
connection uses the mock's context in place of the client's, so no other connection ever trusts our authority.
"""

import _socket
import asyncio
import os
import socket
import ssl
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn, Protocol

from gemini_mock import environment

from . import socket_block
from .live_hosts import LiveApiError, explanation_for, is_live
from .patches import Original, Patches

if TYPE_CHECKING:
    from gemini_mock import MockServer

# A look-up cannot simply give the mock's address, since some clients keep their own port. This one is on loopback, so
# a client that remembers it after the test reaches no other machine.
_MARKER = "127.71.77.1"
_MARKERS = (_MARKER, _MARKER.encode())


class Destination(Protocol):
    @property
    def address(self) -> tuple[str, int] | None:
        """The mock's, if it is running."""

    def reach(self) -> "MockServer":
        """The mock, ready for the running test."""

    def note_stopped(self, host: str) -> None: ...


class Detour:
    def __init__(self, destination: Destination, live_hosts: Sequence[str]) -> None:
        self._destination = destination
        self._live_hosts = live_hosts
        self._awaiting_handshake: deque[None] = deque()  # one for each redirected connection; safe between threads

    def install(self, patches: Patches) -> None:
        socket_block.put_off_until_connecting(patches)
        patches.wrap(socket, "getaddrinfo", self._look_up)
        patches.wrap(socket, "gethostbyname", self._look_up)
        self.install_connect(patches)
        for loop_type in _loop_types():
            patches.wrap(loop_type, "create_connection", self._create_connection)
        for resolver_type, method in _other_resolvers():
            patches.wrap(resolver_type, method, self._resolve)
        for context_type in _context_types():
            patches.wrap(context_type, "wrap_socket", self._wrap_socket)
            patches.wrap(context_type, "wrap_bio", self._wrap_bio)

    def install_connect(self, patches: Patches) -> None:
        """Call this again after a plugin that blocks the network has replaced these functions."""
        patches.wrap(socket.socket, "connect", self._connector(_socket.socket.connect))
        patches.wrap(socket.socket, "connect_ex", self._connector(_socket.socket.connect_ex))

    def _is_redirected(self, host: object) -> bool:
        is_for_gemini = host in _MARKERS or is_live(host, self._live_hosts)
        return is_for_gemini and not _is_the_recorder()

    def _is_the_mock(self, address: object) -> bool:
        return address is not None and address == self._destination.address

    def _stop(self, host: Any) -> NoReturn:
        name = os.fsdecode(host)
        self._destination.note_stopped(name)
        raise LiveApiError(f"gemini-mock: {explanation_for(name)}")

    def _look_up(self, original: Original, host: object, *arguments: Any, **keywords: Any) -> Any:
        if self._is_redirected(host):
            host = _MARKER
        return original(host, *arguments, **keywords)

    def _resolve(self, original: Original, resolver: object, host: object, *arguments: Any, **keywords: Any) -> Any:
        if self._is_redirected(host):
            host = _MARKER
        return original(resolver, host, *arguments, **keywords)

    def _connector(self, unpatched: Original) -> Callable[..., Any]:
        def connect(original: Original, client: socket.socket, address: Any) -> Any:
            if isinstance(address, tuple) and address and self._is_redirected(address[0]):
                if client.family != socket.AF_INET:
                    self._stop(address[0])
                address = self._redirected_address()
            if self._is_the_mock(address):
                return unpatched(client, address)  # past any plugin that blocks the network
            return original(client, address)

        return connect

    def _redirected_address(self) -> tuple[str, int]:
        self._awaiting_handshake.append(None)
        return self._destination.reach().address

    def _create_connection(
        self, original: Original, loop: object, factory: object, host: Any = None, port: Any = None, **keywords: Any
    ) -> Any:
        """Only here does an event loop tell both where a connection goes and whether it will use TLS."""
        asked_for = host
        if self._is_redirected(host):
            host, port = self._redirected_address()
        peer = _peer_of(keywords.get("sock")) or (host, port)
        if keywords.get("ssl") and self._is_the_mock(peer):
            keywords["ssl"] = self._destination.reach().ssl_context
            keywords["server_hostname"] = keywords.get("server_hostname") or asked_for or peer[0]
        return original(loop, factory, host, port, **keywords)

    def _wrap_socket(
        self,
        original: Original,
        context: ssl.SSLContext,
        sock: socket.socket,
        server_side: bool = False,
        do_handshake_on_connect: bool = True,
        suppress_ragged_eofs: bool = True,
        server_hostname: Any = None,
        session: ssl.SSLSession | None = None,
    ) -> Any:
        arguments = sock, server_side, do_handshake_on_connect, suppress_ragged_eofs
        peer = _peer_of(sock)
        is_for_gemini = self._is_redirected(server_hostname)
        if self._is_the_mock(peer) or (is_for_gemini and peer is None):  # one that connects later is redirected then
            ours = self._destination.reach().ssl_context
            if context is not ours:
                return ours.wrap_socket(*arguments, server_hostname or "localhost")
        elif is_for_gemini:
            self._stop(server_hostname)
        return original(context, *arguments, server_hostname, session)

    def _wrap_bio(
        self,
        original: Original,
        context: ssl.SSLContext,
        incoming: ssl.MemoryBIO,
        outgoing: ssl.MemoryBIO,
        server_side: bool = False,
        server_hostname: Any = None,
        session: ssl.SSLSession | None = None,
    ) -> Any:
        """There is no socket to ask here. If we guess wrong, the handshake fails, since only we are trusted."""
        if self._is_redirected(server_hostname):
            ours = self._destination.reach().ssl_context
            if context is not ours:
                if not self._awaiting_handshake:
                    self._stop(server_hostname)
                self._awaiting_handshake.pop()
                return ours.wrap_bio(incoming, outgoing, server_side, server_hostname)
        return original(context, incoming, outgoing, server_side, server_hostname, session)


def _is_the_recorder() -> bool:
    return threading.current_thread().name.startswith(environment.THREAD_NAME)


def _peer_of(client: socket.socket | None) -> Any:
    if client is not None:
        with suppress(OSError):
            return client.getpeername()
    return None


def _loop_types() -> list[type]:
    types: list[type] = [asyncio.BaseEventLoop]
    if "uvloop" in sys.modules:
        types.append(sys.modules["uvloop"].Loop)
    return types


def _other_resolvers() -> list[tuple[type, str]]:
    """The methods that look a host up without asking `socket`."""
    resolvers = []
    if "uvloop" in sys.modules:
        resolvers.append((sys.modules["uvloop"].Loop, "getaddrinfo"))
    if "aiohttp" in sys.modules:
        resolvers.append((sys.modules["aiohttp"].AsyncResolver, "resolve"))
    return resolvers


@cache
def _context_types() -> set[type]:
    """truststore's contexts would check our certificate against the system's store after the handshake."""
    types: set[type] = {ssl.SSLContext}
    with suppress(ImportError):
        types.add(import_module("truststore").SSLContext)
    return types
