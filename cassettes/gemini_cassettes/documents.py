"""From a file to plain data, within the limits."""

import re
from pathlib import Path
from typing import Any

from . import limits
from .exchange import CassetteError

_JSON_START = re.compile(r'\s*\{\s*"')

# yaml-rs drops tags, stops at a NUL, and follows YAML 1.2 where recorders write 1.1. The versions differ on
# these line breaks and on unquoted scalars such as `1e5` and `08`, which only a `parsed_body` holds.
_NEEDS_YAML_1_1 = ("!binary", "!!python", "parsed_body", "\0", "\x85", "\u2028", "\u2029")
# It also recurses without a limit. A block cannot nest more than two levels for each column of indentation.
_DEEP_LINE = re.compile(rf"\n[ \t?:-]{{{limits.YAML_DEPTH // 2}}}")


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > limits.FILE_BYTES:
            raise CassetteError(f"{path}: larger than the limit of {limits.FILE_BYTES // limits.MB} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CassetteError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CassetteError(f"{path}:{line}: not UTF-8 text ({error.reason})") from error


def is_json(text: str) -> bool:
    return bool(_JSON_START.match(text))


def parse(text: str, path: Path) -> Any:
    """The data in a JSON or YAML text. Parsers are imported here, so that only the one in use is paid for."""
    if is_json(text):
        return _parse_json(text, path)
    if _is_plain_yaml(text) and isinstance(document := _parse_plain_yaml(text), dict):
        return document
    from .yaml_reader import read_yaml

    return read_yaml(text, path)


def check_yaml(text: str, path: Path | str) -> None:
    """Raise CassetteError for bad syntax, deep nesting or runaway aliases. After this, PyYAML can load it safely."""
    from .yaml_reader import read_yaml

    read_yaml(text, path)


def _parse_json(text: str, path: Path) -> Any:
    import orjson

    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise CassetteError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error


def _is_plain_yaml(text: str) -> bool:
    return not any(mark in text for mark in _NEEDS_YAML_1_1) and not _DEEP_LINE.search("\n" + text)


def _parse_plain_yaml(text: str) -> Any:
    """A shortcut, three times as fast as `read_yaml`. It leaves aliases, and the wording of errors, to that."""
    import yaml_rs

    try:
        return yaml_rs.loads(text, parse_datetime=False, alias_limits=yaml_rs.AliasLimits(max_total_replayed_events=0))
    except (yaml_rs.YAMLDecodeError, TypeError):  # the second is for a mapping used as a key
        return None
