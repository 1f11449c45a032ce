"""Loading a bundle of certificates later must leave every connection exactly as well verified."""

import asyncio
import ssl
import time
from pathlib import Path

import certifi
import httpx
import pytest

from gemini_mock import MockServer


@pytest.fixture(scope="module")
def servers():
    with MockServer(tls=True) as trusted, MockServer(tls=True) as stranger:
        yield trusted, stranger


@pytest.fixture
def bundle(tmp_path, servers, gemini_mock):
    """A large bundle that trusts the first server, and has been loaded once."""
    path = tmp_path / "bundle.pem"
    path.write_bytes(Path(certifi.where()).read_bytes() + servers[0].ca_file.read_bytes())
    time.sleep(0.06)  # a file that is newer could change again without a trace, so it is always loaded at once
    ssl.create_default_context(cafile=path)
    return path


def health(server, context):
    return httpx.get(server.url + "/__mock/health", verify=context).json()


async def async_health(server, context):
    async with httpx.AsyncClient(verify=context) as client:
        return (await client.get(server.url + "/__mock/health")).json()


def test_loading_waits_until_the_store_is_read(bundle):
    context = ssl.create_default_context(cafile=bundle)
    assert ssl.SSLContext.cert_store_stats(context)["x509"] == 0
    assert context.cert_store_stats()["x509"] == bundle.read_text().count("BEGIN CERTIFICATE")


@pytest.mark.parametrize("way", [health, lambda *arguments: asyncio.run(async_health(*arguments))])
def test_a_handshake_trusts_what_was_in_the_file_and_nothing_else(bundle, servers, way):
    trusted, stranger = servers
    first, second = (ssl.create_default_context(cafile=bundle) for _ in range(2))
    bundle.write_bytes(stranger.ca_file.read_bytes())
    assert way(trusted, first) == {"status": "ok"}
    with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        way(stranger, second)


def test_a_second_file_adds_to_the_first(bundle, servers):
    context = ssl.create_default_context(cafile=bundle)
    context.load_verify_locations(servers[1].ca_file)
    context.load_verify_locations(bundle)
    assert [health(server, context) for server in servers] == [{"status": "ok"}] * 2


def test_a_bad_file_raises_at_once(bundle):
    bundle.write_bytes(b"not a certificate\n" * 10_000)
    for _ in range(2):
        with pytest.raises(ssl.SSLError):
            ssl.create_default_context(cafile=bundle)
    bundle.unlink()
    with pytest.raises(FileNotFoundError):
        ssl.create_default_context(cafile=bundle)


def test_a_context_outlives_its_test(project, servers):
    project.write("bundle.pem", Path(certifi.where()).read_text() + servers[0].ca_file.read_text())
    project.tests(f"""
        import httpx, ssl, time
        kept = []

        def test_builds(gemini_mock):
            time.sleep(0.06)
            kept.extend(ssl.create_default_context(cafile="bundle.pem") for _ in range(2))
            assert ssl.SSLContext.cert_store_stats(kept[1])["x509"] == 0

        def test_uses():
            assert httpx.get("{servers[0].url}/__mock/health", verify=kept[1]).status_code == 200
    """)
    project.run().assert_outcomes(passed=2)
