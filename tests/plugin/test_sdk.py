"""google-genai through the fixtures."""

import asyncio
import os
from fnmatch import fnmatch
from pathlib import Path

import pytest
from google import genai

from support import MODEL


def say(client):
    return client.models.generate_content(model=MODEL, contents="Hi").text


def test_the_client_works_on_both_apis_and_across_event_loops(gemini_client, gemini_mock):
    gemini_mock.reply(text="Hello.", times=6)
    assert say(gemini_client) == gemini_client.interactions.create(model=MODEL, input="Hi").output_text == "Hello."
    for _ in range(2):
        assert asyncio.run(gemini_client.aio.models.generate_content(model=MODEL, contents="Hi")).text == "Hello."
        assert asyncio.run(gemini_client.aio.interactions.create(model=MODEL, input="Hi")).output_text == "Hello."


@pytest.mark.asyncio
async def test_under_pytest_asyncio(gemini_client, gemini_mock):
    gemini_mock.reply(text=["Hel", "lo."])
    stream = await gemini_client.aio.models.generate_content_stream(model=MODEL, contents="Hi")
    assert "".join([chunk.text or "" async for chunk in stream]) == "Hello."


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.anyio
@pytest.mark.gemini_mock(variants=["plain", "split-reads"])
async def test_under_anyio(gemini_client, gemini_mock):
    gemini_mock.reply(text="Hello.")
    assert (await gemini_client.aio.models.generate_content(model=MODEL, contents="Hi")).text == "Hello."


PLACE = {"GOOGLE_CLOUD_PROJECT": "a-project", "GOOGLE_CLOUD_LOCATION": "us-central1"}
DEVELOPER = "/v1*/models/*"
IN_PROJECT = "/v1beta1/projects/*/locations/us-central1/publishers/google/models/*"
EXPRESS = "/v1beta1/publishers/google/models/*"


@pytest.mark.parametrize(
    ("variables", "arguments", "path"),
    [
        ({}, {}, DEVELOPER),
        ({}, {"vertexai": True, "project": "a-project", "location": "us-central1"}, IN_PROJECT),
        ({}, {"vertexai": True}, EXPRESS),
        (PLACE, {"vertexai": True}, IN_PROJECT),
        ({**PLACE, "GOOGLE_GENAI_USE_VERTEXAI": "true"}, {}, IN_PROJECT),
        ({"GOOGLE_GENAI_USE_ENTERPRISE": "1"}, {}, EXPRESS),
        ({"GOOGLE_GENAI_USE_VERTEXAI": "false"}, {}, DEVELOPER),
    ],
)
def test_an_applications_own_client_finds_us(gemini_mock, monkeypatch, variables, arguments, path):
    for name in PLACE:
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    # Checked first, so that a regression cannot send the SDK looking for credentials or for Google.
    assert Path(os.environ["GOOGLE_APPLICATION_CREDENTIALS"]).name == "dummy_credentials.json"
    assert all(os.environ[f"GOOGLE_{api}_BASE_URL"].startswith(gemini_mock.url) for api in ("GEMINI", "VERTEX"))
    gemini_mock.reply(text="Hello.")
    with genai.Client(**arguments) as client:
        assert say(client) == "Hello."
    assert gemini_mock.requests[0].request.route.vertex == ("publishers" in path)
    assert fnmatch(gemini_mock.requests[0].path, path)


def test_a_bare_post_gets_the_fix(gemini_mock, monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "a-project")
    gemini_mock.expect_miss()
    client = genai.Client(vertexai=True, http_options={"base_url": gemini_mock.url})
    with client, pytest.raises(genai.errors.ClientError, match="as arguments"):
        say(client)


def test_the_client_records_and_then_replays_through_vertex(project, upstream, record, monkeypatch):
    upstream.reply(text="Hello.")
    project.tests("""
        def test_it(gemini_client):
            assert gemini_client.vertexai == ("GOOGLE_GENAI_USE_VERTEXAI" in os.environ)
            assert gemini_client.models.generate_content(model=MODEL, contents="Hi").text == "Hello."
    """)
    project.run(*record()).assert_outcomes(passed=1)
    for name, value in {**PLACE, "GOOGLE_GENAI_USE_VERTEXAI": "true"}.items():
        monkeypatch.setenv(name, value)
    project.run().assert_outcomes(passed=1)


def test_the_client_says_what_it_lacks(project, record, monkeypatch):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "for-vertex-only.json")
    project.tests("""
        import sys

        def test_no_key(gemini_client):
            assert gemini_client

        def test_no_sdk(gemini_mock, monkeypatch, request):
            monkeypatch.setitem(sys.modules, "google", None)
            request.getfixturevalue("gemini_client")
    """)
    result = project.run(*record())
    result.assert_outcomes(errors=1, failed=1)
    result.stdout.fnmatch_lines(["*To record, set GEMINI_API_KEY.", "*needs google-genai*"])


def test_the_sdk_logs_nothing_about_our_two_keys(gemini_mock, caplog, monkeypatch):
    genai.Client().close()
    monkeypatch.setenv("GOOGLE_API_KEY", "the-tests-own")
    genai.Client().close()
    assert caplog.messages == []
    monkeypatch.setenv("GEMINI_API_KEY", "another-of-the-tests-own")
    genai.Client().close()
    assert caplog.messages == ["Both GOOGLE_API_KEY and GEMINI_API_KEY are set. Using GOOGLE_API_KEY."]


def test_choosing_vertex_with_patch_dict_leaves_no_variable(project):
    project.tests("""
        from unittest.mock import patch

        BEFORE = set(os.environ)

        def test_vertex(gemini_mock):
            with patch.dict(os.environ, {"GOOGLE_GENAI_USE_VERTEXAI": "true"}):
                assert os.environ["GOOGLE_GEMINI_BASE_URL"].endswith(".googleapis.com")

        def test_later():
            assert set(os.environ) - BEFORE <= {"PYTEST_CURRENT_TEST"}
    """)
    project.run().assert_outcomes(passed=2)
