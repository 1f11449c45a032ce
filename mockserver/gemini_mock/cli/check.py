"""`gemini-mock check`."""

import json
import os
import shlex
import signal
import sys
from contextlib import closing
from typing import IO

import click

from .run import WithCommand

_MODEL = "gemini-3.8-flash"
_MOST_JOBS = 8


def _list_scenarios(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from ..check.scenarios import SCENARIOS

        width = max(len(scenario.name) for scenario in SCENARIOS)
        click.echo("\n".join(f"{scenario.name:<{width}}  {scenario.summary}" for scenario in SCENARIOS))
        ctx.exit()


@click.command(cls=WithCommand)
@click.option("-s", "--scenario", "patterns", multiple=True, metavar="NAME", help="Run only this; * is a wildcard.")
@click.option(
    "--list", is_flag=True, is_eager=True, expose_value=False, callback=_list_scenarios, help="List the scenarios."
)
@click.option("--json", "report", type=click.File("w", "utf-8", lazy=True), help="Write the verdicts to this file.")
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Drivers at once.  [default: cores + 1]")
@click.option("--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="The limit for each run.")
@click.option("--model", default=_MODEL, show_default=True, metavar="NAME", help="The value of GEMINI_MOCK_MODEL.")
def check(
    command: list[str],
    patterns: tuple[str, ...],
    report: IO[str] | None,
    jobs: int | None,
    timeout: float | None,
    model: str,
) -> None:
    """Grade a client, by running COMMAND once for each scenario.

    COMMAND is a few lines around the client. It takes its base URL, its model and whether to stream (0 or 1) from
    GEMINI_MOCK_URL, GEMINI_MOCK_MODEL and GEMINI_MOCK_STREAM. It reads user messages from stdin, one a line, and
    holds one conversation with a tool `lookup(key: string)` that returns any string. It prints each answer, and
    exits non-zero if its client raised or reported an unfinished answer.

    Exits with 1 if any scenario fails.
    """
    from ..check.report import Report
    from ..check.runner import Runner
    from ..check.scenarios import select

    scenarios = select(patterns)
    if report:
        report.flush()  # opens it, so that a bad path is reported before the run
    for name in ("SIGTERM", "SIGHUP"):  # the drivers have their own sessions, so only we can stop them
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)

    options = [*(["--model", model] if model != _MODEL else []), *(["--timeout", f"{timeout:g}"] if timeout else [])]
    display = Report(
        lambda name: shlex.join(["gemini-mock", "check", "--scenario", name, *options, "--", *command]),
        stderr=bool(report and report.name in ("-", "<stdout>")),
    )
    runner = Runner(command, model, jobs or min((os.cpu_count() or 1) + 1, _MOST_JOBS), timeout)
    with closing(runner.results(scenarios)) as arriving:
        results = display.follow(arriving, scenarios)
    if report:
        print(json.dumps([result.as_json() for result in results], indent=2), file=report)
    display.conclude(results)
    sys.exit(int(any(result.finding.verdict == "fail" for result in results)))
