"""Rules about thought signatures."""

from collections.abc import Iterator

from ..protocol.signatures import canonical, decode, shorten
from ..protocol.steps import Step
from .base import Case, Finding, Turn, rule

_SEND_BACK = "Send each part or step of a reply back as it came, with its signature."
_UNTOUCHED = "Treat a signature as opaque: do not cut, extend, replace or re-encode it."
_QUOTED = 2000


def _describe(case: Case, step: Step) -> str:
    what = f"call to {step.name}" if step.kind == "call" else f"{step.name} {step.kind.replace('_', ' ')}".strip()
    return f"the {what} at {case.path(step)}"


def _guards(case: Case, turn: Turn, call: Step) -> list[Step]:
    """The signed steps that vouch for a turn's first call: the call itself or, on Interactions, a thought before it."""
    guards = [call]
    if case.api == "interactions":
        guards += [step for step in turn.steps if step.kind == "thought" and step.message < call.message]
    return [step for step in guards if step.signature]


@rule(
    "signature-base64",
    "A signature is not base64.",
    evidence="Quoted from real traffic.",
    fix=_UNTOUCHED,
    needs_history=True,
)
def not_base64(case: Case) -> Finding | None:
    for step in case.request.steps:
        if step.signature and not case.ledger.is_intact(step.signature) and decode(canonical(step.signature)) is None:
            issued = case.ledger.issued_on(step)
            explanation = f"The signature on {_describe(case, step)} is not base64: {shorten(step.signature)}."
            explanation += f" We issued {shorten(issued)}." if issued else ""
            return case.found(explanation, "signature-not-base64", path=case.path(step), value=step.signature[:_QUOTED])
    return None


@rule(
    "signature-missing",
    "On Gemini 3, the first call of a step in the current turn has no signature, or on Interactions no signed thought"
    " before it. Under an alias or an unknown model, only if we issued that call's id signed.",
    evidence="Google's docs, and real traffic.",
    fix=_SEND_BACK,
    needs_history=True,
)
def missing(case: Case) -> Finding | None:
    if case.model.family != "3":
        return None
    for turn in case.model_turns:
        if turn.current and (calls := turn.calls) and not _guards(case, turn, calls[0]):
            call, issued = calls[0], case.ledger.issued_on(calls[0])
            is_stored = call.id in (case.pending or ())
            if (issued or not case.model.alias) and not is_stored:
                lack = "no signed thought step before it" if case.api == "interactions" else "no signature"
                explanation = f"In the current turn, {_describe(case, call)} came back with {lack}."
                explanation += f" We issued it with {shorten(issued)}." if issued else ""
                return case.found(explanation, "missing-signature", name=call.name, position=call.message + 1)
    return None


def _damaged(case: Case, current: bool) -> Finding | None:
    for turn in case.turns:
        if turn.current == current:
            for step, issued, how in _damage(case, turn):
                explanation = (
                    f"The signature on {_describe(case, step)} was {how}."
                    f" We issued {shorten(issued)}; what came back is {shorten(step.signature)}."
                )
                return case.found(explanation, "corrupted-signature")
    return None


def _damage(case: Case, turn: Turn) -> Iterator[tuple[Step, str, str]]:
    ledger = case.ledger
    for step in turn.steps:
        if step.signature and not ledger.is_intact(step.signature):
            issued = ledger.issued_on(step)
            if issued and canonical(issued) == canonical(step.signature):
                continue
            if origin := ledger.origin(decode(canonical(step.signature)) or b""):
                yield step, *origin
            elif issued:
                yield step, issued, "replaced"
    if case.api == "interactions" and (calls := turn.calls) and (issued := ledger.issued_on(calls[0])):
        guards = _guards(case, turn, calls[0])
        if guards and not any(ledger.is_intact(step.signature) or step.signature == issued for step in guards):
            yield guards[-1], issued, "replaced"


@rule(
    "signature-damaged",
    "In the current turn, a signature that we issued was cut, extended or encoded again, or a call or built-in tool"
    " step that we issued signed has a foreign one.",
    evidence="Quoted from real traffic.",
    fix=_UNTOUCHED,
    needs_history=True,
)
def damaged(case: Case) -> Finding | None:
    return _damaged(case, current=True)


@rule(
    "tool-signature-missing",
    "In the current turn, a built-in tool step that we issued signed has no signature.",
    "generateContent",
    "interactions",
    evidence="Google's thinking guide says that it must be sent back. The error's wording is a guess.",
    fix=_SEND_BACK,
    needs_history=True,
)
def tool_missing(case: Case) -> Finding | None:
    for turn in case.model_turns if case.model.family == "3" else ():
        for step in turn.steps if turn.current else ():
            is_bare = step.kind in ("tool_call", "tool_result") and not step.signature
            if is_bare and (issued := case.ledger.issued_on(step)):
                return case.found(f"We issued {_describe(case, step)} with {shorten(issued)}; it came back with none.")
    return None


@rule(
    "old-signature-damaged",
    "The same damage as `signature-damaged`, in an earlier turn.",
    evidence="That Gemini refuses this is a guess.",
    fix=_UNTOUCHED,
    warns=True,
    needs_history=True,
)
def old_damaged(case: Case) -> Finding | None:
    return _damaged(case, current=False)


@rule(
    "signature-lost",
    "A turn came back with fewer signatures than we issued, where Gemini accepts that: on text or media, in an"
    " earlier turn, on Gemini 2.5, or because signed parts were merged.",
    evidence="Google's docs advise returning every signature.",
    fix=_SEND_BACK,
    warns=True,
    needs_history=True,
)
def lost(case: Case) -> Finding | None:
    for turn in case.model_turns:
        issued, returned = case.ledger.issued_count(turn.steps), sum(1 for step in turn.steps if step.signature)
        if returned < issued:
            return case.found(
                f"We issued the model turn at {case.path(turn.steps[0])} with {issued} signature(s), and {returned}"
                " came back. Gemini accepts this, but the model loses its reasoning."
            )
    return None


@rule(
    "signature-moved",
    "A signature that we issued is on a user's part, on another call, or on several parts of text.",
    evidence="Bug reports; what Gemini enforces here is not known.",
    fix=_SEND_BACK,
    warns=True,
    needs_history=True,
)
def moved(case: Case) -> Finding | None:
    for turn in case.turns:
        on_text: set[str] = set()
        for step in turn.steps:
            if step.signature and (issue := case.ledger.issue(canonical(step.signature))):
                on_other_call = issue.step_id != step.id and case.ledger.issued_on(step)
                if not turn.by_model or on_other_call or (step.kind == "text" and issue.signature in on_text):
                    return case.found(f"We issued {shorten(issue.signature)}, but not on {_describe(case, step)}.")
                if step.kind == "text":
                    on_text.add(issue.signature)
    return None
