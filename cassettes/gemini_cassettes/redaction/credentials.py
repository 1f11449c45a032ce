"""Credentials: where a call carries them, and finding them again however they are escaped."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import unquote

from ..spans import Span

SHORTEST = 16  # a shorter one, such as "test", is likely to be an ordinary word as well
LONGEST = 8192
REMEMBERED = 128

IN_QUERY = re.compile(r"(?<=[?&])(?:key|api_?key|access_token)=(?P<value>[^&#\s\"']*)", re.IGNORECASE)

_SECRET_HEADER = re.compile(r"api[-_]?key|authorization|token|secret")
_TELLTALES = (b'"headers"', b"apiKey", b"api_key", b'Token"', b'_token"', b"Secret", b"_secret")
_COOKIE = re.compile(r"=([^;]*)")
_SET_COOKIE = re.compile(r"(?:^|,) *[^=;, ]+=([^;,]*)")  # not attributes: `Domain=` holds Google's host name
_ESCAPED = re.compile(r"%(?:25)*([0-7][0-9a-fA-F])|\\u00([0-7][0-9a-fA-F])")


class Recent:
    """The values seen most recently. A call's own are learned just before it is redacted, so they are always here."""

    def __init__(self) -> None:
        self._values: dict[str, None] = {}

    def add(self, value: str) -> None:
        self._values.pop(value, None)
        self._values[value] = None
        if len(self._values) > REMEMBERED:
            self._values.pop(next(iter(self)), None)

    def __iter__(self) -> Iterator[str]:
        return iter(tuple(self._values))  # a copy, since another thread may be adding


class Credentials:
    def __init__(self) -> None:
        self._known = Recent()

    def learn(self, url: str, headers: Mapping[str, str]) -> None:
        self._remember(_carried(url, headers))

    def learn_from_tools(self, body: bytes) -> None:
        """A tool that Gemini runs, such as an MCP server, has its credentials in the request's body."""
        if b'"tools"' in body and any(word in body for word in _TELLTALES):
            with suppress(ValueError, AttributeError, RecursionError):  # no JSON object, so no tools
                self._remember(_in_tools(json.loads(body).get("tools")))

    def _remember(self, values: Iterable[str]) -> None:
        for value in values:
            if SHORTEST <= len(value) <= LONGEST:
                self._known.add(unquote(value))

    def within(self, text: str) -> list[str]:
        """The known credentials that the text may hold. This is far cheaper than `find`."""
        known = list(self._known)
        plain = _unescaped(text) if known else ""
        return [secret for secret in known if _unescaped(secret) in plain]


def find(secret: str, text: str) -> Iterator[Span]:
    return (match.span() for match in re.finditer("".join(map(_spellings, secret)), text))


def _carried(url: str, headers: Mapping[str, str]) -> Iterator[str]:
    if "?" in url:
        yield from IN_QUERY.findall(url)
    for name, value in headers.items():
        name = name.lower()
        if name in ("cookie", "set-cookie"):
            yield from (each.strip(' "') for each in (_COOKIE if name == "cookie" else _SET_COOKIE).findall(value))
        elif _SECRET_HEADER.search(name):
            yield from value.replace(",", " ").split()  # parts a token from `Bearer`, and from a repeated header


def _in_tools(node: object) -> Iterator[str]:
    if isinstance(node, list):
        for item in node:
            yield from _in_tools(item)
    elif isinstance(node, dict):
        yield from _carried("", {name: value for name, value in node.items() if isinstance(value, str)})
        yield from _in_tools(list(node.values()))


def _unescaped(text: str) -> str:
    if "%" in text or "\\u00" in text:
        text = _ESCAPED.sub(lambda escape: chr(int(escape[1] or escape[2], 16)), text)
    return text.replace("\\", "")


def _spellings(character: str) -> str:
    """A pattern for the character as it is, URL-encoded or JSON-escaped, once or several times over."""
    code = ord(character)
    backslashes = r"\\{0,7}" if character in '/"\\' else ""
    return rf"(?:(?i:%(?:25){{0,3}}{code:02x})|\\{{1,8}}u(?i:{code:04x})|{backslashes}{re.escape(character)})"
