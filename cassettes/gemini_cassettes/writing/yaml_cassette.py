"""A vcrpy cassette in YAML. It is edited as text, so comments, tags and layout stay, and a diff shows only the news."""

from collections.abc import Iterator
from typing import Any

import yaml

from ..exchange import Exchange
from ..formats.vcrpy import NOTES_KEY
from ..spans import Edit, Span, replaced
from ..yaml_reader import read_yaml
from .entries import entry_of, merged_notes, request_fields
from .yaml_text import body_scalar, dump, indented

_EMPTY = "interactions: []\nversion: 1\n"


class YamlCassette:
    def __init__(self, text: str) -> None:
        text, root = _editable(text or _EMPTY)
        key, entries = _fields(root)["interactions"]
        start, end = _span(text, key, entries)
        if entries.value:
            head, self._indent = text[:end], entries.start_mark.column
        else:
            head, self._indent = text[:start] + "interactions:\n", key.start_mark.column
        self._parts, self._tail = [head.encode()], text[end:].encode()

    def add(self, exchange: Exchange) -> None:
        # Keys are sorted, so each body is the first null of its side.
        before, between, after = dump([entry_of(exchange)]).split(" null\n", 2)
        request, response = indented(body_scalar(exchange.request_body), 4), indented(body_scalar(exchange.body), 6)
        item = f"{before} {request}{between} {response}{after}"
        self._parts.append((" " * self._indent + indented(item, self._indent)).encode())

    def content(self) -> bytes:
        return b"".join([*self._parts, self._tail])

    @staticmethod
    def with_requests(text: str, changed: dict[int, Exchange]) -> str:
        text, root = _editable(text)
        nodes, entries = _fields(root)["interactions"][1].value, read_yaml(text, "")["interactions"]
        edits = [edit for at, exchange in changed.items() for edit in _edits(text, nodes[at], entries[at], exchange)]
        return replaced(text, sorted(edits))


def _edits(text: str, node: Any, entry: dict[str, Any], exchange: Exchange) -> Iterator[Edit]:
    request, response = (_fields(node)[side][1] for side in ("request", "response"))
    for name, value in request_fields(entry["request"], exchange).items():
        if name == "body":
            old = "parsed_body" if "parsed_body" in entry["request"] and "body" not in entry["request"] else name
            yield _set(text, request, old, "body: " + body_scalar(value))
        elif value != entry["request"].get(name):
            yield _set(text, request, name, dump({name: value}))
    yield _set(text, response, NOTES_KEY, dump({NOTES_KEY: merged_notes(entry["response"], exchange)}))


def _set(text: str, mapping: Any, name: str, field: str) -> Edit:
    """The edit that puts `field` in the place of the one called `name`, or else at the top of the mapping."""
    first = mapping.value[0][0].start_mark
    field = indented(field, first.column)
    if old := _fields(mapping).get(name):
        return _span(text, *old), field
    return (first.index, first.index), field + " " * first.column


def _fields(mapping: Any) -> dict[str, tuple[Any, Any]]:
    return {key.value: (key, value) for key, value in mapping.value if isinstance(key, yaml.ScalarNode)}


def _span(text: str, key: Any, value: Any) -> Span:
    """From a key to the end of its value's last line. A block's own end mark lies past any comments after it."""
    while isinstance(value, yaml.CollectionNode) and not value.flow_style:
        value = value.value[-1][1] if isinstance(value, yaml.MappingNode) else value.value[-1]
    return key.start_mark.index, text.index("\n", value.end_mark.index - 1) + 1


def _editable(text: str) -> tuple[str, Any]:
    """The text and its nodes. Aliases, and brackets around what we edit, are first written out in full."""
    text = text if text.endswith("\n") else text + "\n"
    root = yaml.compose(text, yaml.CSafeLoader)
    if not _has_own_lines(root, set()):
        text = yaml.serialize(_in_blocks(root), Dumper=yaml.CSafeDumper, allow_unicode=True)
        root = yaml.compose(text, yaml.CSafeLoader)
    return text, root


def _has_own_lines(node: Any, seen: set[int], depth: int = 0) -> bool:
    if id(node) in seen:
        return False
    seen.add(id(node))
    if isinstance(node, yaml.ScalarNode):
        return True
    if node.flow_style and node.value and depth <= 3:  # down to `request` and `response`
        return False
    children = [child for pair in node.value for child in pair] if isinstance(node, yaml.MappingNode) else node.value
    return all(_has_own_lines(child, seen, depth + 1) for child in children)


def _in_blocks(node: Any) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return yaml.ScalarNode(node.tag, node.value, style=node.style)
    if isinstance(node, yaml.SequenceNode):
        return yaml.SequenceNode(node.tag, list(map(_in_blocks, node.value)), flow_style=False)
    return yaml.MappingNode(node.tag, [tuple(map(_in_blocks, pair)) for pair in node.value], flow_style=False)
