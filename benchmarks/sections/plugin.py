"""pytest."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import peers, servers
from ..measuring import Bench, Stopwatch, require
from ..processes import environment, output_of
from ..report import against, alone, at_most, comparison

TESTS = 200
EMPTY_TESTS = 1000  # enough to spread the cost of starting the server thin

_SUITE = """
import pytest
from benchmarks.traffic import HEADERS, MODEL, answer, question

@pytest.fixture
def new_client():
    return connect()

@pytest.fixture(scope="session")
def shared_client():
    return connect()

def connect():
    from google import genai
    return genai.Client(api_key=HEADERS["x-goog-api-key"], http_options={{"base_url": "{url}"}})

@pytest.mark.vcr
@pytest.mark.parametrize("number", range({count}))
def test_it({fixture}, number):
    {body}
"""
_ASK = "assert {}.models.generate_content(model=MODEL, contents=question(number)).text == answer(number)"
_IMPORT = "import time, pytest; at = time.perf_counter(); import {}; print((time.perf_counter() - at) * 1000)"


@dataclass(frozen=True)
class Plugin:
    name: str
    python: str | Path
    module: str = ""


@dataclass(frozen=True)
class Suites:
    folder: Path
    url: str

    def run(self, plugin: Plugin, fixture: str, *options: str) -> float:
        return self._run(plugin, plugin.name, fixture, _ASK.format(fixture), TESTS, *options)

    def run_empty(self, plugin: Plugin, fixture: str) -> float:
        return self._run(plugin, "empty", fixture, "pass", EMPTY_TESTS)

    def _run(self, plugin: Plugin, name: str, fixture: str, body: str, count: int, *options: str) -> float:
        """Milliseconds a test, for the whole process. Runs of one name share a folder, and so its cassettes."""
        folder = self.folder / name
        folder.mkdir(exist_ok=True)
        (folder / "pytest.ini").write_text("[pytest]\nmarkers = vcr\n")
        (folder / "test_suite.py").write_text(_SUITE.format(url=self.url, count=count, fixture=fixture, body=body))
        # The peers cannot load together, so each run names its one plugin.
        variables = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", GOOGLE_GEMINI_BASE_URL=self.url)
        chosen = ("-p", plugin.module) if plugin.module else ()
        with Stopwatch() as watch:
            output = output_of(plugin.python, "-m", "pytest", "-qx", *chosen, *options, cwd=folder, env=variables)
        require(f"{count} passed" in output, f"not every test passed with {plugin.name}:\n{output[-2000:]}")
        return watch.ms / count


def run(bench: Bench) -> str:
    ours = Plugin("gemini-mock", sys.executable, "pytest_gemini_mock.plugin")
    recording = Plugin("pytest-recording", peers.python(), "pytest_recording.plugin")
    cassetter = Plugin("cassetter", peers.python(), "cassetter.pytest_plugin")
    with servers.bare(bench.folder) as upstream:
        suites = Suites(bench.folder, upstream.url)
        suites.run(ours, "gemini_client", "--gemini-record=once", f"--gemini-upstream={upstream.url}")
        for peer in (recording, cassetter):
            suites.run(peer, "shared_client", "--record-mode=once")
        rows = [_new_clients(bench, suites, ours, recording), *_above_bare(bench, suites, ours, recording, cassetter)]
    return comparison(
        [*rows, _import(bench, ours), _fixture(bench, suites, ours)],
        "Each test makes one call through google-genai, and replays a cassette that its own plugin recorded."
        " Times are of the whole pytest process, divided by the number of tests."
        " The bare server parses nothing, and is called through one shared client, with no plugin.",
    )


def _new_clients(bench: Bench, suites: Suites, ours: Plugin, peer: Plugin) -> list[str]:
    runs = partial(suites.run, ours, "gemini_client"), partial(suites.run, peer, "new_client")
    our_ms, their_ms = bench.medians(*runs, rounds=3)
    work = f"{TESTS} tests with `gemini_client`"
    return against(work, "ms a test", our_ms, f"{peer.name}, a new client each", their_ms, at_most(1 / 6))


def _above_bare(bench: Bench, suites: Suites, ours: Plugin, *others: Plugin) -> list[list[str]]:
    # Each interpreter has its own floor, since what else is installed changes how long google-genai takes to import.
    floors = Plugin("bare", ours.python), Plugin("bare", others[0].python)
    shared = [partial(suites.run, plugin, "shared_client") for plugin in (*floors, *others)]
    our_ms, our_floor, their_floor, *their_ms = bench.medians(
        partial(suites.run, ours, "gemini_client"), *shared, rounds=7
    )
    work, our_cost = "The same, above a bare server", our_ms - our_floor
    return [
        alone("The same with a bare server", "ms a test", our_floor),
        *(
            against(work, "ms a test", our_cost, f"{peer.name}, a shared client", ms - their_floor, at_most(0.5))
            for peer, ms in zip(others, their_ms, strict=True)
        ),
    ]


def _import(bench: Bench, ours: Plugin) -> list[str]:
    (ms,) = bench.medians(lambda: float(output_of(ours.python, "-c", _IMPORT.format(ours.module))), rounds=9)
    return alone("Import the plugin", "ms", ms, at_most(5))


def _fixture(bench: Bench, suites: Suites, ours: Plugin) -> list[str]:
    runs = (partial(suites.run_empty, ours, fixture) for fixture in ("gemini_mock", "request"))
    with_it, without = bench.medians(*runs, rounds=5)
    return alone(f"`gemini_mock` in {EMPTY_TESTS:,} empty tests", "ms a test", with_it - without, at_most(1))
