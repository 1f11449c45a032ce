"""Running scenarios side by side, each against a server of its own."""

import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from ..engine.journal import Entry
from ..server import MockServer
from .driver import drive
from .grading import Result, breakdown, grade, misfit
from .judges import Finding
from .scenarios import Scenario
from .trial import Trial, first_rejected

_PROBE_SECONDS = 30
_RETRY_SECONDS = 15  # room for a client's own back-off
_LAST_WORDS_SECONDS = 2  # a refusal settles the verdict, and some clients would go on retrying it for minutes
_MOST_REQUESTS = 50


class Runner:
    def __init__(self, command: Sequence[str], model: str, jobs: int, timeout: float | None = None) -> None:
        self._command, self._model, self._jobs, self._timeout = command, model, jobs, timeout
        self._cancelled = threading.Event()

    def results(self, scenarios: Sequence[Scenario]) -> Generator[Result, None, None]:
        """As they come. Closing the generator kills the drivers that are running.

        The first scenario of each form is its probe: it shows whether the driver works, on which API, and how fast.
        """
        forms = [[each for each in scenarios if each.stream is stream] for stream in (False, True)]
        pool = ThreadPoolExecutor(self._jobs)
        self._cancelled.clear()
        try:
            pending: dict[Future[Result], list[Scenario]] = {
                pool.submit(self.run, form[0]): form[1:] for form in forms if form
            }
            while pending:
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    result = future.result()
                    yield result
                    # Those that only wait go first, so that the run does not end on them.
                    for scenario in sorted(pending.pop(future), key=lambda each: not each.may_wait):
                        assert result.trial
                        if finding := _ruled_out(scenario, result.scenario, result.trial):
                            yield Result(scenario, finding)
                        else:
                            limit = _RETRY_SECONDS + 4 * result.trial.ending.seconds
                            pending[pool.submit(self.run, scenario, limit)] = []
        finally:
            self._cancelled.set()
            pool.shutdown(cancel_futures=True)

    def run(self, scenario: Scenario, limit: float = _PROBE_SECONDS) -> Result:
        entries: list[Entry] = []
        limit = self._timeout or limit

        def objection(seconds: float) -> str:
            if self._cancelled.is_set():
                return "Interrupted."
            if (rejected := first_rejected(entries)) and time.monotonic() - rejected.time > _LAST_WORDS_SECONDS:
                return "The driver was stopped after a refusal."
            if len(entries) > _MOST_REQUESTS:
                return f"The driver loops: it was stopped after {_MOST_REQUESTS} requests."
            if scenario.patience and len(entries) == 1 and time.monotonic() - entries[0].time > scenario.patience:
                return f"Still waiting after {scenario.patience:g} s of silence. Without a read timeout it would hang."
            if seconds > limit:
                return f"The driver hung: it timed out after {limit:.3g} s and {len(entries)} request(s)."
            return ""

        with MockServer(listener=entries.append, verbose=True, variant=scenario.variant.name) as server:
            server.script({"replies": list(scenario.replies)}, scenario.name)
            variables = server.env | {
                "GEMINI_MOCK_MODEL": scenario.model or self._model,
                "GEMINI_MOCK_STREAM": str(int(scenario.stream)),
                "PYTHONIOENCODING": "utf-8",  # which is how we read its output
            }
            ending = drive(self._command, variables, scenario.messages, objection)
        trial = Trial(scenario.messages, entries, ending)
        return Result(scenario, grade(scenario, trial), trial)


def _ruled_out(scenario: Scenario, probe: Scenario, trial: Trial) -> Finding | None:
    if breakdown(probe, trial):
        return Finding("skip", f"Not run, since the driver did not get through {probe.name}.")
    return misfit(scenario, trial.rounds[0].entry.request)
