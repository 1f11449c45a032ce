"""What a request asks of its reply, in one spelling whatever the API.

A request may be read here though the rules would refuse it, so a value of the wrong type counts as absent.
Schemas are given as they were sent. `dialects.as_json_schema` gives them one spelling too.
"""

from typing import Any, Literal, NamedTuple

from .request import Request
from .routes import WITH_PARTS
from .spelling import camel, snake
from .wire import Json, as_list

Mode = Literal["auto", "any", "none", "validated"]

JSON_TYPE = "application/json"
ENUM_TYPE = "text/x.enum"

_MODES: dict[str, Mode] = {"auto": "auto", "any": "any", "required": "any", "none": "none", "validated": "validated"}
_MIME_TYPES = {"APPLICATION_JSON": JSON_TYPE, "TEXT_PLAIN": "text/plain"}
_MODALITIES = ("text", "image", "audio", "video")


class ResponseFormat(NamedTuple):
    mime_type: str | None = None  # of the text
    schema: Any = None
    modalities: tuple[str, ...] = ()  # in lower case


class ToolChoice(NamedTuple):
    mode: Mode = "auto"
    allowed: tuple[str, ...] = ()  # empty if any declared function may be called


def sampling(request: Request, name: str) -> float | None:
    """A numeric setting, such as `top_p`, or None."""
    if request.route.api in WITH_PARTS:
        value = _at(request.settings, "generationConfig", camel(name))
    elif request.route.api == "interactions":
        value = _at(request.settings, "generation_config", name)
    else:
        value = request.settings.get(name)
    if type(value) is int or type(value) is float:
        return value
    return None


def response_format(request: Request) -> ResponseFormat:
    if request.route.api in WITH_PARTS:
        found = _generate_content_format(_object_at(request.settings, "generationConfig"))
    elif request.route.api == "interactions":
        found = _interactions_format(request.settings)
    else:
        found = _chat_format(request.settings)
    if found.schema is not None and found.mime_type is None:
        return found._replace(mime_type=JSON_TYPE)
    return found


def _generate_content_format(config: Json) -> ResponseFormat:
    mime_type = _text_at(config, "responseMimeType")
    schema = _first_of(config, "responseSchema", "responseJsonSchema", "_responseJsonSchema")
    modalities = _names(config.get("responseModalities"))
    for formats in as_list(config.get("responseFormat")):  # Vertex has a list of them
        mime_type = _text_at(formats, "text", "mimeType") or mime_type
        if schema is None:
            schema = _at(formats, "text", "schema")
        if not config.get("responseModalities"):
            modalities += [name for name in _MODALITIES if _at(formats, name) is not None]
    if mime_type:
        mime_type = _MIME_TYPES.get(mime_type.upper(), mime_type)
    return ResponseFormat(mime_type, schema, _each_once_in_lower_case(modalities))


def _interactions_format(settings: Json) -> ResponseFormat:
    mime_type = _text_at(settings, "response_mime_type")
    schema = None
    modalities = _names(settings.get("response_modalities"))
    for each in as_list(settings.get("response_format")):
        kind = _text_at(each, "type")
        if kind not in _MODALITIES:  # a schema may stand here by itself
            schema = each
            continue
        modalities.append(kind)
        if kind == "text":
            mime_type = _text_at(each, "mime_type") or mime_type
            schema = each.get("schema")
    return ResponseFormat(mime_type, schema, _each_once_in_lower_case(modalities))


def _chat_format(settings: Json) -> ResponseFormat:
    mime_type = None
    if _text_at(settings, "response_format", "type") in ("json_object", "json_schema"):
        mime_type = JSON_TYPE
    schema = _at(settings, "response_format", "json_schema", "schema")
    return ResponseFormat(mime_type, schema, _each_once_in_lower_case(_names(settings.get("modalities"))))


def tool_choice(request: Request) -> ToolChoice:
    if request.route.api in WITH_PARTS:
        config = _object_at(request.settings, "toolConfig", "functionCallingConfig")
        return _choice(config.get("mode"), _names(config.get("allowedFunctionNames")))
    if request.route.api == "interactions":
        sent = _at(request.settings, "generation_config", "tool_choice")
    else:
        sent = request.settings.get("tool_choice")
    if type(sent) is not dict:
        return _choice(sent, [])
    if _text_at(sent, "function", "name"):
        return _choice("any", _names(_at(sent, "function", "name")))
    tools = as_list(_at(sent, "allowed_tools", "tools"))
    names = [_at(tool, "function", "name") or tool for tool in tools]  # chat has objects, and Interactions names
    return _choice(_at(sent, "allowed_tools", "mode"), _names(names))


def _choice(mode: Any, allowed: list[str]) -> ToolChoice:
    if type(mode) is int:  # older SDKs send an enum as its number
        mode = {2: "any", 3: "none", 4: "validated"}.get(mode)
    return ToolChoice(_MODES.get(str(mode or "auto").lower(), "auto"), tuple(allowed))


def parameters(request: Request) -> Json:
    """The schema of each declared function's arguments, by its name. It is None for a function that has none."""
    functions = []
    for tool in as_list(request.settings.get("tools")):
        if request.route.api in WITH_PARTS:
            functions += as_list(_at(tool, "functionDeclarations"))
        elif request.route.api == "openai":
            functions.append(_at(tool, "function"))
        elif _at(tool, "type") == "function":
            functions.append(tool)
    schemas = {}
    for function in functions:
        name = _text_at(function, "name")
        if name:
            schemas[name] = _first_of(function, "parameters", "parametersJsonSchema")
    return schemas


def built_in_tools(request: Request) -> list[str]:
    """Every tool that is not a function, such as `google_search`."""
    names = []
    for tool in as_list(request.settings.get("tools")):
        if request.route.api not in WITH_PARTS:
            names += _names(_at(tool, "type"))
        elif type(tool) is dict:
            names += [snake(name) for name in tool]
    return [name for name in names if name not in ("function", "function_declarations")]


def cache_name(request: Request) -> str | None:
    if request.route.api == "openai":
        return _text_at(request.settings, "extra_body", "google", "cached_content")
    return _text_at(request.settings, "cachedContent") or _text_at(request.settings, "cached_content")


def _at(value: Any, *path: str) -> Any:
    for name in path:
        if type(value) is not dict:
            return None
        value = value.get(name)
    return value


def _object_at(value: Any, *path: str) -> Json:
    found = _at(value, *path)
    if type(found) is dict:
        return found
    return {}


def _text_at(value: Any, *path: str) -> str | None:
    found = _at(value, *path)
    if type(found) is str and found:
        return found
    return None


def _first_of(holder: Json, *names: str) -> Any:
    for name in names:
        if holder.get(name) is not None:
            return holder[name]
    return None


def _names(value: Any) -> list[str]:
    return [each for each in as_list(value) if type(each) is str]


def _each_once_in_lower_case(names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.lower() for name in names))
