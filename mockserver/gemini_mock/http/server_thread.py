"""uvicorn in a thread: quick to start and stop, and leaving the process's logging and signals alone."""

import asyncio
import os
import socket
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import uvicorn

from ..environment import THREAD_NAME
from ..errors import MockError
from .app import App
from .connection import Connection
from .doorway import Doorway

_IDLE_SECONDS = 3600  # closing an idle connection would race with a client that is about to reuse it
_BACKLOG = 2048


class _Config(uvicorn.Config):
    def configure_logging(self) -> None:
        """uvicorn's loggers are global, and may be serving the user's own app."""

    def get_loop_factory(self) -> Callable[[], asyncio.AbstractEventLoop] | None:
        if sys.platform == "win32":
            return asyncio.SelectorEventLoop  # the default loop there cannot wait for a socket's first byte
        return super().get_loop_factory()


class _Server(uvicorn.Server):
    """Waits on an event where uvicorn polls ten times a second, and hangs up on clients where it waits for them."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, app: App) -> None:
        super().__init__(config)
        self.running: Future[asyncio.AbstractEventLoop] = Future()
        self.stopping = asyncio.Event()
        self._listener, self._app = listener, app

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._doorway = Doorway(self._listener, self._new_connection, self._app.tls_context)
        self.started = True

    def _new_connection(self) -> asyncio.Protocol:
        return Connection(config=self.config, server_state=self.server_state, app_state={})

    async def main_loop(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(thread_name_prefix=THREAD_NAME))
        self.running.set_result(loop)
        await self.stopping.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._doorway.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=1)


class ServerThread:
    def __init__(self, app: App, host: str, port: int) -> None:
        self._socket = _listen(host, port)
        self.address = _address_of(self._socket)
        config = _Config(
            app,
            http=Connection,
            ws="none",
            lifespan="off",
            interface="asgi3",
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
        )
        self._server = _Server(config, self._socket, app)
        self._thread = threading.Thread(target=self._run, name=THREAD_NAME, daemon=True)
        self._thread.start()
        self._loop = self._server.running.result()

    def _run(self) -> None:
        try:
            self._server.run()
        except BaseException as error:
            if self._server.running.done():
                raise
            self._server.running.set_exception(error)
        finally:
            self._socket.close()

    def wait_for(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._server.stopping.set)
        self._thread.join()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET
    if ":" in host:
        family = socket.AF_INET6
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError, TypeError) as error:
        raise MockError(f"cannot listen on {host} port {port}: {_cause(error)}. Port 0 picks a free one.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # accepted sockets inherit this and the next
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # we close no idle connection, even a dead one
    return listener


def _cause(error: Exception) -> str:
    """Without the address, which `create_server` adds to its own message."""
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return os.strerror(error.errno)
    return str(error)


def _address_of(listener: socket.socket) -> tuple[str, int]:
    """Where a client on this machine reaches it."""
    host, port = listener.getsockname()[:2]
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port
