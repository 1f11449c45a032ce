"""Bodies as the application saw them: decompressed, and with a content type."""

import gzip
import io
import re
import zlib

from . import limits
from .exchange import Exchange

JSON = "application/json; charset=UTF-8"
SSE = "text/event-stream"

WIRE_HEADERS = ("content-encoding", "content-length", "transfer-encoding")  # untrue once a body is decoded

_GZIP_MAGIC = b"\x1f\x8b"
_SSE_START = re.compile(rb"\s*(?:data|event|id|retry|):")
_JSON_START = re.compile(rb"\s*(?:[\[{]|\Z)")


def as_text(body: bytes) -> str | None:
    """The body as text, or None if it is binary."""
    try:
        return body.decode()
    except UnicodeDecodeError:
        return None


def infer_content_type(body: bytes) -> str:
    if _SSE_START.match(body):
        return SSE
    if _JSON_START.match(body):
        return JSON
    return "application/octet-stream" if as_text(body) is None else "text/plain; charset=UTF-8"


class BodyDecoder:
    """Decodes the exchanges of one file, which share one allowance for decompression."""

    def __init__(self) -> None:
        self._allowance = limits.DECOMPRESSED_BYTES

    def decode(self, exchange: Exchange) -> None:
        sent, received = exchange.request_headers, exchange.headers
        if exchange.request_body:
            exchange.request_body = self._decompress(exchange.request_body, sent.get("content-encoding"))
        exchange.body = self._decompress(exchange.body, _response_encoding(exchange))
        for name in WIRE_HEADERS:
            sent.pop(name, None)
            received.pop(name, None)
        if not received.get("content-type"):
            received["content-type"] = infer_content_type(exchange.body)

    def _decompress(self, body: bytes, encoding: str | None) -> bytes:
        encoding = (encoding or "identity").lower()
        # Many recorders decompress and keep the header. Compressed data is not valid text.
        if encoding == "identity" or as_text(body) is not None:
            return body
        try:
            if encoding in ("gzip", "x-gzip"):
                if not body.startswith(_GZIP_MAGIC):
                    return body
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(self._allowance + 1)
            elif encoding == "deflate":
                body = _inflate(body, self._allowance + 1)
            else:
                raise ValueError(f"a body is compressed with {encoding!r}; only gzip and deflate can be read")
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"a {encoding} body is damaged: {error}") from error
        self._allowance -= len(body)
        if self._allowance < 0:
            raise ValueError(f"bodies decompress past the limit of {limits.DECOMPRESSED_BYTES // limits.MB} MB")
        return body


def _response_encoding(exchange: Exchange) -> str | None:
    """Header filters often remove the encoding and leave the body compressed. A download may really be gzip."""
    content_type = exchange.headers.get("content-type") or JSON
    if exchange.body.startswith(_GZIP_MAGIC) and content_type.startswith(("application/json", "text/")):
        return exchange.headers.get("content-encoding") or "gzip"
    return exchange.headers.get("content-encoding")


def _inflate(body: bytes, at_most: int) -> bytes:
    # Servers send `deflate` both with zlib's header and without.
    has_header = body[0] & 0x0F == zlib.DEFLATED and int.from_bytes(body[:2]) % 31 == 0
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    inflated = stream.decompress(body, at_most)
    if not stream.eof and len(inflated) < at_most:
        raise EOFError("it is cut short")
    return inflated
