"""The setting `vcr`: a test that pytest-recording or pytest-vcr gives a cassette gets its Gemini calls from us.

Such a test keeps its variables, so its clients believe that they talk to Google, and reach us by the detour. If its
cassette holds no call to Gemini, the server is not even imported until the test makes one.
"""

import os
import threading
from collections.abc import Generator
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import pytest

from gemini_mock import environment

from . import certificates, other_plugins, vcr_storage
from .patches import Original, Patches
from .redirection import Redirection
from .settings import Values
from .vcr_cassette import VCR_CASSETTE, VcrCassette

if TYPE_CHECKING:
    from gemini_mock import MockServer

    from .state import PluginState

_RECORD_FLAGS = ("record_mode", "vcr_record", "deprecated_vcr_record")  # as the two plugins store them


def cassette_of(request: pytest.FixtureRequest) -> VcrCassette | None:
    """For a test that uses our fixture too. That is set up first, and must know the cassette by then."""
    if not request.node.get_closest_marker("vcr"):
        return None
    if _has_pytest_vcr(request.config):
        request.getfixturevalue("vcr_cassette")
    elif _has_pytest_recording(request.config):
        request.getfixturevalue("vcr")
    cassette: VcrCassette | None = request.node.stash.get(VCR_CASSETTE, None)
    return cassette


def _has_pytest_vcr(config: pytest.Config) -> bool:
    return hasattr(config.option, "vcr_record")


def _has_pytest_recording(config: pytest.Config) -> bool:
    return hasattr(config.option, "disable_recording")


def _has_record_flag(config: pytest.Config) -> bool:
    return any(config.getoption(flag, None) not in (None, "none") for flag in _RECORD_FLAGS)


def with_vcr_settings(values: Values, item: pytest.Item) -> Values:
    """Add what follows from the test's vcrpy cassette, if it has one. Our own settings win."""
    shared = item.stash.get(VCR_CASSETTE, None)
    if shared is None:
        return values
    values = {"repeat": bool(shared.cassette.allow_playback_repeats), **values}
    if "record" not in values and not values.get("accept"):
        values["record"] = _mode_asked_of_vcrpy(shared, item.config)
    elif values.get("record") == "once" and not shared.holds_gemini_calls and not shared.starts_afresh:
        values["record"] = "new_episodes"  # the file may exist for the other hosts' sake
    values["paths"] = [*shared.extra_paths, *values.get("paths", ())]
    values["other_hosts"] = shared.other_hosts
    return values


def _mode_asked_of_vcrpy(shared: VcrCassette, config: pytest.Config) -> str:
    """Only a flag counts, and we never spend quota where vcrpy would not have."""
    if not _has_record_flag(config):
        return "none"
    mode = str(getattr(shared.cassette.record_mode, "value", shared.cassette.record_mode))
    if shared.starts_afresh or mode == "all":
        return "rewrite"
    if mode == "new_episodes" and shared.holds_gemini_calls:
        return "none"  # we match on bodies, so we would record again what vcrpy would have replayed
    if mode in ("once", "new_episodes"):
        return mode
    return "none"


