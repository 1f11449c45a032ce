"""The hosts of the live API, which no test may reach."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase

LIVE_HOSTS = (
    "generativelanguage.googleapis.com",
    "generativelanguage.mtls.googleapis.com",
    "*aiplatform.googleapis.com",
    "*aiplatform.mtls.googleapis.com",
    "aiplatform.*.rep.googleapis.com",
)
# Through a proxy we would see only the proxy's name. NO_PROXY cannot spell Vertex's regional hosts more narrowly.
_LIVE_DOMAIN = "googleapis.com"

_ADVICE = (
    "It could not be redirected to gemini-mock, because the client uses a proxy or a resolver of its own. Give the"
    " client the base URL in gemini_mock.url, or in the variable GEMINI_MOCK_URL, or exempt that host from the proxy."
)


class LiveApiError(RuntimeError):
    """Not an OSError, which clients would retry."""


def explanation_for(host: str) -> str:
    return f"Stopped a connection to the live API at {host}. {_ADVICE}"


def is_live(host: object, extra_hosts: Sequence[str] = ()) -> bool:
    if not isinstance(host, str | bytes):
        return False
    name = os.fsdecode(host).lower().rstrip(".")
    return any(fnmatchcase(name, pattern.lower()) for pattern in (*LIVE_HOSTS, *extra_hosts))


def unproxied(extra_hosts: Sequence[str]) -> list[str]:
    """The live hosts as NO_PROXY can spell them: it knows domains, but no wildcards."""
    domains = [host.removeprefix("*.") for host in extra_hosts]
    return [_LIVE_DOMAIN, *(domain for domain in domains if "*" not in domain)]
