"""What a format must provide, and the fields that all formats share. A malformed entry raises ValueError."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..exchange import Exchange

T = TypeVar("T")
Fields = dict[str, Any]

_KINDS: dict[type, str] = {dict: "a mapping", list: "a list", str: "text"}


class NoReply(Exception):
    """An entry is a call to Gemini, but holds nothing to replay. The message says why."""


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    keys: tuple[str, ...]  # the way from the top of the document to the list of entries
    recognizes: Callable[[Fields], bool]  # asked only of a document that has the first of those keys
    read: Callable[[Fields, Fields], Exchange | None]  # request and response; None for a call to another service
    closing_key: str | None = None  # the tool writes it last, so a file without it was cut short
    drops_bodies: bool = False  # the tool saves a reply that it could not keep just as it saves an empty one


def required(fields: Any, key: str, kind: type[T]) -> T:
    value = None
    if isinstance(fields, dict):
        value = fields.get(key)
    if value is None:
        raise ValueError(f"`{key}` is missing")
    if not isinstance(value, kind):
        raise ValueError(f"`{key}` is not {_KINDS[kind]}")
    return value


def optional(fields: Fields, key: str, kind: type[T]) -> T:
    if not fields.get(key):
        return kind()
    return required(fields, key, kind)


def first_request(document: Fields) -> Fields | None:
    """The first request under `interactions`, which tells apart the tools that use that key."""
    match document["interactions"]:
        case [{"request": dict(request)}, *_]:
            return request
    return None


def method(request: Fields) -> str:
    name = required(request, "method", str)
    if not (name.isascii() and name.isalpha()):
        raise ValueError(f"{name!r} is not an HTTP method")
    return name.upper()


def status(code: Any) -> int:
    if isinstance(code, float) and code.is_integer():  # from a tool that has one type for all numbers
        code = int(code)
    if not isinstance(code, int | str) or not str(code).isdecimal() or not 100 <= int(code) <= 599:
        raise ValueError("the response has no valid status code")
    return int(code)


def headers(message: Fields) -> dict[str, str]:
    """Headers saved as a mapping from each name to a value or a list of values."""
    found = {}
    for name, value in optional(message, "headers", dict).items():
        # The usual case is spelled out, because headers are most of a cassette's values.
        if type(name) is str and type(value) is list and len(value) == 1 and type(value[0]) is str:
            found[name.lower()] = value[0]
        elif isinstance(value, list):
            found[_text(name).lower()] = ", ".join(map(_text, value))
        elif value is not None:
            found[_text(name).lower()] = _text(value)
    return found


def body(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, bytes):
        return value
    if value is None:
        return b""
    raise ValueError("a body is neither text nor binary")


def base64_body(text: str | bytes) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError as error:
        raise ValueError("a body is not whole base64") from error


def json_body(value: Any) -> bytes:
    """A body that the tool saved parsed."""
    import msgspec  # here, since most cassettes hold no parsed body

    try:
        try:
            return msgspec.json.encode(value)
        except TypeError:  # rare, so it is not worth a walk through every body
            return msgspec.json.encode(_with_text_keys(value))
    except (TypeError, RecursionError) as error:
        raise ValueError(f"a parsed body cannot be written as JSON: {error}") from error


def _with_text_keys(value: Any) -> Any:
    """A Python client may have given `True` or `None` as a key. It was sent as text, but msgspec refuses it."""
    if isinstance(value, list):
        return [_with_text_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    spelled = {}
    for key, item in value.items():
        if key is None or isinstance(key, bool):
            key = json_body(key).decode()
        spelled[key] = _with_text_keys(item)
    return spelled


def request_body(method: str, saved: bytes | None, length: object) -> bytes | None:
    """Tell a request that had no body from one whose body was not kept, by the length noted for it, if any."""
    if saved:
        return saved
    if method in ("GET", "HEAD", "DELETE", "OPTIONS") or str(length) == "0":
        return b""
    if str(length).isdecimal():
        return None
    return saved


def lost_its_reply(exchange: Exchange, drops_bodies: bool) -> bool:
    """Tell a reply that had no body from one whose body was not kept."""
    if exchange.body or _is_known_to_be_empty(exchange):
        return False
    # The other tools save what the application read, and are believed unless the reply states a length.
    return drops_bodies or "content-length" in exchange.headers


def _is_known_to_be_empty(exchange: Exchange) -> bool:
    if exchange.method in ("HEAD", "OPTIONS") or exchange.headers.get("content-length") == "0":
        return True
    if exchange.status in (204, 205) or 300 <= exchange.status <= 399:
        return True
    # Until its last chunk, a resumable upload is answered with headers alone.
    upload_status = exchange.headers.get("x-goog-upload-status")
    return "x-goog-upload-url" in exchange.headers or upload_status in ("active", "cancelled")


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise ValueError("a header is not text")
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return str(value)
