"""What the run did, gathered from every process and printed once."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pytest

from . import orphans

Topic = Literal[
    "outside",  # problems that belong to no test
    "notes",
    "saved",
    "drafts",
    "silent",
    "unused",
    "played",  # a file may be shared, so what one test leaves unused another may play
    "cassettes",
    "new_folders",
    "next",
]
_MOST_LINES = 10


class Summary:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.facts: defaultdict[Topic, set[str]] = defaultdict(set)
        self.tests: dict[str, list[str]] = {}

    def as_data(self) -> dict[str, Any]:
        """Plain values, for xdist to carry."""
        return {"outcomes": dict(self.outcomes), "facts": dict(self.facts), "tests": self.tests}

    def merge(self, data: Mapping[str, Any]) -> None:
        self.outcomes.update(data["outcomes"])
        self.tests |= data["tests"]
        for topic, facts in data["facts"].items():
            self.facts[topic] |= facts

    def remove_empty_folders(self) -> None:
        """Those made for recordings that never came. It waits for the end, since workers share them."""
        for folder in sorted(self.facts["new_folders"], reverse=True):
            with suppress(OSError):
                Path(folder).rmdir()

    def print(self, terminal: "pytest.TerminalReporter") -> None:
        facts, config = self.facts, terminal.config
        if not (facts["cassettes"] or facts["outside"]):
            return
        passed = {report.nodeid for report in terminal.stats.get("passed", ())}
        unused = facts["unused"] - facts["played"]
        sections = {
            "Failed outside any test": facts["outside"],
            "Notes": facts["notes"],
            "Saved": facts["saved"],
            "Recorded by tests that failed. Fix them offline, then keep these with --gemini-accept": facts["drafts"],
            "Unused replies and exchanges": unused,
            "Tests that sent nothing": facts["silent"],
            "Cassettes that no test uses": orphans.find(self.tests, passed, facts["cassettes"]),
            "Next": facts["next"],
        }
        counts = {"replayed": 0, "recorded": 0, **dict(sorted(self.outcomes.items())), "unused": len(unused)}
        terminal.section("gemini-mock")
        terminal.line(", ".join(f"{count} {name}" for name, count in counts.items()))
        for title, entries in sections.items():
            # A diff is shown whole: it is the only record of what `accept` changed.
            shown = sorted(entries)[: None if config.option.verbose > 0 or title == "Notes" else _MOST_LINES]
            if shown:
                terminal.line(f"{title}:", bold=True, red=entries is facts["outside"])
            for entry in shown:
                terminal.line("  " + shortened(entry, config))
            if len(entries) > len(shown):
                terminal.line(f"  and {len(entries) - len(shown)} more; -v lists them")


def shortened(text: str, config: pytest.Config) -> str:
    """With paths relative to where pytest was started."""
    folder = config.invocation_params.dir
    return text.replace(f"{folder}{os.sep}", "") if folder.name else text
