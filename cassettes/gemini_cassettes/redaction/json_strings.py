"""The strings in JSON text, found in place so that the rest of it need not be written again."""

import json
import re
from collections.abc import Iterator

from ..spans import Span

# Only whole escapes, so every match can be decoded. A string that was cut short matches too.
JSON_STRING = re.compile(r'"(?P<raw>(?:[^"\\\n]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+)(?:"(?P<colon>\s*+:)?)?')

_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")  # each stands for one character


def decoded(raw: str) -> str:
    """The text that the inside of a JSON string stands for."""
    return str(json.loads(f'"{raw}"', strict=False)) if "\\" in raw else raw


def raw_spans(raw: str, spans: list[Span]) -> Iterator[Span]:
    """Where merged spans of `decoded(raw)` lie in `raw`."""
    escapes = _ESCAPE.finditer(raw)
    escape, shift = next(escapes, None), 0

    def moved(position: int) -> int:
        nonlocal escape, shift
        while escape and escape.start() < position + shift:
            shift += len(escape[0]) - 1
            escape = next(escapes, None)
        return position + shift

    return ((moved(start), moved(end)) for start, end in spans)
