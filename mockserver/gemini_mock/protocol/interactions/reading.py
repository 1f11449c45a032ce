"""Interactions requests and replies, into the neutral types."""

from ..reply import Candidate, Reply, Usage
from ..request import Request
from ..routes import Route
from ..spelling import set_fields, spell
from ..steps import Step, assemble
from ..wire import Json, Malformed, as_list, expect, field, parse_json, without
from .steps import MEDIA_TYPES, read_steps, spell_media

COUNTS = ("total_input_tokens", "total_output_tokens", "total_thought_tokens", "total_tokens")
FINISHES = {
    "completed": "STOP",
    "requires_action": "STOP",
    "incomplete": "MAX_TOKENS",
    "requires_continuation": "CONTINUATION",
}


def read_request(route: Route, body: Json) -> Request:
    given = body.pop("input", None)
    if type(given) is str:
        steps = [Step("text", given, "user")] if given else []
    else:
        steps = read_steps(as_list(given))
        spell_media(steps)
    model = field(body, "model", str, "").removeprefix("models/")
    settings = set_fields(without(body, "model", "stream"))
    request = Request(route, "sse" if body.get("stream") else "unary", model, steps, settings, store=True)
    if settings:
        _read_settings(request, settings)
    return request


def _read_settings(request: Request, settings: Json) -> None:
    if config := set_fields(field(settings, "generation_config", dict, {})):
        if config.get("thinking_summaries") == "none":
            del config["thinking_summaries"]
        request.level = field(config, "thinking_level", str)
        request.summaries = "thinking_summaries" in config
        if "max_output_tokens" in config:
            request.max_tokens = expect(spell(config["max_output_tokens"]), int, "max_output_tokens")
        request.stop = as_list(config.get("stop_sequences"))
    settings["generation_config"] = config
    for name, unset in (("generation_config", {}), ("labels", {}), ("store", True), ("background", False)):
        if settings.get(name) == unset:
            del settings[name]
    if "tools" in settings:
        tools = settings["tools"] = [set_fields(expect(tool, dict, "tools")) for tool in as_list(settings["tools"])]
        request.tools = [field(tool, "name", str, "") for tool in tools if tool.get("type") == "function"]
    if "response_format" in settings:
        settings["response_format"] = as_list(settings["response_format"])
    request.system = field(settings, "system_instruction", str, "")
    request.previous = field(settings, "previous_interaction_id", str, "")
    request.continuation = field(settings, "continuation_token", str, "")
    request.store = settings.get("store") is not False
    request.background = settings.get("background") is True


def read_reply(documents: list[Json]) -> Reply:
    streamed = not documents or "event_type" in documents[0]
    interaction = _play(documents) if streamed else documents[0]
    if "outputs" in interaction:
        raise Malformed("The reply is in the retired `outputs` shape.")
    steps = [step for step in read_steps(field(interaction, "steps", list, [])) if step.role == "model"]
    status = field(interaction, "status", str, "")
    unfinished = streamed and status == "in_progress"
    counts = field(interaction, "usage", dict, {})
    prompt, output, thought, total = (field(counts, name, int, 0) for name in COUNTS)
    return Reply(
        [Candidate(assemble(steps), "" if unfinished else FINISHES.get(status, status.upper()))],
        Usage.reported(prompt, output, thought, total, without(counts, *COUNTS)),
        model=field(interaction, "model", str, ""),
        id=field(interaction, "id", str, ""),
        created=field(interaction, "created", str, ""),
        continuation=field(interaction, "continuation_token", str, ""),
        api="interactions",
        extra=without(interaction, "steps", "status", "usage", "model", "id", "created", "continuation_token"),
    )


def _play(events: list[Json]) -> Json:
    """The interaction that a stream of events builds up."""
    interaction: Json = {}
    steps: dict[int, Json] = {}
    arguments: dict[int, list[str]] = {}
    for event in events:
        kind, index = field(event, "event_type", str, ""), field(event, "index", int, 0)
        interaction |= field(event, "interaction", dict, {})
        if kind.startswith("content."):
            interaction["outputs"] = []
        elif kind == "error":
            interaction["error"] = event.get("error")
        elif kind == "step.start":
            steps[index] = dict(field(event, "step", dict, {}))
        elif kind == "step.delta":
            delta = field(event, "delta", dict, {})
            if delta.get("type") == "arguments_delta":
                arguments.setdefault(index, []).append(field(delta, "arguments", str, ""))
            else:
                _apply(steps.setdefault(index, {}), delta)
    for index, pieces in arguments.items():
        steps.setdefault(index, {})["arguments"] = parse_json("".join(pieces).encode() or b"{}")
    return {**interaction, "steps": list(steps.values())} if steps else interaction


def _apply(step: Json, delta: Json) -> None:
    kind = delta.get("type")
    if kind == "thought_summary":
        _list_in(step, "summary").append(delta.get("content", {}))
    elif kind == "thought_signature":
        step["signature"] = delta.get("signature") or step.get("signature")
    elif kind == "text" or kind in MEDIA_TYPES:
        _list_in(step, "content").append(dict(delta))
    elif kind in ("text_annotation_delta", "image_annotation_delta"):
        content = _list_in(step, "content")
        if not content:
            content.append({"type": "text"})
        _list_in(expect(content[-1], dict, "content"), "annotations").extend(as_list(delta.get("annotations")))
    else:
        step.update(without(delta, "type"))


def _list_in(document: Json, name: str) -> list[Json]:
    items = document[name] = as_list(document.get(name))
    return items
