"""The plugin with nothing to do."""

from dataclasses import replace
from functools import partial

from .. import servers
from ..measuring import Bench
from ..processes import output_of
from ..report import alone, at_most, comparison
from ..suites import OURS, Suites

TESTS = 1000  # enough to spread the cost of starting the server thin

_IMPORT = f"import time, pytest; at = time.perf_counter(); import {OURS.module}; print(time.perf_counter() - at)"


def run(bench: Bench) -> str:
    (seconds,) = bench.medians(lambda: float(output_of(OURS.python, "-c", _IMPORT)), rounds=9)
    unasked = replace(OURS, marker="vcr")  # a marker that means nothing to us
    with servers.bare(bench.folder) as upstream:
        suites = Suites(bench.folder, upstream.url, TESTS)
        with_it, without = bench.medians(*(partial(suites.run_empty, each) for each in (OURS, unasked)), rounds=5)
    return comparison(
        [
            alone("Import the plugin", "ms", seconds * 1000, at_most(5)),
            alone(f"`gemini_mock` in {TESTS:,} empty tests", "ms a test", with_it - without, at_most(1)),
        ],
        "Every pytest run pays for the import. The second figure is against the same tests without the marker.",
    )
