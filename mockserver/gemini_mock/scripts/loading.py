"""From a file or from Python values to checked replies, with errors that say where and how to fix."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
import orjson

from gemini_cassettes import ScriptFile

from ..errors import MockError
from ..protocol.wire import Malformed, parse_json
from ..suggestions import suggest
from . import schema
from .scripted import Scripted

_OWNERS: dict[str, type[msgspec.Struct]] = {
    "$": schema.Script,
    "replies": schema.ScriptedReply,
    "when": schema.When,
    "calls": schema.FunctionCall,
    "tools": schema.ToolUse,
    "media": schema.Media,
    "thought": schema.Media,
    "error": schema.HttpError,
}
# Keys that other mocks use, and that spelling alone would not lead to ours.
_SYNONYMS = {
    "content": "text",
    "response": "text",
    "answer": "text",
    "match": "when",
    "arguments": "args",
    "tool_calls": "calls",
    "function_calls": "calls",
    "summary": "thought",
    "finish_reason": "finish",
    "status": "error",
}
_EXAMPLES = {"when": "when: {text: weather}", "error": "error: {status: 429}", "times": "times: 2, or times: always"}


def from_file(file: ScriptFile) -> list[Scripted]:
    if file.text.lstrip().startswith('{"') or file.path.suffix.lower() == ".json":
        try:
            return from_data(orjson.loads(file.text), str(file.path))
        except orjson.JSONDecodeError:
            pass  # it loaded as a script, so it is YAML in spite of its looks
    from .yaml_values import read_script

    data, lines = read_script(file)
    return _checked(data, lambda at: f"{file.path}:{lines[at]}" if at is not None and at in lines else str(file.path))


def from_data(data: Any, source: str, first: int = 1) -> list[Scripted]:
    return _checked(data, lambda _: source, first)


def _checked(data: Any, place: Callable[[int | None], str], first: int = 1) -> list[Scripted]:
    try:
        # Through JSON, so that the replies share nothing with the caller and hold only what can be sent.
        script = msgspec.convert(parse_json(msgspec.json.encode(data, enc_hook=_plain)), schema.Script)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).rpartition(" - at `") if " - at `" in str(error) else (str(error), "", "$")
        found = re.match(r"\$\.replies\[(\d+)\]\.?(.*)`", path)
        where = f"{place(int(found[1]))}: reply {int(found[1]) + first}" if found else place(None)
        field = f", `{found[2]}`" if found and found[2] else ""
        raise MockError(f"{where}{field}: {_advice(problem, path)}") from None
    except (TypeError, ValueError, RecursionError, Malformed) as error:
        raise MockError(f"{place(None)}: a script holds only what JSON can: {error}") from None
    return [Scripted(entry, f"{place(index)} (reply {index + first})") for index, entry in enumerate(script.replies)]


def _plain(value: Any) -> Any:
    if not hasattr(value, "model_dump"):
        raise TypeError(f"{type(value).__name__} is not a JSON type")
    return value.model_dump(mode="json", by_alias=True)  # a pydantic model, as for structured output


def _advice(problem: str, path: str) -> str:
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        keys = _OWNERS[re.findall(r"[a-z_]+|\$", path)[-1]].__struct_encode_fields__
        name = _SYNONYMS[unknown[1]] if _SYNONYMS.get(unknown[1]) in keys else unknown[1]
        return f"unknown key `{unknown[1]}`. {suggest(name, keys)}"
    if (
        example := _EXAMPLES.get(re.findall(r"[a-z_]+|\$", path)[-1])
        if problem.startswith(("Expected", "Invalid"))
        else None
    ):
        return f"{problem}. For example: {example}"
    if re.match(r"Expected `array`, got `object`", problem):
        return f"{problem}. Put it in a list: [...]."
    if re.match(r"Expected `str.*`, got `object`", problem):
        return f"{problem}. Put quotes round text that has a colon or braces; structured output goes under `json`."
    return problem
