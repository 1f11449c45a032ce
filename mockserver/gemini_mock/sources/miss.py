"""The last source, offline: a miss, and what to tell the person who reads it."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from gemini_cassettes import PLACEHOLDER

from ..engine.answer import Answer, missed
from ..engine.context import Context
from ..engine.library import NEVER_MATCHED
from ..engine.mismatch import Mismatch
from ..protocol.request import Request
from ..protocol.steps import Step
from ..scripts.functions import FunctionFailed, name_of
from .lookup import recordings_of
from .scripts import function_failed, prompt_of

if TYPE_CHECKING:
    from ..scripts.scripted import Scripted

_MOST_SCRIPTS_SHOWN = 5
_MOST_DIFFERENCES_SHOWN = 20
_LONGEST_QUOTE = 80


def answer(context: Context) -> Answer:
    # Redacted first: a diff shortens text, and half a key would no longer be recognized.
    redacted = context.redacted()
    lines = [f"no recording or script answers {_summary(redacted.request)}."]
    try:
        reasons = _given_away(context) or _used_up(context)
    except FunctionFailed as failure:  # from the `when` of a reply that is used up
        return function_failed(failure)
    if reasons:
        return missed("\n".join(lines + reasons))
    mismatch = None
    if context.library.recordings.all:
        nearest = context.library.nearest.find(redacted.request, redacted.key).recording
        mismatch = Mismatch(nearest, context.library.matcher)
        lines += _about_nearest(mismatch, context)
    lines += _nothing_fits(redacted)
    return replace(missed("\n".join(lines)), mismatch=mismatch)


def _given_away(context: Context) -> list[str]:
    for recording in recordings_of(context, context.request.form) or ():
        if recording in context.state.playback.given_away:
            return [
                f"{recording.source} has this request, but `accept` gave it to an earlier call that had no recording.",
                "That call is new, not changed, so `accept` cannot help: record it, or script a reply for it.",
            ]
    return []


def _used_up(context: Context) -> list[str]:
    scripts = []
    if context.asks_for_reply:
        prompt = prompt_of(context)
        scripts = [each for each in context.state.playback.candidates(prompt) if each.fits(prompt)]
    sources = [each.source for each in recordings_of(context, context.request.form) or ()]
    sources += [each.source for each in scripts]
    if not sources:
        return []
    lines = [f"What fits it is used up: {', '.join(sources[-3:])}."]
    if any(each.entry.error or each.entry.fault for each in scripts):
        lines.append("This may be the client's retry of that error. To fail every attempt, say `times: always`.")
    lines.append("Add a reply or raise its `times`, record again, or set `repeat`.")
    return lines


def _nothing_fits(context: Context) -> list[str]:
    recordings, scripts = context.library.recordings, context.state.playback.scripts
    action = context.request.route.action
    lines = []
    if scripts and context.asks_for_reply:
        lines.append("No scripted reply's `when` fits:")
        lines += [f"  {each.source}: {_condition(each)}" for each in scripts[:_MOST_SCRIPTS_SHOWN]]
    elif not recordings.all:
        lines.append("No recording is loaded.")
    unusable = next((each for each in recordings.unusable if each.route.action == action), None)
    if unusable:
        lines.append(f"{unusable.source} {NEVER_MATCHED}")
    if action == "other":
        lines.append(_about_route(context))
    return [*lines, context.options.miss_hint]


def _about_route(context: Context) -> str:
    for service in context.state.services.values():
        advice = service.about_miss(context)
        if advice:
            return advice
    if any(not call.service.may_answer(call.context) for call in context.service_calls()):
        return "Recordings of this service are loaded, so it is not emulated: only a recording answers it."
    return "This route cannot be scripted: only a recording answers it."


def _about_nearest(mismatch: Mismatch, context: Context) -> list[str]:
    nearest, route = mismatch.recording, context.request.route
    if nearest.route.api != route.api and nearest.route.action == route.action:
        return [f"The nearest recording, {nearest.source}, is of {nearest.route.api}. `derive` lets one cross APIs."]
    differences = mismatch.differences(context.http, context.library.redactor)
    if not differences and nearest.form == context.request.form:
        return [f"The nearest recording, {nearest.source}, differs only in a secret, which is not shown."]
    if not differences:
        return [f"{nearest.source} has this request, but its reply cannot be changed between streamed and not."]
    lines = [f"The nearest recording is {nearest.source}, which differs at:"]
    lines += map(str, differences[:_MOST_DIFFERENCES_SHOWN])
    if len(differences) > _MOST_DIFFERENCES_SHOWN:
        lines.append(f"  and {len(differences) - _MOST_DIFFERENCES_SHOWN} more")
    was_redacted = nearest in context.library.recordings.redacted
    if was_redacted and any(PLACEHOLDER in str(difference.old) for difference in differences):
        lines.append("That recording was redacted: replay it with the same `redact` patterns.")
    return lines


def _summary(request: Request) -> str:
    route = request.route
    if route.action == "other":
        return route.name
    if route.action not in ("generate", "count"):
        return f"this {route.api} {route.action} {route.name}".rstrip()
    quote = " ".join(_words_for(step) for step in request.newest[:5])
    if len(quote) > _LONGEST_QUOTE:
        quote = quote[:_LONGEST_QUOTE] + "…"
    return f"this {route.api} request to {request.model or 'an agent'}: {quote!r}"


def _words_for(step: Step) -> str:
    if step.text:
        return step.text[: _LONGEST_QUOTE + 1]
    label = f"{step.kind} {step.name}".rstrip()
    return f"<{label}>"


def _condition(scripted: "Scripted") -> str:
    if scripted.when_function is not None:
        return f"the function {name_of(scripted.when_function)}"
    when = scripted.entry.when
    if when is None:
        return "used up"
    conditions = {name: getattr(when, name) for name in when.__struct_fields__}
    return ", ".join(f"{name}: {value!r}" for name, value in conditions.items() if value is not None)
