"""The state of one pytest run. Until a test asks for the server, it is only the settings."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from .settings import Settings

if TYPE_CHECKING:
    from .harness import Harness
    from .summary import Summary

XDIST_KEY = "gemini_mock"


class Run:
    def __init__(self, config: pytest.Config, arguments: object) -> None:
        self.settings = Settings(config, arguments)
        self.autouse = bool(self.settings.of_run.get("autouse"))
        self.collected: list[pytest.Item] = []
        self._config = config
        self._harness: Harness | None = None
        self._summary: Summary | None = None
        config.add_cleanup(self._close)
        if self.autouse:
            self._cover_imports()

    @property
    def is_worker(self) -> bool:
        return hasattr(self._config, "workerinput")

    @property
    def harness(self) -> "Harness":
        if self._harness is None:
            from .harness import Harness

            self._harness = Harness(self.settings.of_run, self.summary, lambda: self.scratch)
            self._config.pluginmanager.register(self._harness, "gemini_mock_harness")
        return self._harness

    @property
    def summary(self) -> "Summary":
        if self._summary is None:
            from .summary import Summary

            self._summary = Summary()
        return self._summary

    @cached_property
    def scratch(self) -> Path:
        """A folder for all the processes of this run. It is made only when a test records."""
        from tempfile import gettempdir

        shared = getattr(self._config, "workerinput", {}).get(XDIST_KEY)
        return Path(shared or Path(gettempdir(), f"gemini-mock-{os.urandom(8).hex()}"))

    def finish(self, session: pytest.Session) -> None:
        if self._harness:
            from .orphans import tests_by_module

            self._harness.release()
            self.summary.tests |= tests_by_module(self._config, self.collected)
        if not self._summary:
            return
        if self.is_worker:
            self._config.workeroutput[XDIST_KEY] = self._summary.as_data()  # type: ignore[attr-defined]
            return
        self._summary.remove_empty_folders()
        if self._summary.facts["outside"] and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def report(self, terminal: "pytest.TerminalReporter") -> None:
        if self._summary and not self.is_worker:
            self._summary.print(terminal)

    def _cover_imports(self) -> None:
        from gemini_mock import MockError

        try:
            self.harness.idle(self.settings.of_run.get("paths", ()))
        except MockError as error:
            raise pytest.UsageError(f"gemini-mock: {error}") from None

    def _close(self) -> None:
        if self._harness:
            self._harness.close()
        if "scratch" in vars(self) and not self.is_worker:
            from shutil import rmtree

            rmtree(self.scratch, ignore_errors=True)
