import pytest

from gemini_mock import MockServer


@pytest.fixture(scope="session")
def _servers():
    with MockServer() as first, MockServer() as second:
        yield first, second


@pytest.fixture
def server(_servers):
    """A running server with nothing loaded."""
    _servers[0].load()
    yield _servers[0]
    _servers[0].finish()


@pytest.fixture
def upstream(_servers):
    """A second server, to stand in for the live API."""
    _servers[1].load()
    return _servers[1]
