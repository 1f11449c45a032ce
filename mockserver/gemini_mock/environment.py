"""The variables that point Gemini clients at a server."""

import os
from pathlib import Path

DUMMY_KEY = "gemini-mock-dummy-key"

_KEY_VARIABLES = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
# Default credentials whose token never expires, so that Vertex clients neither refresh one nor look for others.
_DUMMY_CREDENTIALS = Path(__file__).with_name("dummy_credentials.json")


def client_variables(url: str, key: str | None = DUMMY_KEY) -> dict[str, str]:
    """With no `key`, the caller's own credentials are left alone, as recording needs."""
    variables = dict.fromkeys(("GEMINI_MOCK_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"), url)
    variables["GEMINI_API_BASE"] = f"{url}/v1beta"
    for name, other in (("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")):
        bypassed = os.environ.get(name) or os.environ.get(other, "")
        hosts = dict.fromkeys(filter(None, [*bypassed.split(","), *_LOOPBACK]))
        variables[name] = "*" if bypassed == "*" else ",".join(hosts)
    if key is not None:
        variables |= dict.fromkeys(_KEY_VARIABLES, key)
        variables["GOOGLE_APPLICATION_CREDENTIALS"] = str(_DUMMY_CREDENTIALS)
    return variables
