"""From one trial to one verdict."""

from dataclasses import dataclass

from ..protocol.request import Request
from .judges import Finding
from .scenarios import Scenario
from .trial import Trial, first_rejected

_INEXPRESSIBLE = "cannot be sent on this API"


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    finding: Finding
    trial: Trial | None = None  # None if the driver was not started

    def as_json(self) -> dict[str, str]:
        return {"scenario": self.scenario.name, "verdict": self.finding.verdict, "reason": self.finding.reason}


def grade(scenario: Scenario, trial: Trial) -> Finding:
    if scenario.model and trial.ending.status and not trial.rounds:
        return Finding("skip", f"The driver would not call {scenario.model}: {trial.complaint}")
    if finding := breakdown(scenario, trial):
        return finding
    first = trial.rounds[0].entry
    if finding := misfit(scenario, first.request):
        return finding
    if any(_INEXPRESSIBLE in entry.explanation for entry in trial.entries):
        return Finding("skip", f"{first.api} has no such reply.")
    if trial.ending.trouble and not first_rejected(trial.entries):
        return Finding("warn", trial.ending.trouble)
    if scenario.model and first.rule:  # the settings may be the driver's own, chosen for another model
        return Finding("warn", f"{scenario.model} refuses the first request: {first.explanation}")
    return next(filter(None, (judge(trial) for judge in scenario.panel)), Finding("pass", scenario.summary))


def breakdown(scenario: Scenario, trial: Trial) -> Finding | None:
    """The driver did not start, sent nothing or hung, so there is nothing to judge."""
    ending = trial.ending
    is_waiting = scenario.may_wait and len(trial.rounds) == 1
    if ending.trouble and not (is_waiting or first_rejected(trial.entries)):
        return Finding("fail", ending.trouble, "A driver that answers each line of stdin, and exits at its end.")
    if not trial.rounds:
        sent = f"only {trial.entries[0].method} {trial.entries[0].path}" if trial.entries else "no request"
        reason = f"The driver sent {sent}, and exited with status {ending.status}: {trial.complaint}"
        return Finding("fail", reason, "A request for a reply, sent to the base URL in GEMINI_MOCK_URL.")
    return None


def misfit(scenario: Scenario, sample: Request) -> Finding | None:
    """Why the scenario is not for a client whose requests are like this one."""
    api, streams = sample.route.api, sample.form != "unary"
    if api not in scenario.apis or api not in scenario.variant.apis:
        return Finding("skip", f"Does not occur on {api}.")
    # With no twin in the other form, a scenario is still worth running in the form that the driver insists on.
    if sample.form not in scenario.variant.forms or (streams != scenario.stream and streams in scenario.streams):
        return Finding("skip", f"The driver {'streams' if streams else 'does not stream'} whatever it is told.")
    return None
