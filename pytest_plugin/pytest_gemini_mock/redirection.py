"""Points this process's clients at the server, and keeps the real API key from them."""

import logging
import os
import sys
from urllib.parse import urlsplit

from gemini_mock import environment

from . import certificates, live_hosts
from .detour import Destination, Detour
from .patches import Original, Patches
from .settings import Values

_GEMINI_URL = "GOOGLE_GEMINI_BASE_URL"
_SDK_LOGGER = logging.getLogger("google_genai._api_client")
_BOTH_KEYS = "Both GOOGLE_API_KEY and GEMINI_API_KEY are set"


class Redirection:
    """From construction until `undo`, connections for the live API go to the destination."""

    def __init__(self, destination: Destination, values: Values) -> None:
        self.patches = Patches()
        self._destination, self._values = destination, values
        self._is_recording = False
        self._detour = Detour(destination, values.get("live_hosts", ()))
        self._detour.install(self.patches)

    def undo(self) -> None:
        self.patches.undo()

    def pass_network_block(self) -> None:
        self._detour.install_connect(self.patches)

    def point_clients_at(self, url: str, is_recording: bool) -> None:
        """Set the variables that clients read, so that most need no detour."""
        variables = environment.address_variables(url)
        if not environment.uses_vertex():
            variables[_GEMINI_URL] = url
        self.patches.set_variables(variables)
        self.set_credentials(_credentials(self._values, is_recording))
        self._is_recording = is_recording
        self.bypass_any_proxy()
        self.patches.wrap(os, "putenv", self._follow_the_test)
        if hasattr(os, "fork"):
            self.patches.wrap(os, "fork", self._fork)
        certificates.put_off_loading(self.patches)

    def bypass_any_proxy(self) -> None:
        """Only if there may be one, since exceptions make every new httpx client slower."""
        has_system_settings = sys.platform in ("darwin", "win32")
        if has_system_settings or any(map(_names_a_proxy, os.environ)):
            self._bypass_proxy()

    def _bypass_proxy(self) -> None:
        hosts = live_hosts.unproxied(self._values.get("live_hosts", ()))
        if self._is_recording:
            hosts = []  # the recorder may need the user's proxy
        self.patches.set_variables(environment.proxy_exceptions(hosts))

    def set_credentials(self, dummies: dict[str, str]) -> None:
        """Applications read either key variable, so we set both. The SDK's warning about that is ours to remove."""

        def is_not_our_doing(record: logging.LogRecord) -> bool:
            if not str(record.msg).startswith(_BOTH_KEYS):
                return True
            return not any(os.environ.get(name) in dummies.values() for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY"))

        self.patches.set_variables(dummies)
        _SDK_LOGGER.addFilter(is_not_our_doing)
        self.patches.on_undo(lambda: _SDK_LOGGER.removeFilter(is_not_our_doing))

    def _follow_the_test(self, putenv: Original, name: str | bytes, value: object) -> None:
        """A test may choose a proxy, or Vertex, after we have set our variables. Vertex's URL serves both APIs."""
        putenv(name, value)
        name = os.fsdecode(name)
        if _names_a_proxy(name):
            self._bypass_proxy()
        if name in environment.VERTEX_SWITCHES:
            url = self._destination.reach().url
            if os.environ.get(_GEMINI_URL) == url:
                self.patches.set_variables({_GEMINI_URL: url + environment.VERTEX_PATH})

    def _fork(self, fork: Original) -> object:
        _ = self._destination.reach().ssl_context  # or the child would make an authority that the server does not use
        return fork()


def _names_a_proxy(variable: str) -> bool:
    return variable.lower() in ("http_proxy", "https_proxy", "all_proxy", "ws_proxy", "wss_proxy", "socks_proxy")


def real_keys(values: Values) -> set[str]:
    """The keys in the environment. Call it while nothing is redirected."""
    names = [*environment.KEY_VARIABLES, values.get("key_from") or ""]
    return {os.environ.get(name, "").strip() for name in names} - {""}


def _credentials(values: Values, is_recording: bool) -> dict[str, str]:
    """The dummies to set. The recorder has read the real key already, and adds it on the way out."""
    key = values.get("api_key") or environment.DUMMY_KEY
    dummies = environment.dummy_credentials(key)
    if values.get("key_from"):
        return dummies | {values["key_from"]: key}
    if values.get("record", "none") == "none":
        return dummies

    # Vertex's default credentials stay even if this test only replays: a client may be kept for one that records.
    if environment.key_variable():
        return dict.fromkeys(environment.KEY_VARIABLES, key)
    if os.environ.get(environment.DEFAULT_CREDENTIALS):
        return {}
    upstream_host = urlsplit(values.get("upstream") or "").hostname or ""
    if is_recording and not environment.is_loopback(upstream_host):
        return {}  # there is no key, and the client had better say so than send Google a dummy
    return dummies
