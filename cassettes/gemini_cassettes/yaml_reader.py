"""YAML 1.1 as recorders write it, built from libyaml's events.

PyYAML's own loaders recurse until the process crashes, and put no bound on aliases. Here tags only select
plain data: nothing that a file names is ever imported or called.
"""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from . import limits
from .exchange import CassetteError

_CORE = "tag:yaml.org,2002:"
_NODE_BYTES = 32  # what a node weighs beyond its text, so that aliases of empty nodes count too

_TYPED = {_CORE + name for name in ("null", "bool", "int", "float")}  # dates stay text, as in JSON
_BINARY = {_CORE + "binary", "!binary"}

# Python objects that vcrpy has saved as header names and request bodies, and where each keeps its content.
_PYTHON_CONTENT: dict[str | None, Callable[[Any], Any]] = {
    _CORE + "python/object/apply:multidict._multidict.istr": lambda node: node[0],
    _CORE + "python/object/new:multidict._multidict.istr": lambda node: node[0],
    _CORE + "python/object/new:_io.BytesIO": lambda node: node["state"][0],
    _CORE + "python/object/apply:builtins.iter": lambda node: b"".join(node["args"][0]),
}


@dataclass(slots=True)
class _Collection:
    start: Any  # the event that opened it
    weight_before: int
    items: list[Any] = field(default_factory=list)
    depth: int = 1  # of the deepest collection in it, itself included


def read_yaml(text: str, path: Path | str) -> Any:
    try:
        return _build(yaml.CSafeLoader(text))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, (error.context, error.problem)))
        if "cannot start any token" in cause and error.problem_mark:
            character = text[error.problem_mark.index :][:1]
            cause += f": {character!r}. Indent with spaces, and quote text"
        elif "mapping values are not allowed" in cause:
            cause += ". Check the indentation, and put quotes round text that has a colon"
        raise CassetteError(f"{path}:{line}: cannot be read as YAML: {cause}") from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise CassetteError(f"{path}:{line}: cannot be read as YAML: {error.reason}") from error
    except UnicodeEncodeError as error:
        raise CassetteError(f"{path}: cannot be read as YAML: {error.reason}") from error


def line_of(text: str, keys: tuple[str, ...], index: int) -> int | None:
    """The line on which an item of the list under `keys` starts, in a text that is within the limits."""
    with suppress(yaml.YAMLError, KeyError):  # some JSON is not YAML, and a key may come from a merge
        node: Any = yaml.compose(text, yaml.CSafeLoader)
        for name in keys:
            node = {str(key.value): value for key, value in node.value}[name]
        return int(node.value[index].start_mark.line) + 1
    return None


def _build(loader: Any) -> Any:
    stream = _Collection(None, 0)
    stack = [stream]
    anchors: dict[str, tuple[Any, int, int]] = {}  # value, weight, depth
    weight = aliased = 0
    events: Iterator[Any] = iter(loader.get_event, None)
    for event in events:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value, size, depth = _scalar(loader, event), len(event.value) + _NODE_BYTES, 0
            weight += size
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            _check_depth(len(stack), event)
            stack.append(_Collection(event, weight))
            weight += _NODE_BYTES
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            closed = stack.pop()
            event = closed.start
            value, size, depth = _collection(event, closed.items), weight - closed.weight_before, closed.depth
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise _refusal(f"the alias *{event.anchor} has no finished anchor before it", event)
            value, size, depth = anchors[event.anchor]
            weight += size
            aliased += size
            if aliased > limits.ALIAS_BYTES:
                raise _refusal(f"aliases expand past the limit of {limits.ALIAS_BYTES // limits.MB} MB", event)
            _check_depth(len(stack) - 1 + depth, event)
        elif kind is yaml.DocumentStartEvent and stream.items:
            raise _refusal("a second document starts here", event)
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = value, size, depth
        parent = stack[-1]
        parent.items.append(value)
        if depth >= parent.depth:
            parent.depth = depth + 1
    return stream.items[0] if stream.items else None


def _scalar(loader: Any, event: Any) -> Any:
    if event.tag in _BINARY:
        try:
            return base64.b64decode(event.value)
        except ValueError as error:
            raise _refusal("a binary value is not whole base64", event) from error
    if event.implicit[0] and (tag := loader.resolve(yaml.ScalarNode, event.value, event.implicit)) in _TYPED:
        with suppress(ValueError):  # `0x_` has the look of a number and no value
            return loader.yaml_constructors[tag](loader, yaml.ScalarNode(tag, event.value))
    return event.value


def _collection(start: Any, items: list[Any]) -> Any:
    value: Any = items
    if type(start) is yaml.MappingStartEvent:
        # A key that is itself a collection is some tool's object. Nothing looks it up, so any name will do.
        keys = [repr(key) if isinstance(key, list | dict) else key for key in items[::2]]
        value = dict(zip(keys, items[1::2], strict=True))
        if "<<" in value:
            value = _merged(value)
    if start.tag in _PYTHON_CONTENT:
        try:
            return _PYTHON_CONTENT[start.tag](value)
        except (LookupError, TypeError):
            return None  # saved without its content
    return value


def _merged(mapping: dict[Any, Any]) -> dict[Any, Any]:
    bases = mapping["<<"] if isinstance(mapping["<<"], list) else [mapping["<<"]]
    if not all(isinstance(base, dict) for base in bases):
        return mapping
    del mapping["<<"]
    return {key: value for source in (*reversed(bases), mapping) for key, value in source.items()}


def _check_depth(depth: int, event: Any) -> None:
    if depth > limits.YAML_DEPTH:
        raise _refusal(f"nested deeper than the limit of {limits.YAML_DEPTH} levels", event)


def _refusal(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
