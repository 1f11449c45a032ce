"""Tests that each have a new client."""

from functools import partial

from .. import servers
from ..measuring import Bench
from ..report import against, at_most, comparison
from ..suites import FIXTURE, NEW_CLIENT, OURS, Suites, pytest_recording

TESTS = 200


def run(bench: Bench) -> str:
    peer = pytest_recording()
    with servers.bare(bench.folder) as upstream:
        suites = Suites(bench.folder, upstream.url, TESTS)
        suites.record(OURS)
        suites.record(peer)
    # The upstream has gone by now, so only the cassettes can answer.
    runs = [(OURS, NEW_CLIENT), (OURS, FIXTURE), (peer, NEW_CLIENT)]
    own_client, fixture, theirs = bench.medians(*(partial(suites.run, *each) for each in runs), rounds=3)
    figures = {"whose application builds its own `genai.Client()`": own_client, "with `gemini_client`": fixture}
    return comparison(
        [
            against(f"{TESTS} tests {kind}", "ms a test", ours, peer.name, theirs, at_most(1 / 6))
            for kind, ours in figures.items()
        ],
        "Each test makes one call through google-genai, and replays a cassette that its own plugin recorded."
        " Times are of the whole pytest process, divided by the number of tests.",
    )
