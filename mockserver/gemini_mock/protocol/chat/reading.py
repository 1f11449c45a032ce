"""Chat completion requests and replies, into the neutral types."""

from datetime import UTC, datetime
from typing import Any

from ..reply import Candidate, Reply, Usage
from ..request import Request
from ..routes import Route
from ..spelling import set_fields, spell
from ..steps import Step, assemble
from ..wire import Json, Malformed, as_list, expect, field, parse_json, without

OPEN, CLOSE = "<thought>", "</thought>"
FINISHES = {"stop": "STOP", "tool_calls": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}


def read_request(route: Route, body: Json) -> Request:
    steps: list[Step] = []
    system: list[str] = []
    names: dict[str, str] = {}
    for index, message in enumerate(as_list(body.get("messages"))):
        role = field(expect(message, dict, "messages"), "role", str, "user")
        if role == "tool":
            call_id = field(message, "tool_call_id", str, "")
            name = names.get(call_id) or field(message, "name", str, "")
            steps.append(Step("result", "", "user", index, id=call_id, name=name, value=message.get("content")))
        elif role in ("system", "developer"):
            system += [step.text for step in _read_message(message, role, index)]
        else:
            read = _read_message(message, "model" if role == "assistant" else role, index)
            names |= {step.id: step.name for step in read if step.kind == "call"}
            steps += read
    model = field(body, "model", str, "").removeprefix("models/").removeprefix("google/")
    settings = set_fields(without(body, "model", "stream", "messages")) | ({"system": system} if system else {})
    request = Request(route, "sse" if body.get("stream") else "unary", model, steps, settings, "".join(system))
    _read_settings(request, settings)
    return request


def _read_settings(request: Request, settings: Json) -> None:
    functions = [field(expect(tool, dict, "tools"), "function", dict, {}) for tool in as_list(settings.get("tools"))]
    request.tools = [field(function, "name", str, "") for function in functions]
    request.effort = field(settings, "reasoning_effort", str)
    cap = settings.get("max_completion_tokens", settings.get("max_tokens"))
    request.max_tokens = None if cap is None else expect(spell(cap), int, "max_tokens")
    request.stop = as_list(settings.get("stop"))
    request.candidates = expect(spell(settings.get("n", 1)), int, "n")
    thinking = spell(field(_google(settings, "extra_body"), "thinking_config", dict, {}))
    request.level = field(thinking, "thinkingLevel", str, "").lower() or None
    request.budget = field(thinking, "thinkingBudget", int)
    request.summaries = "includeThoughts" in thinking


def _google(holder: Json, name: str = "extra_content") -> Json:
    found: Json = field(field(holder, name, dict, {}), "google", dict, {})
    return found


def _read_message(message: Json, role: str, index: int) -> list[Step]:
    steps = []
    for item in as_list(message.get("content")):
        text = item if type(item) is str else field(expect(item, dict, "content"), "text", str)
        if text is None:
            steps.append(Step("other", value=item))
            continue
        if role == "model" and text.startswith(OPEN):
            summary, _, text = text.removeprefix(OPEN).partition(CLOSE)
            steps.append(Step("thought", summary))
        steps.append(Step("text", text))
    if signature := field(_google(message), "thought_signature", str):
        steps.append(Step("text", signature=signature))
    steps += [_read_call(expect(call, dict, "tool_calls")) for call in as_list(message.get("tool_calls"))]
    steps = steps or [Step("text")]
    for place, step in enumerate(steps):
        step.role, step.message, step.part = role, index, place
    return steps


def _read_call(call: Json) -> Step:
    function = field(call, "function", dict, {})
    arguments: Any = function.get("arguments") or "{}"
    try:
        arguments = parse_json(arguments.encode()) if type(arguments) is str else arguments
    except Malformed:
        raise Malformed("The arguments of a tool call are not JSON.") from None
    signature = field(_google(call), "thought_signature", str, "")
    name = field(function, "name", str, "")
    return Step("call", signature=signature, id=field(call, "id", str, ""), name=name, value=arguments)


def read_reply(documents: list[Json]) -> Reply:
    top: Json = {}
    deltas: dict[int, list[Json]] = {}
    finishes: dict[int, str] = {}
    for document in documents:
        top |= set_fields(document)
        for choice in field(document, "choices", list, []):
            index = field(expect(choice, dict, "choices"), "index", int, 0)
            deltas.setdefault(index, []).append(field(choice, "message", dict) or field(choice, "delta", dict, {}))
            if finish := field(choice, "finish_reason", str):
                finishes[index] = FINISHES.get(finish.partition(":")[0], "OTHER")
    candidates = [Candidate(_steps(deltas[index]), finishes.get(index, "")) for index in sorted(deltas)]
    counts = field(top, "usage", dict, {})
    names = ("prompt_tokens", "completion_tokens", "total_tokens")
    prompt, output, total = (field(counts, name, int, 0) for name in names)
    return Reply(
        candidates,
        Usage.reported(prompt, output, max(0, total - prompt - output), total, without(counts, *names)),
        model=field(top, "model", str, ""),
        id=field(top, "id", str, ""),
        created=f"{datetime.fromtimestamp(field(top, 'created', int, 0) % 2**32, UTC):%Y-%m-%dT%H:%M:%SZ}",
        api="openai",
        extra=without(top, "choices", "usage", "model", "id", "created", "object"),
    )


def _steps(deltas: list[Json]) -> list[Step]:
    """A unary message is a stream of one delta."""
    calls: list[Json] = []
    for fragment in [expect(call, dict, "tool_calls") for delta in deltas for call in as_list(delta.get("tool_calls"))]:
        function = field(fragment, "function", dict, {})
        if function.get("name") or not calls:
            calls.append({**fragment, "function": {**function, "arguments": ""}})
        calls[-1]["function"]["arguments"] += field(function, "arguments", str, "")
    message = {
        "content": "".join(field(delta, "content", str, "") for delta in deltas) or None,
        "extra_content": next((d["extra_content"] for d in deltas if "thought_signature" in _google(d)), None),
        "tool_calls": calls,
    }
    return assemble(_read_message(message, "model", 0))
