"""Scaling."""

import base64
import json
import random
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .. import servers, traffic
from ..measuring import Bench, Stopwatch, require
from ..processes import GEMINI_MOCK, TIMEOUT, Process, program, tail
from ..report import number, table, verdict
from ..traffic import UNARY, message

MB = 2**20
_ALLOWANCE = 1.5  # for noise, and for caches that larger inputs outgrow; quadratic growth is far past it
_LEAST_MB = 1  # the resident set moves in steps, so less than this says nothing

_TOOLS = [{"functionDeclarations": [{"name": "lookup"}]}]
_CALL = {"when": {"text": "Look up"}, "calls": [{"name": "lookup", "args": {"key": "fox"}}]}


Trial = Callable[[], tuple[float, float]]  # does the work once, and returns milliseconds and peak megabytes


class Cost(NamedTuple):
    first_ms: float
    ms: float
    mb: float


class Work(NamedTuple):
    name: str
    sizes: tuple[int, ...]
    unit: str
    prepare: Callable[[Bench, int], AbstractContextManager[Trial]]
    rounds: int = 7


def run(bench: Bench) -> str:
    works = [
        Work("Tool history, our signatures", (20, 200, 2000), "turns", partial(_history, foreign=False)),
        Work("Tool history, foreign signatures", (20, 200, 2000), "turns", partial(_history, foreign=True)),
        Work("Inline image", (2, 20, 100), "MB", _image, rounds=3),
        Work("Inline image, refused with 413", (200,), "MB", _too_large, rounds=3),
        Work("A miss", (5000, 50_000), "exchanges", _miss),
        Work("`show`", (1000, 10_000), "exchanges", _show, rounds=3),
        Work("`check`", (100, 1000), "KB a tool result", _check, rounds=1),
    ]
    rows = [row for work in works for row in _rows(bench, work)]
    return table(
        ["Work", "Size", "First, ms", "Later, ms", "Peak MB", "Time grew", "Memory grew", "Linear"],
        rows,
        "Each size gets a new process. A request's peak is what its first sending adds to the server; a command's is"
        f" its whole process, without its drivers. Linear means that both grew at most {_ALLOWANCE} times as fast as"
        " the input did from the row above. An image's size is that of its base64."
        " `check` runs every scenario on a trivial client, and its time includes their fixed waits.",
    )


def _rows(bench: Bench, work: Work) -> Iterator[list[str]]:
    with ExitStack() as stack:
        trials = [stack.enter_context(work.prepare(bench, size)) for size in work.sizes]
        firsts = [trial() for trial in trials]  # only this peak counts, because the journal keeps each repeat
        later = bench.medians(*(lambda trial=trial: trial()[0] for trial in trials), rounds=work.rounds)
    costs = [Cost(first_ms, ms, mb) for (first_ms, mb), ms in zip(firsts, later, strict=True)]
    for at, (size, cost) in enumerate(zip(work.sizes, costs, strict=True)):
        growth = _growth(costs[at - 1], cost, size / work.sizes[at - 1]) if at else ["", "", ""]
        yield [work.name, f"{size:,} {work.unit}", *map(number, cost), *growth]


def _growth(small: Cost, large: Cost, of_input: float) -> list[str]:
    factors = large.ms / small.ms, max(large.mb, _LEAST_MB) / max(small.mb, _LEAST_MB)
    return [*(f"{factor:.1f} times" for factor in factors), verdict(max(factors) <= of_input * _ALLOWANCE)]


def _request_trial(server: servers.Server, send: Callable[[], tuple[bytes, float]]) -> Trial:
    def trial() -> tuple[float, float]:
        server.forget_peak()
        before = server.resident_mb()
        _, ms = send()
        return ms, server.peak_mb() - before

    server.ask(0)  # the first request of all pays for imports
    return trial


def _scripted(bench: Bench) -> servers.Server:
    return servers.gemini_mock(traffic.write_script(bench.folder / "script.json", _CALL, {"text": traffic.answer(0)}))


