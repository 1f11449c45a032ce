"""A small HTTP client: httpx would take longer over a million requests than the server does."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from httptools import HttpResponseParser

from ...measuring import require
from ...servers import HOST, Server


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._parser = HttpResponseParser(self)
        self.body, self.is_whole = b"", False
        self.headers: dict[str, str] = {}
        self.sent = 0

    @property
    def address(self) -> str:
        host, port = self._writer.get_extra_info("peername")
        return f"{host}:{port}"

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.decode().lower()] = value.decode()

    def on_body(self, piece: bytes) -> None:
        self.body += piece

    def on_message_complete(self) -> None:
        self.is_whole = True

    def send(self, path: str, body: bytes = b"", method: str = "POST", headers: dict | None = None) -> None:
        self.body, self.is_whole = b"", False
        self.headers = {}
        self.sent += 1
        head = f"{method} {path} HTTP/1.1\r\nhost: {HOST}\r\ncontent-type: application/json\r\n"
        for name, value in (headers or {}).items():
            head += f"{name}: {value}\r\n"
        self._writer.write(b"%bcontent-length: %d\r\n\r\n%b" % (head.encode(), len(body), body))

    async def read_more(self) -> None:
        data = await self._reader.read(2**16)
        require(data, f"the server hung up after {self.body[-200:]!r}")
        self._parser.feed_data(data)

    async def call(
        self,
        path: str,
        body: bytes = b"",
        method: str = "POST",
        status: int = 200,
        has: str = "",
        headers: dict | None = None,
    ) -> bytes:
        self.send(path, body, method, headers)
        while not self.is_whole:
            await self.read_more()
        got = self._parser.get_status_code()
        require(
            got == status and has.encode() in self.body,
            f"{method} {path} {body[:200]!r}: expected {status} with {has!r}, got {got} {self.body[:500]!r}",
        )
        return self.body


@asynccontextmanager
async def connect(server: Server) -> AsyncIterator[Connection]:
    reader, writer = await asyncio.open_connection(HOST, server.port)
    try:
        yield Connection(reader, writer)
    finally:
        writer.close()
