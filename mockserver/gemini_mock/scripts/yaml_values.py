"""YAML read as its author meant it: `text: no` is the word, and `zip: 007` keeps its zeros."""

import re
from typing import Any

import orjson
import yaml

from gemini_cassettes import ScriptFile
from gemini_cassettes.documents import check_yaml

from ..errors import MockError
from ..protocol.wire import Json

# Under these keys every scalar is text; under the next, the user's own data begins.
_TEXT_KEYS = ("text", "thought", "model", "tool", "result", "name", "id", "message", "code", "data", "mime_type")
_DATA_KEYS = ("args", "json")
_JSON_SCALAR = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.\d+)?(?:[eE][-+]?\d{1,2})?|true|false|null")
_FLAGS = {"yes": True, "on": True, "no": False, "off": False}
_MERGE = "tag:yaml.org,2002:merge"


def read_script(file: ScriptFile) -> tuple[Any, dict[int, int]]:
    """The script's data, and the line of each reply."""
    check_yaml(file.text, file.path)
    try:
        root = yaml.compose(file.text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        assert root  # it has `replies`, or it would not be a script
        data = _value(root, "", in_data=False)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise MockError(f"{file.path}{line}: {error.problem}") from None
    replies = next((node for key, node in root.value if key.value == "replies"), None)
    entries = replies.value if isinstance(replies, yaml.SequenceNode) else []
    return data, {index: entry.start_mark.line + 1 for index, entry in enumerate(entries)}


def _value(node: yaml.Node, key: str, in_data: bool) -> Any:
    in_data = in_data or key in _DATA_KEYS
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, in_data or key == "result")
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, key, in_data) for item in node.value]
    text: str = node.value
    if node.tag.endswith(":binary"):
        return "".join(text.split())
    if node.style:  # type: ignore[attr-defined]
        return text
    if key in _TEXT_KEYS and not in_data:
        return text or None
    if key in ("signed", "blocked") and not in_data and text.lower() in _FLAGS:
        return _FLAGS[text.lower()]
    if text in ("", "~"):
        return None
    literal = text.lower() if text in ("True", "TRUE", "False", "FALSE", "Null", "NULL") else text
    return orjson.loads(literal) if _JSON_SCALAR.fullmatch(literal) else text


def _mapping(node: yaml.MappingNode, in_data: bool) -> Json:
    merged: Json = {}
    own: Json = {}
    for key, item in node.value:
        if key.tag == _MERGE:
            for source in reversed(item.value if isinstance(item, yaml.SequenceNode) else [item]):
                if not isinstance(source, yaml.MappingNode):
                    raise _problem("`<<` merges mappings only", key)
                merged |= _mapping(source, in_data)
        elif not isinstance(key, yaml.ScalarNode):
            raise _problem("a key must be text; put quotes round a value that starts with a brace", key)
        elif key.value in own:
            raise _problem(f"`{key.value}` is given twice; a new reply starts with `- `", key)
        else:
            own[key.value] = _value(item, key.value, in_data)
    return merged | own


def _problem(message: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=message, problem_mark=node.start_mark)
