"""The server of this process, and the hooks that turn what it sees into test results. Registered on first use."""

from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

from gemini_mock import Entry, MockServer
from gemini_mock.engine.journal import PROBLEMS

from . import neighbours, reports
from .cassette import can_record_into
from .handle import GeminiMock
from .patches import Patches
from .redirection import redirect
from .settings import Values, server_options
from .summary import Summary
from .trial import FILE_ERRORS, Trial
from .verdict import Verdict

_OUTSIDE_HINT = "It came outside any test that uses gemini_mock. At import time, only `gemini_paths` can answer."


class Harness:
    def __init__(self, values: Values, summary: Summary, scratch: Callable[[], Path]) -> None:
        """`values` are the run's settings, which hold between tests. A worker learns its `scratch` only later."""
        self._values, self._summary, self._scratch = values, summary, scratch
        self._server = MockServer(listener=self._heard).start()
        self._patches = Patches()
        self._trial: Trial | None = None
        self._outside: Verdict | None = None

    def begin(self, item: pytest.Item, values: Values, cassette: Path) -> GeminiMock:
        self.release()  # first, since the recorder may need the real key from the environment
        if (named := values.get("named")) and can_record_into(named):
            cassette = named
        trial = Trial(self._server, item, values, cassette, self._scratch())
        try:
            handle = trial.start()
        except FILE_ERRORS as error:
            self.idle()
            raise pytest.fail.Exception(f"gemini-mock: {error}", pytrace=False) from None
        self._trial = trial
        self._patches = redirect(handle.url, values, handle.recording, trial.verdict.stopped)
        return handle

    def idle(self, paths: Sequence[Path] = ()) -> None:
        """Before and between tests. The server stays up for clients that outlive them."""
        values = self._values
        self._patches.undo()
        offline = {"record": "none", "accept": False, "miss_hint": _OUTSIDE_HINT}
        self._server.load(paths, **(server_options(values) if paths else {}) | offline)
        self._outside = Verdict(self._server)
        if values.get("autouse"):
            recording = values.get("record", "none") != "none"
            self._patches = redirect(self._server.url, values, recording, self._outside.stopped)

    def release(self) -> None:
        """Leave the process as we found it, and account for all that the server has seen."""
        self._patches.undo()
        if trial := self._trial:  # the run was interrupted
            trial.spoiled, self._trial = True, None
            trial.finish(self._summary)
        if self._outside:
            self._summary.facts["outside"].update(self._outside.take_problems())
            self._summary.outcomes.update(self._server.outcomes)
            self._outside = None

    def close(self) -> None:
        try:
            self.release()
        finally:
            self._server.stop()

    def _heard(self, entry: Entry) -> None:
        if entry.outcome not in PROBLEMS:
            self._summary.facts["notes"].add(entry.report())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        try:
            return (yield)
        finally:
            if self._trial:
                self._trial.body_ran = True

    # Innermost, so that `xfail` and other plugins see our failures as they see any other.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        trial = self._trial
        if not trial or trial.item is not item or (call.when == "setup" and report.passed):
            return report  # a miss that a fixture swallowed waits, to fail the test itself
        if call.when == "teardown":
            trial.spoiled |= report.failed
            self._trial = None
            problems = trial.finish(self._summary)
            self.idle()
        else:
            problems = trial.verdict.take_problems()
            if trial.body_ran and report.passed:  # subtests report while the body is still running
                problems += trial.shortfalls()
            if report.failed and not self._server.outcomes:
                reports.annotate(report, neighbours.obstacles(item, report.longreprtext, self._server.url))
        return reports.with_problems(report, item, call, problems) if problems else report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if trial := self._trial:
            trial.spoiled |= report.failed
            if report.when == "call":
                trial.passed = report.passed

    @pytest.hookimpl(optionalhook=True)
    def pytest_recording_configure(self, vcr: Any) -> None:
        neighbours.hide_from_vcr(vcr, self._server.url)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        """Workers start their own servers, and must inherit the user's variables rather than ours."""
        self.release()
