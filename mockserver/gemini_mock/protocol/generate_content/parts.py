"""A `Part` to a step, and back."""

from typing import Any

from ..reply import Inexpressible
from ..steps import Step
from ..wire import Json, expect, field, without

_TOOL_TYPES = {
    "google_search": "GOOGLE_SEARCH_WEB",
    "url_context": "URL_CONTEXT",
    "google_maps": "GOOGLE_MAPS",
    "file_search": "FILE_SEARCH",
}
_TOOL_NAMES = {tool_type: name for name, tool_type in _TOOL_TYPES.items()}
_PAYLOADS = (
    "functionCall",
    "functionResponse",
    "inlineData",
    "fileData",
    "executableCode",
    "codeExecutionResult",
    "toolCall",
    "toolResponse",
)


def read_part(part: Json, role: str = "model", message: int = 0, index: int = 0) -> Step:
    """`part` has camel-case keys."""
    step = Step("text", field(part, "text", str, ""), role, message, index, field(part, "thoughtSignature", str, ""))
    rest = without(part, "text", "thought", "thoughtSignature")
    name = next((name for name in _PAYLOADS if name in rest), None) if rest else None
    if name:
        if left := _read_payload(step, name, dict(expect(rest.pop(name), dict, name))):
            rest[name] = left
        if step.text:
            rest["text"], step.text = step.text, ""
    elif rest and "text" not in part:
        step.kind, step.value, rest = "other", rest, {}
    elif not ("text" in part or step.signature or part.get("thought")):
        step.kind = "blank"
    if part.get("thought"):
        if step.kind == "media":
            step.chunks, step.value = [step.value], None
        if step.kind in ("text", "media"):
            step.kind = "thought"
    step.extra = rest or None
    return step


def _read_payload(step: Step, name: str, payload: Json) -> Json:
    """Fill in the step, and return the fields left over."""
    step.id = field(payload, "id", str, "")
    payload.pop("id", None)
    if name in ("functionCall", "functionResponse"):
        step.name = field(payload, "name", str, "")
        step.kind, step.value = (
            ("call", field(payload, "args", dict)) if name == "functionCall" else ("result", payload.get("response"))
        )
        return without(payload, "name", "args", "response")
    if name in ("inlineData", "fileData"):
        source, ours = ("data", "data") if name == "inlineData" else ("fileUri", "uri")
        step.kind = "media"
        step.value = {"mime_type": field(payload, "mimeType", str, ""), ours: field(payload, source, str, "")}
        return without(payload, "mimeType", source)
    step.kind = "tool_call" if name in ("executableCode", "toolCall") else "tool_result"
    if name == "executableCode":
        step.name, step.value = "code_execution", payload
        return {}
    if name == "codeExecutionResult":
        step.name, step.value = "code_execution", payload.pop("output", None)
        return payload
    tool_type = field(payload, "toolType", str, "")
    step.name, step.value = _TOOL_NAMES.get(tool_type, tool_type), payload.get("args", payload.get("response"))
    return without(payload, "toolType", "args", "response")


def write_piece(step: Step, piece: Any) -> Json:
    """One chunk of a text or a thought, unsigned."""
    part: Json = {"text": piece} if type(piece) is str else _media(piece)
    if step.kind == "thought":
        part["thought"] = True
    return part


def finish_part(part: Json, step: Step) -> Json:
    """Add the step's signature and whatever else it was holding."""
    if step.extra:
        for name, value in step.extra.items():
            part[name] = part[name] | value if name in _PAYLOADS and name in part else value
    if step.signature:
        part["thoughtSignature"] = step.signature
    return part


def write_part(step: Step) -> Json:
    """Any step but a text or a thought."""
    if step.kind == "media":
        return finish_part(_media(step.value), step)
    if step.kind in ("other", "blank"):
        return finish_part(dict(step.value or {}), step)
    name, payload = _payload(step)
    payload = {key: value for key, value in payload.items() if value is not None}
    return finish_part({name: {**payload, "id": step.id} if step.id else payload}, step)


def _payload(step: Step) -> tuple[str, Json]:
    if step.kind == "call":
        return "functionCall", {"name": step.name or None, "args": step.value}
    if step.kind == "result":
        return "functionResponse", {"name": step.name, "response": step.value}
    if step.name == "code_execution":
        if step.kind == "tool_result":
            return "codeExecutionResult", {"outcome": "OUTCOME_OK", "output": step.value}
        code = step.value or {}
        return "executableCode", {**code, "language": str(code.get("language", "python")).upper()}
    tool_type = _TOOL_TYPES.get(step.name, step.name)
    if not tool_type.isupper():
        raise Inexpressible(f"generateContent has no part for the built-in tool {step.name}")
    if step.kind == "tool_call":
        return "toolCall", {"toolType": tool_type, "args": step.value}
    result = step.value[0] if type(step.value) is list and len(step.value) == 1 else step.value
    response = result if result is None or type(result) is dict else {"result": result}
    return "toolResponse", {"toolType": tool_type, "response": response}


def _media(media: Json) -> Json:
    if "uri" in media:
        return {"fileData": {"mimeType": media.get("mime_type"), "fileUri": media["uri"]}}
    return {"inlineData": {"mimeType": media.get("mime_type"), "data": media.get("data")}}
