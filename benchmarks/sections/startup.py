"""Start-up and idle memory."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from .. import peers, servers, traffic
from ..measuring import Bench
from ..report import against, at_most, comparison

MANY = 5000


def run(bench: Bench) -> str:
    peers.aimock()  # installing it is no part of its start
    reply = {"when": {"text": traffic.question(0)}, "text": traffic.answer(0)}
    for_one, for_many = (at_most(1), at_most(2 / 3)), (at_most(1), at_most(1))
    cases = [
        ("1 exchange", traffic.write_cassette(bench.folder / "one.yaml", 1), 1, for_one),
        ("a script", traffic.write_script(bench.folder / "script.yaml", reply), 1, for_one),
        (f"{MANY:,} exchanges in YAML", traffic.write_cassette(bench.folder / "many.yaml", MANY), MANY, for_many),
        (f"{MANY:,} exchanges in JSON", traffic.write_cassette(bench.folder / "many.json", MANY), MANY, for_many),
    ]
    rows = []
    for name, file, count, (start, memory) in cases:
        fixtures = traffic.write_aimock_fixtures(bench.folder / "fixtures.json", count)
        starts = partial(_start, servers.gemini_mock, file, count), partial(_start, servers.aimock, fixtures, count)
        taken = bench.samples(*starts, rounds=7)
        (our_ms, our_mb), (their_ms, their_mb) = (map(median, zip(*runs, strict=True)) for runs in taken)
        rows.append(against(f"Start to first reply, {name}", "ms", our_ms, "aimock", their_ms, start))
        rows.append(against(f"Idle memory, {name}", "MB", our_mb, "aimock", their_mb, memory))
    return comparison(
        rows,
        "Bytecode is compiled first. aimock reads JSON, and we YAML unless a row says otherwise."
        " Memory is the resident set.",
    )


def _start(launch: Callable[[Path], servers.Server], file: Path, count: int) -> tuple[float, float]:
    started = time.perf_counter()
    with launch(file) as server:
        server.ask(count - 1)
        ms = (time.perf_counter() - started) * 1000
        time.sleep(0.2)
        return ms, server.resident_mb()
