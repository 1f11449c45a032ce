"""Whether the server saw anything that should fail a test."""

from typing import NamedTuple

from gemini_mock import Entry, MockError, MockServer
from gemini_mock.rules import REFUSALS
from gemini_mock.suggestions import suggest


class _Expected(NamedTuple):
    outcome: str
    rule: str | None

    def fits(self, entry: Entry) -> bool:
        return entry.outcome == self.outcome and self.rule in (None, entry.rule)


class Verdict:
    """Hands out each problem once."""

    def __init__(self, server: MockServer) -> None:
        self._server = server
        self._seen = 0
        self._expected: list[_Expected] = []
        self._stopped: list[str] = []

    def expect(self, outcome: str, rule: str | None = None) -> None:
        if rule is not None and rule not in REFUSALS:
            raise MockError(f"unknown rule `{rule}`. {suggest(rule, REFUSALS)}")
        self._expected.append(_Expected(outcome, rule))
        self._expected.sort(key=lambda each: each.rule is None)  # the particular before the general

    def stopped(self, explanation: str) -> None:
        """The guard stopped a connection."""
        self._stopped.append(explanation)

    def take_problems(self) -> list[str]:
        entries = self._server.problems[self._seen :]
        self._seen += len(entries)
        stopped, self._stopped = self._stopped, []
        reports = [entry.report() for entry in entries if not self._use_expectation(entry)]
        return list(dict.fromkeys([*stopped, *reports]))  # a client's retries say nothing new

    def take_unmet(self) -> list[str]:
        unmet, self._expected = self._expected, []
        return [
            f"The test expected a request to be {outcome}{f' by the rule {rule}' if rule else ''}, but none was."
            for outcome, rule in unmet
        ]

    def _use_expectation(self, entry: Entry) -> bool:
        expected = next((each for each in self._expected if each.fits(entry)), None)
        if expected:
            self._expected.remove(expected)
        return expected is not None
