"""Rules about the names and values of a request's fields."""

import re
from collections.abc import Iterator
from typing import Any

from ..protocol.spelling import snake
from ..protocol.tables import table
from ..protocol.wire import Json, as_list
from .base import Case, Finding, rule

_LEGACY_SDK = re.compile(rb"google-genai-sdk/1\.\S+ gl-(?:python|node)")


def _unknown(case: Case, name: str, place: str, explanation: str, hint: str = "") -> Finding:
    at = f" at '{place}'" if place else ""
    return case.found(explanation, "unknown-field", name=name, at=at, hint=hint)


def _section(settings: Json, path: str) -> Json:
    found: Any = settings
    for name in path.split(".") if path else ():
        found = found.get(name, {})
    return found if type(found) is dict else {}


@rule(
    "legacy-sdk",
    "The caller is version 1 of Google's Python or JavaScript SDK, which speaks the retired schema.",
    "interactions",
    evidence="Google's docs; the text is quoted from real traffic.",
    fix="Upgrade the SDK to 2.0 or later.",
)
def legacy_sdk(case: Case) -> Finding | None:
    if _LEGACY_SDK.search(case.user_agent):
        return case.found("This SDK expects `outputs`, which the API no longer sends.", "legacy-schema")
    return None


def _named_objects(case: Case) -> Iterator[tuple[str, Json]]:
    settings = case.request.settings
    yield "", settings
    yield "generation_config", settings.get("generation_config", {})
    for index, tool in enumerate(settings.get("tools", ())):
        yield f"tools[{index}]", tool
    for step in case.request.steps:
        if found := step.value if step.kind == "other" else step.extra:
            yield case.path(step), found


@rule(
    "camel-case",
    "A key is in camelCase.",
    "interactions",
    evidence="Real traffic.",
    fix="This API takes snake_case only.",
)
def camel_case(case: Case) -> Finding | None:
    for place, fields in _named_objects(case):
        for name in fields:
            if name != name.lower():
                return _unknown(
                    case, name, place, f"{name} should be {snake(name)}.", f" Did you mean '{snake(name)}'?"
                )
    return None


@rule(
    "misplaced-thinking",
    "A thinking setting is straight inside `generationConfig`, or one of generateContent's is sent to Interactions.",
    "generateContent",
    "interactions",
    evidence="Quoted from real traffic; Google's SDK types.",
    fix="generateContent takes these inside `thinkingConfig`. Interactions has `thinking_level` and"
    " `thinking_summaries`, and no budget.",
)
def misplaced_thinking(case: Case) -> Finding | None:
    fields = table("fields")[case.api]
    for name in case.request.settings.get(fields["config"], ()):
        if name in fields["misplaced"]:
            return _unknown(case, name, "generation_config", f"{fields['config']} has no field {name}.")
    return None


@rule(
    "bad-enum",
    "`thinking_level`, `thinking_summaries` or `tool_choice` has a value that it does not take.",
    "interactions",
    evidence="Real traffic.",
    fix="Values are in lower case on this API.",
)
def bad_enum(case: Case) -> Finding | None:
    enums = table("fields")["interactions"]["enums"]
    for name, value in case.request.settings.get("generation_config", {}).items():
        if name in enums and type(value) is not dict and value not in enums[name]:
            path, allowed = f"generation_config.{name}", ", ".join(map(repr, enums[name]))
            return case.found(f"{path} is {value!r}.", "bad-enum", value=value, path=path, allowed=allowed)
    return None


def _schemas(settings: Json) -> Iterator[tuple[str, Json]]:
    """Every object in the schemas that Gemini parses as its own `Schema` type, with Gemini's path to it."""
    todo = [("generation_config.response_schema", settings.get("generationConfig", {}).get("responseSchema"))]
    for at, tool in enumerate(settings.get("tools", ())):
        for index, function in enumerate(tool.get("functionDeclarations", ())):
            todo.append((f"tools[{at}].function_declarations[{index}].parameters", function.get("parameters")))
    for path, schema in todo:
        if type(schema) is dict:
            yield path, schema
            if type(properties := schema.get("properties")) is dict:
                todo += [(f"{path}.properties[{at}].value", each) for at, each in enumerate(properties.values())]
            todo += [(f"{path}.any_of[{at}]", each) for at, each in enumerate(as_list(schema.get("anyOf")))]
            if "items" in schema:
                todo.append((f"{path}.items", schema["items"]))


@rule(
    "schema-keyword",
    "`parameters` or `responseSchema` has a JSON Schema keyword that Gemini is known to refuse, such as `$schema`,"
    " `const` or `additionalProperties`, or a list for `type`.",
    "generateContent",
    evidence="Quoted in bug reports.",
    fix="Remove the keyword, or send the schema as `parametersJsonSchema` or `responseJsonSchema`.",
)
def schema_keyword(case: Case) -> Finding | None:
    if not case.request.settings:
        return None
    fields = table("fields")["generateContent"]
    refused = fields["refused_keywords"] + ([] if case.request.route.vertex else fields["vertex_keywords"])
    for path, schema in _schemas(case.request.settings):
        if type(schema.get("type")) is list:
            return case.found(f"{path} has a list of types.", "not-repeating", name="type", at=f" at '{path}'")
        if name := next((name for name in schema if name in refused), None):
            return _unknown(case, name, path, f"{path} has the keyword {name}.")
    return None


@rule(
    "unknown-field",
    "A setting or schema keyword is not one that we know.",
    "generateContent",
    "interactions",
    evidence="Gemini refuses fields that it does not know, but it may know more than we do.",
    fix="Check the spelling.",
    warns=True,
)
def unknown_field(case: Case) -> Finding | None:
    settings = case.request.settings
    if not settings:
        return None
    fields = table("fields")[case.api]
    sections = [(path, _section(settings, path), known) for path, known in fields["known"].items()]
    if case.api == "generateContent":
        keywords = fields["schema_keywords"] + fields["vertex_keywords"]
        sections += [(path, schema, keywords) for path, schema in _schemas(settings)]
    for path, found, known in sections:
        for name in found:
            if name not in known:
                return case.found(f"We do not know the field {path}{'.' * bool(path)}{name}.")
    return None


@rule(
    "store-required",
    "`store: false` with `previous_interaction_id` or `background`.",
    "interactions",
    evidence="Google's docs. The text is real for chaining, and a guess for `background`.",
    fix="Leave `store` on, or send the whole history and wait for the reply.",
)
def store_required(case: Case) -> Finding | None:
    request = case.request
    if request.store or not (request.previous or request.background):
        return None
    error = "chain-needs-store" if request.previous else "background-needs-store"
    return case.found("Only stored interactions can be chained or run in the background.", error)


@rule(
    "unknown-interaction",
    "`previous_interaction_id` names an interaction that was never stored, or was deleted.",
    "interactions",
    evidence="Google's docs. The status and text are a guess.",
    fix="Use the id of a stored reply from this test or namespace.",
)
def unknown_interaction(case: Case) -> Finding | None:
    if case.request.previous and not case.previous_found:
        return case.found(f"There is no stored interaction {case.request.previous}.", "not-found")
    return None
