"""What `check` prints. Text from the driver is made printable and is never read as markup."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from ..terminal import printable
from ..transcript import Line, step_lines
from .grading import Result
from .scenarios import Scenario
from .trial import Round

_COLOURS = {"pass": "green", "warn": "yellow", "fail": "bold red", "skip": "dim"}
_LOG_WIDTH = 120
_LAST_ROUNDS = 3
_LAST_LINES = 6
_LONGEST_LINE = 300


class Report:
    def __init__(self, rerun: Callable[[str], str], stderr: bool = False) -> None:
        """`rerun` gives the command that runs one scenario, by name."""
        self._rerun = rerun
        self._console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
        if not self._console.is_terminal:
            self._console.width = _LOG_WIDTH

    def follow(self, arriving: Iterable[Result], scenarios: Sequence[Scenario]) -> list[Result]:
        """Print each row once those above it are known. Returns the results in the order of `scenarios`."""
        waiting: dict[str, Result] = {}
        results: list[Result] = []
        width = max(len(scenario.name) for scenario in scenarios)
        columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=self._console, transient=True, disable=not self._console.is_terminal) as bar:
            task = bar.add_task("Checking", total=len(scenarios))
            for result in arriving:
                bar.advance(task)
                waiting[result.scenario.name] = result
                while waiting and (ready := waiting.pop(scenarios[len(results)].name, None)):
                    results.append(ready)
                    self._row(ready, width)
        return results

    def conclude(self, results: Sequence[Result]) -> None:
        for result in results:
            if result.finding.verdict == "fail":
                self._failure(result)
        counts = Counter[str](result.finding.verdict for result in results)
        totals = [
            Text(f"{counts[verdict]} {verdict}", colour) for verdict, colour in _COLOURS.items() if counts[verdict]
        ]
        self._console.print(Text("\n") + Text(", ").join(totals))

    def _row(self, result: Result, width: int) -> None:
        verdict = result.finding.verdict
        cells = [Text(verdict, _COLOURS[verdict]), Text(result.scenario.name.ljust(width))]
        reason = "" if verdict == "pass" else _one_line(result.finding.reason)
        row = Text("  ").join([*cells, Text(reason, "dim" if verdict == "skip" else "")])
        row.rstrip()
        if self._console.is_terminal and verdict == "fail":  # the whole reason follows the table
            row.truncate(self._console.width, overflow="ellipsis")
        self._console.print(row, soft_wrap=True)

    def _failure(self, result: Result) -> None:
        self._console.print(Text(f"\n{result.scenario.name}", _COLOURS["fail"]))
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", no_wrap=True)
        table.add_column(overflow="fold")
        for label, text in _account(result):
            table.add_row(Text(printable(f"  {label}")), Text(printable(text)))
        self._console.print(table)
        # Unwrapped, so that it can be copied.
        self._console.print(Text(printable(f"  rerun: {self._rerun(result.scenario.name)}")), soft_wrap=True)


def _account(result: Result) -> Iterator[Line]:
    assert result.trial
    yield "scenario", result.scenario.summary
    yield "found", result.finding.reason
    yield "expected", result.finding.expected
    for each in result.trial.rounds[-_LAST_ROUNDS:]:
        yield from _round(each)
    for name, output in (("stdout", result.trial.ending.stdout), ("stderr", result.trial.ending.stderr)):
        if output.strip():
            yield name, "\n".join(map(_one_line, output.strip().split("\n")[-_LAST_LINES:]))


def _round(each: Round) -> Iterator[Line]:
    entry = each.entry
    yield f"request {each.number}", f"{entry.method} {entry.path}"
    if entry.request.previous:
        yield "  after", entry.request.previous
    yield from ((f"  {label}", _one_line(text)) for step in entry.conversation for label, text in step_lines(step))
    yield f"reply {each.number}", each.mishap or "whole"
    yield from ((f"  {label}", _one_line(text)) for step in each.said for label, text in step_lines(step))


def _one_line(text: str) -> str:
    return printable(" ".join(text[:_LONGEST_LINE].split())) + "…" * (len(text) > _LONGEST_LINE)
