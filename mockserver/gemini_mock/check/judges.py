"""What a client must do. Each judge looks at one trial, and returns its first objection."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ..protocol.signatures import BYPASS, canonical, shorten
from ..protocol.steps import Step
from .output import first_missing
from .trial import Round, Trial, first_rejected, of_kind

Verdict = Literal["pass", "warn", "fail", "skip"]

_CRASH = re.compile(r"\b(KeyError|IndexError|TypeError|AttributeError|NullPointerException|panic: runtime error)\b")
_SHORTEST_DOUBLE = 8  # characters; shorter chunks repeat in ordinary words
_CLOCK_SLACK = 0.05


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    expected: str = ""


Judge = Callable[[Trial], Finding | None]


def accepted(trial: Trial) -> Finding | None:
    if entry := first_rejected(trial.entries):
        what = "Gemini would refuse a request" if entry.rule else "A request could not be answered"
        return Finding("fail", f"{what}: {' '.join(entry.explanation.split())}", "Requests that Gemini accepts.")
    return None


def calls_answered(trial: Trial) -> Finding | None:
    for asked, following in pairwise(trial.rounds):
        if asked.is_binding and asked.calls and (flaw := _flaw_in_results(asked.calls, following.history)):
            expected = "Each call back as it came, and one result for each."
            return Finding("fail", f"In request {following.number}, {flaw}.", expected)
    return None


def _key(call: Step) -> str:
    """Empty for invalid arguments, which a client may replace."""
    key = call.value.get("key") if isinstance(call.value, dict) else None
    return key if isinstance(key, str) else ""


def _flaw_in_results(issued: list[Step], history: list[Step]) -> str:
    calls, results = (of_kind(kind, history)[-len(issued) :] for kind in ("call", "result"))
    wanted, keys = sorted(map(_key, issued)), sorted(map(_key, calls))
    if len(keys) != len(wanted) or (all(wanted) and keys != wanted):
        return f"the calls for the keys {wanted} came back as {keys}"
    if len(results) != len(calls):
        return f"{len(calls)} call(s) have {len(results)} result(s)"
    if all(step.id for step in (*calls, *results)):
        calls, results = (sorted(steps, key=lambda step: step.id) for steps in (calls, results))
        if [call.id for call in calls] != [result.id for result in results]:
            return "the ids of the results are not those of the calls"
    for call, result in zip(calls, results, strict=True):
        # `lookup` may return anything, so a mix-up shows only if it quotes its key.
        quoted = [key for key in wanted if key and key in str(result.value)]
        if quoted and _key(call) not in quoted:
            return f"the call for {_key(call)!r} has the result for {quoted[0]!r}"
    return ""


def history_kept(trial: Trial) -> Finding | None:
    for earlier, later in trial.sequels():
        if lost := _lost(trial, earlier, later):
            expected = "Every earlier message, answer, call and result, resent or chained by `previous_interaction_id`."
            return Finding("fail", f"The history in request {later.number} has lost {lost}.", expected)
    return None


def _lost(trial: Trial, earlier: Round, later: Round) -> str:
    for message in trial.messages:
        if message in earlier.text and message not in later.text:
            return f"the user's message {message!r}"
    if not earlier.calls and (chunk := first_missing(earlier.chunks, later.text)):
        return f"{_quoted(chunk)} from reply {earlier.number}"
    if {_key(call) for call in earlier.calls} - {_key(call) for call in of_kind("call", later.history)}:
        return f"a call from reply {earlier.number}"
    if len(of_kind("result", later.history)) < len(of_kind("result", earlier.history)):
        return "a function result"
    return ""


def _quoted(chunk: str) -> str:
    """A single character may have been found further on, so the one at which the search fails says nothing."""
    return repr(chunk) if len(chunk) > 1 else "some characters"


def signatures_kept(trial: Trial) -> Finding | None:
    return next(filter(None, (_signature_lost(*pair) for pair in trial.sequels())), None)


def call_signatures_kept(trial: Trial) -> Finding | None:
    """Leaves the signatures of answers to the scenarios that are about them."""
    return next(filter(None, (_signature_lost(*pair) for pair in trial.sequels() if pair[0].calls)), None)


def _signature_lost(earlier: Round, later: Round) -> Finding | None:
    returned = {canonical(step.signature) for step in later.history if step.role == "model"}
    misplaced = {canonical(step.signature) for step in later.history if step.role != "model"}
    for step in earlier.said:
        signature = canonical(step.signature)
        if signature and (signature not in returned or signature in misplaced):
            fate = "is on a user's part in" if signature in misplaced else "is missing from"
            reason = f"The signature on the {step.kind.replace('_', ' ')} of reply {earlier.number} {fate}"
            reason += f" request {later.number}{', which has a bypass value' if returned & BYPASS else ''}."
            return Finding("fail", reason, f"{shorten(step.signature)}, unchanged, in every later request.")
    return None


def thoughts_hidden(trial: Trial) -> Finding | None:
    if leak := _leaked_thought(trial, trial.printed):
        return Finding("fail", f"A thought was printed as the answer: {leak!r}.", "The answer alone.")
    return None


def _leaked_thought(trial: Trial, text: str) -> str | None:
    pieces = (piece for each in trial.rounds for step in of_kind("thought", each.said) for piece in step.pieces)
    return next((piece.strip() for piece in pieces if not first_missing([piece.strip()], text)), None)


def answers(trial: Trial) -> Finding | None:
    """Nothing went wrong, so the driver must see the conversation through."""
    if trial.ending.status:
        return Finding("fail", _gave_up(trial), "Every answer printed, and status 0: all the replies were legal.")
    return answers_or_reports(trial)


def answers_or_declines(trial: Trial) -> Finding | None:
    """The reply is one that the driver did not ask for, so to raise is allowed."""
    return Finding("warn", _gave_up(trial)) if trial.ending.status else answers_or_reports(trial)


def answers_or_reports(trial: Trial) -> Finding | None:
    """A status other than 0 is always honest. Status 0 claims that every answer was whole."""
    if trial.ending.status:
        return None
    last = trial.rounds[-1]
    fetched_again = last.entry.fault and any(entry.request.route.action == "get" for entry in trial.entries)
    if last.mishap and not (fetched_again and last.chunks and not first_missing(last.chunks, trial.printed)):
        expected = "An error or an unfinished answer, so a status other than 0; or a retry, and the whole answer."
        return Finding("fail", f"The driver reported a whole answer after {last.mishap}.", expected)
    if last.calls:
        return Finding("fail", f"The call in reply {last.number} was never answered.", "A request with its result.")
    for message in trial.messages:
        if not any(message in each.text for each in trial.rounds):
            return Finding("fail", f"The message {message!r} was never sent.", "One turn for each line of stdin.")
    return _misprinted(trial)


def _gave_up(trial: Trial) -> str:
    return f"The driver exited with status {trial.ending.status} after reply {len(trial.rounds)}: {trial.complaint}"


def _misprinted(trial: Trial) -> Finding | None:
    continued = {each.number - 1 for each in trial.rounds if each.entry.request.continuation}
    retried = any(each.mishap for each in trial.rounds)  # a first attempt may have been printed as it streamed
    for each in trial.rounds:
        if (each.is_binding and not each.calls) or each.number in continued:
            expected = f"{''.join(each.chunks)!r} on stdout."
            if chunk := first_missing(each.chunks, trial.printed):
                return Finding("fail", f"The printed answer to request {each.number} lacks {_quoted(chunk)}.", expected)
            for chunk in () if retried else each.chunks:
                if len(chunk) >= _SHORTEST_DOUBLE and chunk * 2 in trial.printed and len(each.chunks) > 1:
                    return Finding("fail", f"The printed answer has {chunk!r} twice.", expected)
    return None


def does_not_crash(trial: Trial) -> Finding | None:
    if trial.ending.status and _CRASH.search(trial.complaint):
        return Finding("warn", f"This looks like a crash, not a report: {trial.complaint}")
    return None


def tidy(trial: Trial) -> Finding | None:
    """What Gemini accepts, though it is probably a mistake."""
    for each in trial.rounds:
        for rule, warning in each.entry.warnings.items():
            if rule != "signature-lost":  # other scenarios fail for that
                return Finding("warn", f"Request {each.number}: {warning}")
        if leak := _leaked_thought(trial, each.text):
            return Finding("warn", f"Request {each.number} has a thought as plain text: {leak!r}.")
        signatures = [step.signature for step in each.history if step.kind != "thought" and step.signature]
        if len(set(signatures)) < len(signatures):
            return Finding("warn", f"Request {each.number} has one signature on several parts.")
        if twice := next((message for message in trial.messages if each.text.count(message) > 1), None):
            return Finding("warn", f"The history in request {each.number} has {twice!r} twice.")
    return None


def retries(trial: Trial) -> Finding | None:
    if len(trial.rounds) == 1:
        return Finding("warn", f"{trial.rounds[0].mishap} was reported but not retried, though it is temporary.")
    return None


def does_not_retry(trial: Trial) -> Finding | None:
    if len(trial.rounds) > 1:
        return Finding("warn", "A daily quota was retried, though it will not clear until tomorrow.")
    return None


def waits(seconds: float) -> Judge:
    def judge(trial: Trial) -> Finding | None:
        for first, second in pairwise(trial.rounds[:2]):
            if (waited := second.entry.time - first.entry.time) < seconds - _CLOCK_SLACK:
                return Finding("warn", f"The retry came after {waited:.1f} s; the server had asked for {seconds} s.")
        return None

    return judge
