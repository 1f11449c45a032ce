"""What a format must provide, and the fields that all formats share. A malformed entry raises ValueError."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..exchange import Exchange

T = TypeVar("T")
Fields = dict[str, Any]

_KINDS: dict[type, str] = {dict: "a mapping", list: "a list", str: "text"}


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    keys: tuple[str, ...]  # the way from the top of the document to the list of entries
    recognizes: Callable[[Fields], bool]  # asked only of a document that has the first of those keys
    read: Callable[[Fields, Fields], Exchange | None]  # request and response; None for a call to pass over
    closing_key: str | None = None  # the tool writes it last, so a file without it was cut short


def required(fields: Any, key: str, kind: type[T]) -> T:
    value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"`{key}` is missing" if value is None else f"`{key}` is not {_KINDS[kind]}")
    return value


def optional(fields: Fields, key: str, kind: type[T]) -> T:
    return required(fields, key, kind) if fields.get(key) else kind()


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
        elif value is not None:
            found[_text(name).lower()] = ", ".join(map(_text, value)) if isinstance(value, list) else _text(value)
    return found


def body(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if value is None or isinstance(value, bytes):
        return value or b""
    raise ValueError("a body is neither text nor binary")


def base64_body(text: str | bytes) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError as error:
        raise ValueError("a body is not whole base64") from error


def json_body(value: Any) -> bytes:
    """A body that the tool saved parsed."""
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
    except (TypeError, RecursionError) as error:
        raise ValueError(f"a parsed body cannot be written as JSON: {error}") from error


def request_body(method: str, saved: bytes | None, length: object) -> bytes | None:
    """Tell a request that had no body from one whose body was not kept, by the length noted for it, if any."""
    if saved or method in ("GET", "HEAD", "DELETE", "OPTIONS") or str(length) == "0":
        return saved or b""
    return None if str(length).isdecimal() else saved


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise ValueError("a header is not text")
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
