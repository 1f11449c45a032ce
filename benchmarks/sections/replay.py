"""Replay."""

from .. import servers, traffic, wrk
from ..measuring import Bench
from ..report import against, at_least, comparison

FEW, MANY = 1, 5000
TARGETS = {traffic.UNARY: {FEW: 2, MANY: 4}, traffic.STREAM: {FEW: 3, MANY: 5}}


def run(bench: Bench) -> str:
    rows, sizes = [], []
    for form, path in wrk.FORMS.items():
        cpu = {}
        for count, target in TARGETS[path].items():
            ours, theirs = _race(bench, path, count)
            work = f"Replay {form}, {count:,} loaded"
            rows.append(against(work, "/s", ours.per_second, "aimock", theirs.per_second, at_least(target)))
            cpu[count] = ours.cpu_ms * 1000
        rows.append(against(f"Server time for {form}, {MANY:,} loaded", "µs", cpu[MANY], f"{FEW} loaded", cpu[FEW]))
        sizes.append(f"{ours.reply_bytes:,} against {theirs.reply_bytes:,}")
    return comparison(rows, f"{wrk.METHOD} Bytes in a reply: {', and '.join(sizes)}.")


def _race(bench: Bench, path: str, count: int) -> list[wrk.Result]:
    cassette = traffic.write_cassette(bench.folder / "cassette.json", count, path)
    fixtures = traffic.write_aimock_fixtures(bench.folder / "fixtures.json", count)
    with servers.gemini_mock(cassette) as ours, servers.aimock(fixtures) as theirs:
        return wrk.race(bench, path, count, ours, theirs)
