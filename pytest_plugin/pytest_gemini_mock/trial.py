"""One test, from loading its files to saving what it recorded."""

from pathlib import Path

import pytest

from gemini_cassettes import CassetteError
from gemini_mock import MockError, MockServer

from .cassette import CassetteUse
from .handle import GeminiMock
from .naming import shared_id, variant_of
from .settings import Values, server_options
from .summary import Summary, shortened
from .verdict import Verdict

# What is wrong with the user's files or settings, as opposed to a bug.
FILE_ERRORS = (MockError, CassetteError, OSError)


class Trial:
    def __init__(self, server: MockServer, item: pytest.Item, values: Values, cassette: Path, scratch: Path) -> None:
        self.item = item
        self.verdict = Verdict(server)
        self.body_ran = False
        self.passed = False
        self.spoiled = False  # some phase, or some subtest, failed
        self._server, self._values = server, values
        self._id = shared_id(item)
        self._asked = not values.get("autouse")  # under `autouse`, most tests have no reason to call
        self._cassette = CassetteUse(cassette, self._id, scratch)
        self._loaded: set[str] = set()

    def start(self) -> GeminiMock:
        values, cassette, server = self._values, self._cassette, self._server
        if values.get("variants") and not variant_of(self.item):
            raise MockError("`variants` needs a test that pytest can parametrize, which a unittest method is not")
        try:
            mode = values.get("record", "none")
            own = cassette.open(mode, values.get("accept", False))
            if not own and mode == "none" and values.get("named") == cassette.path:
                raise MockError(f"{cassette.path} is missing or empty. Check the path. {cassette.hint()}")
            options = server_options(values) | {"miss_hint": shortened(cassette.hint(), self.item.config)}
            options["record"] = "new_episodes" if cassette.recording else "none"
            options["variant"] = variant_of(self.item) or values.get("variant")
            if cassette.recording:
                options["variant"] = None  # a reshaped reply would change what is sent upstream next
            others = [path for path in dict.fromkeys(values.get("paths", ())) if path != cassette.path]
            server.load(own, others, **options)
        except BaseException:
            cassette.close(passed=False, recorded=False)
            raise
        self._loaded = self._unused()
        return GeminiMock(server, self.verdict, cassette.path, options["variant"])

    def shortfalls(self) -> list[str]:
        """What should have happened by the end of the test's body, and has not."""
        unused = self._unused() - self._loaded if self._values.get("fail_unused") else ()
        return [*self.verdict.take_unmet(), *(f"Unused: {source}" for source in sorted(unused))]

    def finish(self, summary: Summary) -> list[str]:
        """Save the recording or set it aside. Returns the problems that have not been reported yet."""
        server, cassette = self._server, self._cassette
        problems = self.verdict.take_problems()
        try:
            server.finish(accept=self.passed and not (self.spoiled or problems))
        except MockError as error:
            problems.append(str(error))
        problems += self.verdict.take_problems()  # from a stream that was still being recorded
        self.spoiled |= bool(problems)
        passed = self.passed and not self.spoiled
        recorded = "recorded" in server.outcomes
        try:
            if cassette.close(passed=passed, recorded=recorded):
                summary.facts["saved"].add(str(cassette.path))
            elif recorded:
                summary.facts["drafts"].add(str(cassette.draft))
        except OSError as error:
            problems.append(f"{cassette.path} was not saved: {error}")
        self._summarize(summary, passed)
        return problems

    def _summarize(self, summary: Summary, passed: bool) -> None:
        server, cassette, facts = self._server, self._cassette, summary.facts
        outcomes = server.outcomes
        summary.outcomes.update(outcomes)
        facts["cassettes"].update(map(str, [cassette.path, *self._values.get("paths", ())]))
        facts["new_folders"].update(map(str, cassette.new_folders))
        facts["notes"].update(server.notices)
        unused = self._unused() if passed else set()
        facts["played"] |= self._loaded - unused
        facts["unused"] |= {source if source in self._loaded else f"{self._id}: {source}" for source in unused}
        if passed and not outcomes and self._asked:
            facts["silent"].add(self._id)
        if "missed" in outcomes and self.spoiled:
            facts["next"].add(f"{cassette.next_flag()}, for the requests that missed")
        if "accepted" in outcomes and not passed:
            facts["notes"].add(f"{self._id} did not pass, so its new requests were not saved.")

    def _unused(self) -> set[str]:
        draft, path = self._cassette.draft.name, self._cassette.path.name
        return {each.replace(draft, path) for each in (*self._server.unused_replies, *self._server.unused_recordings)}