@contextmanager
def _history(bench: Bench, turns: int, foreign: bool) -> Iterator[Trial]:
    with _scripted(bench) as server:
        # Asked for one by one: playing the conversation through would take quadratic time.
        calls = [_issue(server, turn) for turn in range(turns)]
        if foreign:
            calls = [_foreign(call, turn) for turn, call in enumerate(calls)]
        body = _conversation(calls)
        yield _request_trial(server, partial(server.ask, 0, body=body))
        del calls[-1]["thoughtSignature"]
        server.post(UNARY, _conversation(calls), status=400)  # proves that the rules read to the end


def _issue(server: servers.Server, turn: int) -> dict:
    body = traffic.encode({"contents": [message("user", {"text": f"Look up {turn}."})], "tools": _TOOLS})
    return traffic.parts_of(server.post(UNARY, body)[0])[0]


def _foreign(call: dict, turn: int) -> dict:
    signature = base64.b64encode(random.Random(turn).randbytes(300)).decode()
    return {"functionCall": {**call["functionCall"], "id": f"foreign-{turn}"}, "thoughtSignature": signature}


def _conversation(calls: list[dict]) -> bytes:
    contents = [message("user", {"text": traffic.question(0)})]
    for call in calls:
        result = {"name": "lookup", "id": call["functionCall"]["id"], "response": {"result": "It jumped."}}
        contents += [message("model", call), message("user", {"functionResponse": result})]
    return traffic.encode({"contents": contents, "tools": _TOOLS})


def _with_image(mb: int) -> bytes:
    data = base64.b64encode(random.Random(0).randbytes(mb * MB // 4 * 3)).decode()
    return traffic.prompt(traffic.question(0), {"inlineData": {"mimeType": "image/png", "data": data}})


@contextmanager
def _image(bench: Bench, mb: int) -> Iterator[Trial]:
    with _scripted(bench) as server:
        yield _request_trial(server, partial(server.ask, 0, body=_with_image(mb)))


@contextmanager
def _too_large(bench: Bench, mb: int) -> Iterator[Trial]:
    with _scripted(bench) as server:
        yield _request_trial(server, partial(server.post, UNARY, _with_image(mb), status=413))


@contextmanager
def _miss(bench: Bench, count: int) -> Iterator[Trial]:
    unknown = iter(range(count, 2 * count))  # a new miss each time, and as near to one recording as to the next
    with servers.gemini_mock(traffic.write_cassette(bench.folder / f"{count}.json", count)) as server:
        yield _request_trial(server, lambda: server.post(UNARY, traffic.request(next(unknown)), status=400))
        require("missed" in server.log.read_text(), f"that was no miss: {tail(server.log)}")


@contextmanager
def _show(bench: Bench, count: int) -> Iterator[Trial]:
    log = bench.folder / f"show-{count}.log"
    yield partial(_run_command, log, "show", traffic.write_cassette(bench.folder / f"{count}.yaml", count))
    require(traffic.question(count - 1) in log.read_text(), f"`show` stopped short: {tail(log)}")


@contextmanager
def _check(bench: Bench, result_kb: int) -> Iterator[Trial]:
    log, verdicts = bench.folder / f"check-{result_kb}.log", bench.folder / f"verdicts-{result_kb}.json"
    yield partial(_run_command, log, "check", "--json", verdicts, "--", *program("driver"), result_kb * 1024)
    # So plain a client may fail some scenarios, but one that passes none was never graded.
    is_graded = verdicts.exists() and any(each["verdict"] == "pass" for each in json.loads(verdicts.read_bytes()))
    require(is_graded, f"`check` graded nothing: {tail(log)}")


def _run_command(log: Path, *arguments: object) -> tuple[float, float]:
    """Polls for the peak, because the one that `wait4` reports starts from this process's own."""
    peak, pause = 0.0, 0.005
    with Stopwatch() as watch, Process(*GEMINI_MOCK, *arguments, log=log) as process:
        for _ in range(int(TIMEOUT / pause)):
            peak = max(peak, process.peak_mb())
            with suppress(subprocess.TimeoutExpired):
                process.wait(pause)
                break
        require(process.returncode is not None, f"`{arguments[0]}` did not finish in {TIMEOUT} s")
    return watch.ms, peak
