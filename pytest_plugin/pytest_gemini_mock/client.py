"""A `genai.Client` that is cheap to build."""

import os
import ssl
from typing import TYPE_CHECKING

import pytest

from gemini_mock.environment import uses_vertex

if TYPE_CHECKING:
    from google import genai

# The SDK would spend 50 ms loading certificates, which plain HTTP on loopback never needs.
_NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def build(url: str) -> "genai.Client":
    try:
        from google import genai
    except ImportError:
        message = "gemini_client needs google-genai: pip install google-genai"
        raise pytest.fail.Exception(message, pytrace=False) from None

    key = os.environ.get("GOOGLE_API_KEY") or os.environ.get("GEMINI_API_KEY")
    vertex = uses_vertex()
    if not (key or vertex):
        pytest.fail("gemini_client has no key. To record, set GEMINI_API_KEY.", pytrace=False)
    arguments = {"verify": _NO_CERTIFICATES, "trust_env": False}
    options = genai.types.HttpOptions(
        base_url=os.environ["GOOGLE_VERTEX_BASE_URL"] if vertex else url,
        headers={"connection": "close"},  # a pooled connection would belong to one event loop
        client_args=arguments,
        async_client_args={**arguments, "ssl": _NO_CERTIFICATES},
    )
    return genai.Client(api_key=None if vertex else key, http_options=options)
