"""Points this process's clients at the server."""

import os
from collections.abc import Callable
from urllib.parse import urlsplit

from gemini_mock.environment import CREDENTIAL_VARIABLES, DUMMY_KEY, VERTEX_SWITCHES, client_variables
from gemini_mock.http.access import is_loopback

from . import guard
from .patches import Patches
from .settings import Values


def redirect(url: str, values: Values, recording: bool, report: Callable[[str], None]) -> Patches:
    """Set the variables and, unless recording, the guard, which tells `report` of each connection that it stops."""
    patches = Patches()
    live_hosts = values.get("live_hosts", ())
    variables = client_variables(url, _key(values, recording), () if recording else guard.unproxied(live_hosts))
    for name, value in variables.items():
        patches.set_variable(name, value)

    def follow_vertex(name: str | bytes, _value: object) -> None:
        """A test may choose Vertex by variable after we have set ours. Vertex's URL serves both APIs."""
        if os.fsdecode(name) in VERTEX_SWITCHES and os.environ.get("GOOGLE_GEMINI_BASE_URL") == url:
            patches.set_variable("GOOGLE_GEMINI_BASE_URL", variables["GOOGLE_VERTEX_BASE_URL"])

    patches.watch(os, "putenv", follow_vertex)
    if not recording:
        guard.install(patches, live_hosts, report)
    return patches


def _key(values: Values, recording: bool) -> str | None:
    """None leaves the user's credentials in place."""
    dummy: str = values.get("api_key") or DUMMY_KEY
    if values.get("record", "none") == "none" or values.get("key_from"):
        return dummy
    # Even if this test only replays: a client that it builds may be kept for the next, which records.
    if any(map(os.environ.get, CREDENTIAL_VARIABLES)):
        return None
    stand_in = is_loopback(urlsplit(values.get("upstream") or "").hostname or "")
    return dummy if stand_in or not recording else None
