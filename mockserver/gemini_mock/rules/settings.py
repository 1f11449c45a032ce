"""A request's settings under one set of names, whichever API it came in. names.toml has the names."""

from collections.abc import Iterator
from typing import Any

from ..protocol.request import Request
from ..protocol.tables import table
from ..protocol.wire import Json, as_list

_BUILT_IN_TOOLS = ("google_search", "google_maps", "url_context", "code_execution", "file_search", "retrieval")


def named_settings(request: Request) -> Json:
    """The value of each setting that the request has, and of a few that stand for several."""
    found: Json = {}
    if request.system:
        found["system"] = request.system  # a chat request has it among its messages
    if not request.settings or request.route.action == "other":  # a service's body has other fields
        return found
    api = request.route.api
    if api == "live":
        api = "generateContent"  # whose settings a setup shares
    _collect(request.settings, table("names")["settings"][api], found)
    for name in _BUILT_IN_TOOLS:
        if name in found:
            found.setdefault("built_in_tool", name)
    if request.route.api == "generateContent" and "speechConfig" in request.settings.get("generationConfig", ()):
        found["speech"] = True
    if found.get("response_type") == "application/json" or "json_format" in found:
        found["json"] = True
    return found


def declared_functions(request: Request) -> Iterator[tuple[str, Json]]:
    """Each function of a generateContent or chat request, with its path in Gemini's messages."""
    if not request.tools:
        return
    tools = as_list(request.settings["tools"])
    if request.route.api == "openai":
        # Gemini turns these into a generateContent request with one tool.
        functions = [tool["function"] for tool in tools if tool.get("function")]
        tools = [{"functionDeclarations": functions}]
    for tool_index, tool in enumerate(tools):
        for index, function in enumerate(tool.get("functionDeclarations", ())):
            yield f"tools[{tool_index}].function_declarations[{index}]", function


def _collect(value: Any, names: Json, found: Json) -> None:
    if type(value) is list:
        for item in value:
            _collect(item, names, found)
    elif type(value) is dict:
        for key, item in value.items():
            if key == "type" and type(item) is str:
                key = item  # Interactions and OpenAI name a tool or a format by its type
            name = names.get(key)
            if item == "false":
                continue  # Gemini reads the text as the value, and false as unset
            if type(name) is str:
                found[name] = item
            elif name is not None:
                _collect(item, name, found)
