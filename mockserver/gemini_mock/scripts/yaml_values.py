"""A script's values as its author meant them: `text: no` is the word, and `zip: 007` keeps its zeros."""

import re
from typing import Any

from gemini_cassettes import ScriptFile, Unquoted

from ..errors import MockError
from ..protocol.wire import MAX_NESTING, Malformed, parse_json

Keys = tuple[str, ...]  # the keys that lead from the top of the script to a value

_PROSE_KEYS = ("text", "thought", "heard", "message", "system", "history", "matches", "title", "supports")
# These are text too, but with no spaces in it.
_NAME_KEYS = ("model", "tool", "name", "id", "code", "data", "mime_type", "path", "uri", "license")
_FLAG_KEYS = ("signed", "blocked", "auto", "misbehave")
_DATA_KEYS = ("args", "json", "extra", "usage")  # the user's own data begins here

_FLAGS = {"yes": True, "on": True, "no": False, "off": False}
_CONSTANTS = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("null", "Null", "NULL", "~", ""), None),
}
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]*)")
# A longer one, such as the hash `12e3456`, is text that a float would damage.
_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?")


def plain_data(file: ScriptFile) -> Any:
    """The script with a type for each value that was written without quotes."""
    return _value(file.document, (), 1, file)


def _value(node: Any, keys: Keys, depth: int, file: ScriptFile) -> Any:
    if isinstance(node, Unquoted):
        return _unquoted(node, keys, file)
    if not isinstance(node, dict | list):
        return node
    if depth > MAX_NESTING:
        raise MockError(f"{file.path}: nested deeper than the limit of {MAX_NESTING} levels")
    if isinstance(node, list):
        return [_value(item, keys, depth + 1, file) for item in node]
    return {key: _value(item, (*keys, key), depth + 1, file) for key, item in node.items()}


def _unquoted(node: Unquoted, keys: Keys, file: ScriptFile) -> Any:
    key = keys[-1]
    # A tool's `result` is text, unless it is a mapping, which holds data.
    is_data = "result" in keys[:-1] or any(name in keys for name in _DATA_KEYS)
    if is_data:
        value = _as_json_would(node, file)
        if isinstance(value, str) or not node.text:
            _refuse_lost_text(node, file)
        return value
    if key in _PROSE_KEYS or keys[-2:] == ("tools", "result"):
        _refuse_lost_text(node, file)
        return node.text or None
    if key in _NAME_KEYS or key == "result":
        return node.text or None
    if key in _FLAG_KEYS and node.text.lower() in _FLAGS:
        return _FLAGS[node.text.lower()]
    return _as_json_would(node, file)


def _as_json_would(node: Unquoted, file: ScriptFile) -> Any:
    if node.text in _CONSTANTS:
        return _CONSTANTS[node.text]
    if not (_INTEGER.fullmatch(node.text) or _FLOAT.fullmatch(node.text)):
        return node.text
    try:
        return parse_json(node.text.encode())
    except Malformed:
        raise MockError(f"{file.path}:{node.line}: this number is too long; put quotes round it") from None


def _refuse_lost_text(node: Unquoted, file: ScriptFile) -> None:
    if node.cut_off:
        raise MockError(
            f"{file.path}:{node.line}: YAML takes `{node.cut_off.rstrip()}` for a comment, and would drop it. "
            "If it is text, put quotes round the whole value. If it is a comment, put a space after the `#`."
        )
