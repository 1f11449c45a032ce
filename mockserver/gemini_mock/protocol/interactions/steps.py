"""Interactions steps and content to neutral steps, and back."""

from typing import Any

from ..signatures import canonical
from ..spelling import set_fields
from ..steps import Step, text_of, whole_pieces
from ..wire import Json, as_list, expect, field, without

MEDIA_TYPES = ("image", "audio", "video", "document")
_ROLES = {"user_input": "user", "model_output": "model", "system_input": "system"}


def read_steps(items: list[Any]) -> list[Step]:
    steps: list[Step] = []
    bare = False
    for index, item in enumerate(items):
        kind = field(expect(item, dict, "input"), "type", str, "")
        was_bare, bare = bare, kind == "text" or kind in MEDIA_TYPES
        first = len(steps)
        if kind in _ROLES:
            content = as_list(item.get("content"))
            steps += [_read(each, _ROLES[kind], index, place) for place, each in enumerate(content)]
            if rest := set_fields(without(item, "type", "content")):
                steps.append(Step("other", "", _ROLES[kind], index, name=kind, value=rest))
            elif not content:
                steps.append(Step("empty", "", _ROLES[kind], index))
        else:
            steps.append(_read(item, "user" if bare or kind in ("function_result", "") else "model", index, 0))
        # Python wraps bare content and results in one `user_input` step, and JavaScript does not.
        if first:
            steps[first].joined = (bare and was_bare) or steps[first - 1].kind == steps[first].kind == "result"
    return steps


def _read(item: Any, role: str, message: int, part: int) -> Step:
    if type(item) is str:
        return Step("text", item, role, message, part)
    kind = field(expect(item, dict, "content"), "type", str, "")
    step = Step("other", "", role, message, part, field(item, "signature", str, ""))
    used: tuple[str, ...]
    if kind == "text":
        step.kind, step.text, used = "text", field(item, "text", str, ""), ("text",)
    elif kind in MEDIA_TYPES:
        step.kind, step.name, step.value, used = "media", kind, _read_media(item), ("mime_type", "data", "uri")
    elif kind == "thought":
        summary = [expect(each, dict, "summary") for each in as_list(item.get("summary"))]
        step.chunks = [_read_media(each) if "mime_type" in each else field(each, "text", str, "") for each in summary]
        step.kind, step.text, used = "thought", text_of(step.chunks), ("summary",)
    elif kind.endswith("_call"):
        step.kind = "call" if kind == "function_call" else "tool_call"
        step.id, step.value, used = field(item, "id", str, ""), field(item, "arguments", dict), ("id", "arguments")
    elif kind.endswith("_result"):
        step.kind = "result" if kind == "function_result" else "tool_result"
        step.id, step.value, used = field(item, "call_id", str, ""), item.get("result"), ("call_id", "result")
    else:
        step.value = without(item, "signature")
        return step
    if step.kind in ("call", "result"):
        step.name, used = field(item, "name", str, ""), (*used, "name")
    elif step.kind in ("tool_call", "tool_result"):
        step.name = kind.rpartition("_")[0]
    rest = set_fields(without(item, "type", "signature", *used))
    if step.kind == "result" and rest.get("is_error") is False:
        del rest["is_error"]
    step.extra = rest or None
    return step


def _read_media(item: Json) -> Json:
    media = {name: field(item, name, str, "") for name in ("mime_type", "data", "uri")}
    return set_fields(media)


def spell_media(steps: list[Step]) -> None:
    """Give the media in a request one base64 alphabet."""
    for step in steps:
        if step.kind == "media" and "data" in step.value:
            step.value["data"] = canonical(step.value["data"])


def write_content(piece: Any, media_type: str = "") -> Json:
    if type(piece) is str:
        return {"text": piece, "type": "text"}
    family = piece.get("mime_type", "").partition("/")[0]
    return {**piece, "type": media_type or (family if family in MEDIA_TYPES else "document")}


def group(steps: list[Step]) -> list[list[Step]]:
    """One list for each step on the wire: neighbouring text and media share one."""
    groups: list[list[Step]] = []
    for step in steps:
        last = groups[-1][-1] if groups else None
        if last and is_content(last) and is_content(step) and (last.message == step.message or step.joined):
            groups[-1].append(step)
        else:
            groups.append([step])
    return groups


def is_content(step: Step) -> bool:
    return step.kind in ("text", "media", "empty") or (step.kind == "other" and step.name in _ROLES)


def write_step(steps: list[Step]) -> Json:
    step = steps[0]
    if is_content(step):
        return _write_message(steps)
    written: Json
    if step.kind == "thought":
        summary = [write_content(piece) for piece in whole_pieces(step)]
        written = {"signature": step.signature, **({"summary": summary} if summary else {}), "type": "thought"}
    elif step.kind == "call":
        written = {"id": step.id, "type": "function_call", "name": step.name, "arguments": step.value or {}}
    elif step.kind == "result":
        written = {"call_id": step.id, "type": "function_result", "name": step.name, "result": step.value}
    elif step.kind == "tool_call":
        written = {"id": step.id, "type": f"{step.name}_call", "arguments": step.value or {}}
    elif step.kind == "tool_result":
        result = step.value if step.value is not None else "" if step.name == "code_execution" else []
        written = {"call_id": step.id, "type": f"{step.name}_result", "result": result}
    else:
        written = dict(step.value)
    if step.signature:
        written["signature"] = step.signature
    return written | step.extra if step.extra else written


def _write_message(steps: list[Step]) -> Json:
    content = [
        write_content(step.text if step.kind == "text" else step.value, step.name) | (step.extra or {})
        for step in steps
        if step.kind in ("text", "media")
    ]
    kind = next(kind for kind, role in _ROLES.items() if role == steps[0].role)
    written: Json = {"content": content, "type": kind} if content else {"type": kind}
    return written | steps[-1].value if steps[-1].kind == "other" else written
