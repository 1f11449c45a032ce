"""Writes pytest suites whose tests each call Gemini once, and times them under one plugin or another."""

import sys
from dataclasses import dataclass
from pathlib import Path

from . import peers, traffic
from .measuring import Stopwatch, require
from .processes import environment, output_of

# How a test comes by its client. The application's clients find the server through the environment.
NEW_CLIENT = "new_client()"
SHARED_CLIENT = "shared_client()"
FIXTURE = "gemini_client"

_SUITE = """
from functools import cache

import pytest
from benchmarks.traffic import MODEL, answer, question

def new_client():
    from google import genai
    return genai.Client()

shared_client = cache(new_client)

@pytest.mark.{marker}
@pytest.mark.parametrize("number", range({count}))
def test_it({arguments}):
    {body}
"""
_ASK = """client = {}
    assert client.models.generate_content(model=MODEL, contents=question(number)).text == answer(number)"""


@dataclass(frozen=True)
class Plugin:
    name: str
    python: str | Path
    module: str = ""
    marker: str = "vcr"
    options: tuple[str, ...] = ()


OURS = Plugin("gemini-mock", sys.executable, "pytest_gemini_mock.plugin", "gemini_mock")

# A suite that has moved over from pytest-recording. Its clients keep their URL, for which this host stands in.
LIVE_HOST = "gemini.invalid"
_MOVED = ("-p", "pytest_recording.plugin", "--gemini-vcr", f"--gemini-live-host={LIVE_HOST}")
TAKEOVER = Plugin("takeover", sys.executable, OURS.module, options=_MOVED)


def pytest_recording() -> Plugin:
    return Plugin("pytest-recording", peers.python(), "pytest_recording.plugin")


def cassetter() -> Plugin:
    return Plugin("cassetter", peers.python(), "cassetter.pytest_plugin")


@dataclass(frozen=True)
class Suites:
    """Times are in milliseconds a test, for the whole process. Each plugin has a folder, and so its own cassettes."""

    folder: Path
    url: str  # where every client points unless a plugin says otherwise: a bare server on loopback, or LIVE_HOST
    count: int

    def record(self, plugin: Plugin) -> None:
        if plugin is OURS:
            self.run(plugin, SHARED_CLIENT, "--gemini-record=once", f"--gemini-upstream={self.url}")
        else:
            self.run(plugin, SHARED_CLIENT, "--record-mode=once")

    def run(self, plugin: Plugin, client: str, *options: str) -> float:
        arguments = "number"
        if client == FIXTURE:
            arguments += f", {FIXTURE}"
        return self._run(plugin, arguments, _ASK.format(client), *options)

    def run_empty(self, plugin: Plugin) -> float:
        return self._run(plugin, "number", "pass")

    def _run(self, plugin: Plugin, arguments: str, body: str, *options: str) -> float:
        folder = self.folder / plugin.name
        folder.mkdir(exist_ok=True)
        (folder / "pytest.ini").write_text("[pytest]\nmarkers = vcr\n")
        suite = _SUITE.format(marker=plugin.marker, count=self.count, arguments=arguments, body=body)
        (folder / "test_suite.py").write_text(suite)
        # The peers cannot load together, so each run names its one plugin.
        command = [plugin.python, "-m", "pytest", "-qx", *plugin.options, *options]
        if plugin.module:
            command += ["-p", plugin.module]
        variables = environment(
            PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
            GOOGLE_GEMINI_BASE_URL=self.url,
            GEMINI_API_KEY=traffic.HEADERS["x-goog-api-key"],
        )
        with Stopwatch() as watch:
            output = output_of(*command, cwd=folder, env=variables)
        require(f"{self.count} passed" in output, f"not every test passed with {plugin.name}:\n{output[-2000:]}")
        return watch.ms / self.count
