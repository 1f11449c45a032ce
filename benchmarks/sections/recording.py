"""Recording."""

from statistics import mean, median

from gemini_cassettes import load

from .. import servers
from ..measuring import Bench, require
from ..report import against, alone, at_most, comparison

EARLY, LATE = 20, 2000
_AROUND = 10  # one call alone is too noisy to compare


def run(bench: Bench) -> str:
    (runs,) = bench.samples(lambda: _record(bench), rounds=3)
    typical, average, early, late = map(median, zip(*runs, strict=True))
    return comparison(
        [
            alone("Added to a call, median", "ms", typical, at_most(2)),
            alone("Added to a call, mean", "ms", average, at_most(2)),
            against(f"Recording the {LATE:,}th exchange", "ms", late, f"the {EARLY}th", early, at_most(1.25)),
        ],
        "Each question goes straight to a bare server on loopback, then to the same server through the recorder."
        f" An exchange's time is the median of the {2 * _AROUND} calls around it.",
    )


def _record(bench: Bench) -> tuple[float, float, float, float]:
    file, count = bench.folder / "recorded.yaml", LATE + _AROUND
    file.unlink(missing_ok=True)
    with (
        servers.bare(bench.folder) as upstream,
        servers.gemini_mock(file, "--record", "once", "--upstream", upstream.url) as recorder,
    ):
        pairs = [(upstream.ask(number)[1], recorder.ask(number)[1]) for number in range(count)]
    saved = len(load([file])[0].exchanges)
    require(saved == count, f"{saved} of {count} exchanges were saved")
    added = [recorded - direct for direct, recorded in pairs]
    early, late = (median(recorded for _, recorded in pairs[at - _AROUND : at + _AROUND]) for at in (EARLY, LATE))
    return median(added), mean(added), early, late
