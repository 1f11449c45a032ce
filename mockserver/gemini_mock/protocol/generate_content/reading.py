"""generateContent requests and replies, into the neutral types."""

from typing import Any

from ..reply import Candidate, Reply, Usage
from ..request import Request
from ..routes import Route
from ..spelling import spell
from ..steps import Step, assemble
from ..wire import Json, as_list, expect, field, without
from .parts import read_part

_COUNTS = ("promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount", "totalTokenCount")
_FINISH_NUMBERS = {1: "STOP", 2: "MAX_TOKENS", 3: "SAFETY", 4: "RECITATION"}  # sent under enum-encoding=int
_SIGNATURE_KEYS = ("thoughtSignature", "thought_signature")


def read_request(route: Route, body: Json) -> Request:
    if route.action == "count":
        body = field(body, "generateContentRequest", dict) or field(body, "generate_content_request", dict) or body
    steps: list[Step] = []
    for index, message in enumerate(as_list(body.pop("contents", None))):
        role = field(expect(message, dict, "contents"), "role", str, "").lower() or "user"
        parts = as_list(message.get("parts"))
        if not parts:
            steps.append(Step("empty", "", role, index))
        for place, part in enumerate(parts):
            if type(part) is dict and len(part) == 1 and type(text := part.get("text")) is str:
                steps.append(Step("text", text, role, index, place))
            else:
                steps.append(read_part(_spell_part(part), role, index, place))
    body.pop("model", None)  # the path names the model
    request = Request(route, route.form, route.name, steps, spell(body) if body else body)
    if request.settings:
        _read_settings(request, request.settings)
    return request


def _spell_part(part: Any) -> Json:
    spelled: Json = spell(without(expect(part, dict, "parts"), *_SIGNATURE_KEYS))
    if part.get("text") == "":  # unlike other empty strings, this one says what kind of part it is
        spelled["text"] = ""
    if signature := part.get(_SIGNATURE_KEYS[0]) or part.get(_SIGNATURE_KEYS[1]):
        spelled["thoughtSignature"] = signature  # as it was sent, since error messages quote it
    return spelled


def _read_settings(request: Request, settings: Json) -> None:
    if config := field(settings, "generationConfig", dict):
        request.max_tokens = field(config, "maxOutputTokens", int)
        request.stop = config.get("stopSequences", ())
        request.candidates = field(config, "candidateCount", int, 1)
        if thinking := field(config, "thinkingConfig", dict):
            level = thinking.get("thinkingLevel")
            request.level = level.lower() if type(level) is str else None
            request.budget = field(thinking, "thinkingBudget", int)
            request.summaries = "includeThoughts" in thinking
    if instruction := field(settings, "systemInstruction", dict):
        parts = instruction.get("parts", ())
        request.system = "".join(field(expect(part, dict, "system_instruction"), "text", str, "") for part in parts)
    if tools := settings.get("tools"):
        request.tools = [
            field(expect(function, dict, "function_declarations"), "name", str, "")
            for tool in tools
            for function in expect(tool, dict, "tools").get("functionDeclarations", ())
        ]
    request.continuation = field(settings, "continuationToken", str, "")


def read_reply(documents: list[Json]) -> Reply:
    top: Json = {}
    candidates: dict[int, Candidate] = {}
    for document in documents:
        top |= document
        for position, found in enumerate(field(document, "candidates", list, [])):
            index = field(expect(found, dict, "candidates"), "index", int, position)
            candidate = candidates.setdefault(index, Candidate([], ""))
            parts = field(field(found, "content", dict, {}), "parts", list, [])
            candidate.steps += [read_part(expect(part, dict, "parts")) for part in parts]
            if finish := found.get("finishReason"):
                candidate.finish = _FINISH_NUMBERS.get(finish, "OTHER") if type(finish) is int else str(finish)
            candidate.extra = (candidate.extra or {}) | without(found, "content", "finishReason", "index")
    for candidate in candidates.values():
        candidate.steps = assemble(candidate.steps)
    counts = field(top, "usageMetadata", dict, {})
    prompt, output, thought, total = (field(counts, name, int, 0) for name in _COUNTS)
    return Reply(
        [candidates[index] for index in sorted(candidates)],
        Usage.reported(prompt, output, thought, total, without(counts, *_COUNTS)),
        model=field(top, "modelVersion", str, ""),
        id=field(top, "responseId", str, ""),
        blocked=str(field(top, "promptFeedback", dict, {}).get("blockReason", "")),
        api="generateContent",
        extra=without(top, "candidates", "usageMetadata", "modelVersion", "responseId"),
    )
