"""One spelling for Google's protobuf JSON, which takes two cases, nulls and several forms of "unset"."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .signatures import canonical
from .wire import Json, as_list, without

_PROJECT = re.compile(r"^projects/[^/]+/locations/[^/]+/(?:publishers/google/)?")
_SCHEMA_TYPES = ("TYPE_UNSPECIFIED", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL")
_Reader = Callable[[Any], Any]


@lru_cache(maxsize=1024)
def camel(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])_([a-z])", lambda match: match[1].upper(), name)


def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", name).lower()


def spell(value: Any, readers: dict[str, _Reader] | None = None) -> Any:
    """Camel-case keys, upper-case enums and nothing unset. The user's own data is left as it is."""
    kind = type(value)
    if kind is list:
        return [spell(item, readers) for item in value]
    if kind is not dict:
        return int(value) if kind is float and value.is_integer() and abs(value) < 2**63 else value
    spelled = {}
    for name, item in value.items():
        if not item and (item is None or item is False or type(item) in (str, list)):
            continue
        if "_" in name:
            name = camel(name)
        reader = (readers or _READERS).get(name)
        item = reader(item) if reader else item if type(item) is str else spell(item)
        if item is not None:
            spelled[name] = item
    return spelled


def whole_numbers(value: Any) -> Any:
    """Write 2.0 as 2, at any depth."""
    if type(value) is dict:
        return {name: whole_numbers(item) for name, item in value.items()}
    return [whole_numbers(item) for item in value] if type(value) is list else spell(value)


def set_fields(document: Json) -> Json:
    """For the APIs with one spelling only: leave out what is null or empty."""
    return {name: value for name, value in document.items() if value is not None and value not in ("", [])}


def _verbatim(value: Any) -> Any:
    return value


def _enum(value: Any) -> Any:
    if type(value) is not str:
        return spell(value)
    return None if value.upper().endswith("_UNSPECIFIED") else value.upper()


def _number(value: Any) -> Any:
    # Protobuf reads "3" as 3, and the JavaScript SDK sends 64-bit fields that way.
    return spell(float(value) if type(value) is str and re.fullmatch(r"-?\d{1,18}(\.\d+)?", value) else value)


def _text(reader: Callable[[str], Any]) -> _Reader:
    return lambda value: reader(value) if type(value) is str else spell(value)


def _wrapper(value: Any) -> Any:
    spelled = spell(value)
    return None if spelled == {} else spelled


def _instruction(value: Any) -> Any:
    return _wrapper(without(value, "role") if type(value) is dict else value)


def _schema(value: Any) -> Any:
    if type(value) is not dict:
        return [_schema(item) for item in value] if type(value) is list else value
    schema: Json = {}
    for name, item in value.items():
        name = camel(name)
        if name == "type":
            item = _enum(_SCHEMA_TYPES[item] if type(item) is int and 0 <= item < len(_SCHEMA_TYPES) else item)
        elif name in ("properties", "defs", "$defs") and type(item) is dict:
            item = {key: _schema(child) for key, child in item.items()} or None
        elif name in ("items", "anyOf", "oneOf", "allOf", "additionalProperties"):
            item = _schema(item) if item != [] else None
        elif name.startswith(("min", "max")):
            item = _number(item)
        elif name in ("nullable", "description", "title", "format", "required", "enum", "propertyOrdering"):
            item = item or None
        if item is not None:
            schema[name] = item
    return schema


def _each(names: str, reader: _Reader) -> dict[str, _Reader]:
    return dict.fromkeys(names.split(), reader)


_READERS: dict[str, _Reader] = {
    **_each("args response parametersJsonSchema responseJsonSchema _responseJsonSchema", _verbatim),
    **_each("schema jsonSchema headers partMetadata customConfigs", _verbatim),
    **_each("thinkingLevel mode category threshold method mediaResolution level language outcome", _enum),
    **_each("behavior scheduling environment toolType taskType serviceTier", _enum),
    **_each("maxOutputTokens thinkingBudget candidateCount seed topK topP temperature", _number),
    **_each("generationConfig thinkingConfig toolConfig functionCallingConfig", _wrapper),
    **_each("tools safetySettings contents parts stopSequences allowedFunctionNames", lambda v: spell(as_list(v))),
    **_each("parameters responseSchema", _schema),
    **_each("data thoughtSignature", _text(canonical)),
    **_each("model cachedContent", _text(lambda name: _PROJECT.sub("", name))),
    "labels": lambda value: value or None,
    "systemInstruction": _instruction,
    "responseModalities": lambda value: [_enum(item) for item in as_list(value)],
    "functionDeclarations": lambda value: spell(as_list(value), _DECLARATION),
}
_DECLARATION: dict[str, _Reader] = _READERS | {"response": _schema}
