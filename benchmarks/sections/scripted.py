"""Scripted replies, with rules and the journal on."""

from .. import servers, traffic, wrk
from ..measuring import Bench
from ..report import against, alone, at_least, at_most, comparison

TARGETS = {traffic.UNARY: (at_least(1.2), None), traffic.STREAM: (at_least(2), at_most(1))}


def run(bench: Bench) -> str:
    # Our stream ends with an event for the signature, so one chunk fewer makes as many events as aimock's.
    first, second, *rest = traffic.chunks(0)
    reply = {"when": {"text": traffic.question(0)}, "text": [first + second, *rest]}
    script = traffic.write_script(bench.folder / "script.json", reply)
    fixtures = traffic.write_aimock_fixtures(bench.folder / "fixtures.json", 1)
    rows, sizes = [], []
    for form, path in wrk.FORMS.items():
        with servers.gemini_mock(script) as mock, servers.aimock(fixtures) as aimock:
            ours, theirs = wrk.race(bench, path, 1, mock, aimock)
        rate, cpu = TARGETS[path]
        rows.append(against(f"Script {form}", "/s", ours.per_second, "aimock", theirs.per_second, rate))
        rows.append(alone(f"Server time for {form}", "ms", ours.cpu_ms, cpu))
        sizes.append(f"{ours.reply_bytes:,} against {theirs.reply_bytes:,}")
    return comparison(
        rows,
        f"{wrk.METHOD} The text and the number of events are the same, but ours has Gemini's signature, usage and ids."
        f" Bytes in a reply: {', and '.join(sizes)}.",
    )
