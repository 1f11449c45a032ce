"""uvicorn's side of one connection, with no access log and no idle timer, and upgrading only to a WebSocket."""

from asyncio import Protocol
from typing import Any

from uvicorn.protocols.http.auto import AutoHTTPProtocol


def _web_socket(**arguments: Any) -> Protocol:
    from .websocket import WebSocket  # not at the top, since most runs open none

    return WebSocket(**arguments)


class _Quiet(AutoHTTPProtocol):  # type: ignore[misc,valid-type]
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.access_log = False  # it would print `?key=`
        self.ws_protocol_class = _web_socket


class _OnHttptools(_Quiet):
    """Java's HttpClient and `curl --http2` offer `Upgrade: h2c`, and expect a plain answer if it is not taken.

    httptools stops at the end of such a request's headers, so uvicorn would serve it with no body. Here the request
    is parsed again without the offer.
    """

    parser: Any

    def data_received(self, data: bytes) -> None:
        while True:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
                return
            except httptools.HttpParserUpgrade as upgrade:
                if self.parser.get_method() == b"CONNECT":  # it counts as an upgrade whatever its headers
                    self.send_400_response("This is not a proxy.")
                    return
                if self._get_upgrade() == b"websocket" and self.parser.get_method() == b"GET":
                    self.handle_websocket_upgrade()
                    return
                end_of_head = upgrade.args[0]
                data = self._head_without_offer() + data[end_of_head:]
                self.parser = httptools.HttpRequestParser(self)

    def on_response_complete(self) -> None:
        """uvicorn would set a timer to close the connection, which costs a twentieth of a replay."""
        if self.pipeline:
            super().on_response_complete()  # starts the next request, and so sets no timer
        elif not self.transport.is_closing():
            self.flow.resume_reading()

    def _should_upgrade(self) -> bool:
        """uvicorn asks only about a request that offers to. On a yes, it leaves that request to `data_received`."""
        return True

    def _head_without_offer(self) -> bytes:
        start_line = b"%b %b HTTP/1.1" % (self.parser.get_method(), self.url)
        lines = [b"%b: %b" % (name, value) for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join([start_line, *lines, b"", b""])


Connection: type[_Quiet] = _Quiet  # uvicorn's other parser, for PyPy, declines any other upgrade by itself
if AutoHTTPProtocol.__name__ == "HttpToolsProtocol":
    import httptools

    Connection = _OnHttptools