class Takeover:
    """It is registered as a plugin when the setting is on."""

    def __init__(self, state: "PluginState", config: pytest.Config) -> None:
        self._state, self._config = state, config
        self._live_hosts = state.settings.of_run.get("live_hosts", ())
        self._waiting: _MarkedTest | None = None
        self._spared: set[str] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: "pytest.FixtureDef[object]", request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if fixturedef.argname == "gemini_mock":
            self._end()  # the test asks for it late, and it makes a detour of its own
        if not _may_give_a_cassette(fixturedef, request):
            return (yield)
        while_loading = Patches()
        while_loading.wrap(import_module("vcr.cassette").Cassette, "_load", self._load)
        if _has_pytest_recording(request.config):
            while_loading.wrap(import_module("pytest_recording._vcr"), "use_cassette", self._use_cassette)
        try:
            value = yield
        finally:
            while_loading.undo()
        shared = getattr(value, "_persister", None)
        if isinstance(shared, VcrCassette):
            self._take_over(shared, request)
        return value

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # outermost, so that it sees the failures that we add
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        shared = item.stash.get(VCR_CASSETTE, None)
        if shared and report.when == "call":
            shared.outcomes.add(report.outcome)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A test that passed without us has no need of any exchange that another test has replaced."""
        test = self._waiting
        if test and not test.has_begun and report.when == "call" and report.passed and self._may_change_files():
            usage = self._state.summary.shared_usage
            usage.cassette_of[report.nodeid] = os.path.realpath(test.cassette)
            usage.passed.add(report.nodeid)

    def _may_change_files(self) -> bool:
        values = self._state.settings.of_run
        return bool(values.get("accept") or values.get("record", "none") != "none" or _has_record_flag(self._config))

    def _use_cassette(self, use_cassette: Original, *arguments: Any, **keywords: Any) -> Any:
        """To rewrite, pytest-recording deletes the file here. Gemini's calls must stay until new ones have passed."""
        patches = Patches()
        patches.wrap(os, "remove", lambda _remove, path: self._spared.add(os.path.realpath(path)))
        try:
            return use_cassette(*arguments, **keywords)
        finally:
            patches.undo()

    def _load(self, load: Original, cassette: Any) -> None:
        starts_afresh = os.path.realpath(cassette._path) in self._spared
        self._spared.clear()
        custom_part = _unusable_part_of(cassette)
        shared = VcrCassette(cassette, self._live_hosts, starts_afresh)
        if custom_part:
            shared.give_back()
            load(cassette)
            if shared.holds_gemini_calls:
                self._note_left_to_vcrpy(f"their cassettes have a custom {custom_part}")
            return
        shared.load(load)
        if shared.hides_bodies():
            shared.give_back()
            self._note_left_to_vcrpy("a filter keeps the requests' bodies out of their cassettes")
        else:
            shared.keep()
        if self._state.settings.of_run.get("accept"):  # the step that moves a suite; later runs need no reminder
            for host in shared.gateways:
                self._note_left_to_vcrpy(f"they go to {host}, which is not in `gemini_live_hosts`")

    def _note_left_to_vcrpy(self, reason: str) -> None:
        self._state.summary.facts["notes"].add(f"Some calls to Gemini stay with vcrpy, unchecked, since {reason}.")

    def _take_over(self, shared: VcrCassette, request: pytest.FixtureRequest) -> None:
        item, state = request.node, self._state
        item.stash[VCR_CASSETTE] = shared
        patches = Patches()
        request.addfinalizer(patches.undo)
        other_plugins.let_past(shared.cassette, partial(self._is_ours, shared), patches)
        if "gemini_mock" in item.fixturenames:
            return
        self._waiting = _MarkedTest(state, item, shared)
        request.addfinalizer(self._end)
        self._waiting.start()

    def _end(self) -> None:
        if self._waiting:
            self._waiting.redirection.undo()
        self._waiting = None

    def _is_ours(self, shared: VcrCassette, url: str) -> bool:
        server = self._state.running_server
        if server and server.is_at(url):
            return True
        if not shared.is_for_gemini(url):
            return False
        if shared.hides_url(url):
            self._note_left_to_vcrpy("a filter keeps their URLs out of their cassettes")
            return False
        shared.asked_host = urlsplit(url).netloc
        return True


def _unusable_part_of(cassette: Any) -> str | None:
    """A persister may keep a cassette anywhere, or scrub it, and we cannot try one out without side effects."""
    if not vcr_storage.is_stock_persister(cassette._persister):
        return "persister"
    if vcr_storage.layout_of(cassette._serializer) == "unknown":
        return "serializer"
    return None


def _may_give_a_cassette(fixturedef: "pytest.FixtureDef[object]", request: pytest.FixtureRequest) -> bool:
    if fixturedef.argname not in other_plugins.CASSETTE_FIXTURES or fixturedef.scope != "function":
        return False
    if not (_has_pytest_vcr(request.config) or _has_pytest_recording(request.config)):
        return False
    if request.config.getoption("disable_vcr", False):  # pytest-vcr then uses a cassette that plays nothing
        return False
    return fixturedef.argname == "vcr_cassette" or request.node.get_closest_marker("vcr") is not None


class _MarkedTest:
    """Where the detour of one test leads. The test begins on our side when it first needs to."""

    def __init__(self, state: "PluginState", item: pytest.Item, shared: VcrCassette) -> None:
        self.has_begun = False
        self.cassette = shared.path
        self.redirection = Redirection(self, state.settings.of_run)
        self._state, self._item, self._shared = state, item, shared
        self._lock = threading.Lock()  # a client may connect from any thread

    def start(self) -> None:
        if not self._shared.holds_gemini_calls:
            return
        certificates.put_off_loading(self.redirection.patches)
        if self.reach().recording:
            return
        if not environment.key_variable():
            self.redirection.set_credentials(dict.fromkeys(environment.KEY_VARIABLES, environment.DUMMY_KEY))
        self.redirection.bypass_any_proxy()

    @property
    def address(self) -> tuple[str, int] | None:
        server = self._state.running_server
        if server is None:
            return None
        return server.address

    def reach(self) -> "MockServer":
        with self._lock:
            if not self.has_begun:
                self._state.begin(self._item, self.cassette, sets_variables=False)
                self.has_begun = True
        return self._state.server.reach()

    def note_stopped(self, host: str) -> None:
        self.reach()
        self._state.server.note_stopped(host)
