"""The variables that point Gemini clients at a server."""

import os
from collections.abc import Iterable
from pathlib import Path

DUMMY_KEY = "gemini-mock-dummy-key"

# In Vertex mode google-genai leaves the model and method out of its URL, unless the base URL ends like one of
# Google's or the project is an argument. The server ignores this start of a path.
VERTEX_PATH = "/vertex.googleapis.com"
VERTEX_SWITCHES = ("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE")

_KEY_VARIABLES = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY")
CREDENTIAL_VARIABLES = (*_KEY_VARIABLES, "GOOGLE_APPLICATION_CREDENTIALS")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
# Default credentials whose token never expires, so that Vertex clients neither refresh one nor look for others.
_DUMMY_CREDENTIALS = str(Path(__file__).with_name("dummy_credentials.json"))


def uses_vertex() -> bool:
    return any(os.environ.get(name, "").lower() in ("true", "1") for name in VERTEX_SWITCHES)


def client_variables(url: str, key: str | None = DUMMY_KEY, unproxied: Iterable[str] = ()) -> dict[str, str]:
    """With no `key`, the caller's own credentials are left alone, as recording needs."""
    variables = {
        "GEMINI_MOCK_URL": url,
        "GOOGLE_GEMINI_BASE_URL": url + VERTEX_PATH if uses_vertex() else url,  # Vertex chosen by variable reads this
        "GOOGLE_VERTEX_BASE_URL": url + VERTEX_PATH,
        "GEMINI_API_BASE": f"{url}/v1beta",
    }
    added = (*_LOOPBACK, *unproxied)
    for name, other in (("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")):
        bypassed = os.environ.get(name) or os.environ.get(other, "")
        hosts = dict.fromkeys(filter(None, [*bypassed.split(","), *added]))
        variables[name] = "*" if bypassed == "*" else ",".join(hosts)
    if key is not None:
        variables |= dict.fromkeys(_KEY_VARIABLES, key)
        variables["GOOGLE_APPLICATION_CREDENTIALS"] = _DUMMY_CREDENTIALS
    return variables
