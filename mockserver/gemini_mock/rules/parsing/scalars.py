"""Which JSON values Google's parser takes for each scalar type. It takes more than the type suggests."""

import re
from collections.abc import Callable
from typing import Any

_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|Infinity|NaN)", re.ASCII)
_DURATION = re.compile(r"-?\d+(?:\.\d*)?s", re.ASCII)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(?:\.\d+)?(?:[Zz]|[+-]\d\d:\d\d)", re.ASCII)
_PIECE_LENGTH = 2**20  # characters that are checked at a time, so that large media is never copied whole
_BASE64_DIGITS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_"
_TRUTH_WORDS = ("true", "t", "yes", "y", "1", "false", "f", "no", "n", "0")


def _is_number(value: Any) -> bool:
    if type(value) is str:
        return bool(_NUMBER.fullmatch(value))
    return type(value) in (int, float)


def _is_integer(value: Any, bits: int) -> bool:
    if not _is_number(value):
        return False
    if type(value) is not int:
        value = float(value)
        if not value.is_integer():
            return False
    limit = 2 ** (bits - 1)
    # The largest 64-bit integer is sent as text, and rounds up to the limit on its way to a float.
    return bool(-limit <= value < limit or (bits == 64 and value == limit))


def is_int32(value: Any) -> bool:
    return _is_integer(value, 32)


def _is_bool(value: Any) -> bool:
    if type(value) is str:
        return value.lower() in _TRUTH_WORDS
    return value in (True, False)  # as are 1 and 0


def _is_base64(value: Any) -> bool:
    if type(value) is not str:
        return False
    # Media runs to megabytes, and counting its characters is several times faster than decoding it.
    if not value.isascii():
        return False
    others = bytearray()
    for start in range(0, len(value), _PIECE_LENGTH):
        others += value[start : start + _PIECE_LENGTH].encode().translate(None, _BASE64_DIGITS)
    digits = len(value) - len(others)
    padding = b"".join(others.split())
    if digits % 4 == 1:
        return False
    if not padding:
        return True
    from_the_padding_on = value[value.find("=") :].encode()
    return padding == b"=" * (-digits % 4) == b"".join(from_the_padding_on.split())


def _matches(pattern: re.Pattern[str]) -> Callable[[Any], bool]:
    return lambda value: type(value) is str and bool(pattern.fullmatch(value))


TAKES: dict[str, Callable[[Any], bool]] = {
    "any": lambda value: True,
    "bool": _is_bool,
    "bytes": _is_base64,
    "double": _is_number,
    "duration": _matches(_DURATION),
    "float": _is_number,
    "int32": is_int32,
    "int64": lambda value: _is_integer(value, 64),
    "string": lambda value: type(value) is str,
    "struct": lambda value: type(value) is dict,
    "timestamp": _matches(_TIMESTAMP),
}
