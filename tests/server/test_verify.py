"""`gemini-mock verify`, against a stand-in on loopback."""

import os

import pytest

from support import exchange, generate_path, run_command, sdk_client, send, user, write_cassette
from tool_loops import content_loop, interactions_loop

KEY = "AIza-planted/key+0123456789"


def verify(cassette, upstream):
    return run_command("verify", cassette, "--upstream", upstream.url, env=os.environ | {"GOOGLE_API_KEY": KEY})


@pytest.mark.parametrize("loop", [content_loop, interactions_loop])
def test_verify_follows_a_chain_and_ignores_wording(server, upstream, tmp_path, loop):
    def script(text):
        upstream.reply(when={"text": "Hi"}, calls=[{"name": "lookup", "args": {"key": text}}])
        upstream.reply(when={"result": "lookup"}, text=list(text))

    script("old")
    cassette = tmp_path / "c.yaml"
    server.load(cassette, record="once", upstream=upstream.url)
    loop(sdk_client(server))
    server.finish()
    upstream.load(api_key=KEY, strict=True)
    script("quite new")
    send(upstream, generate_path(), {"contents": [user("Hi")]}, headers={"x-goog-api-key": KEY})  # so that ids differ
    outcome = verify(cassette, upstream)
    assert (outcome.returncode, outcome.stdout) == (0, "2 unchanged, 0 drifted, 0 skipped\n")
    asked, answered = upstream.requests[1:]
    issued = asked.reply.id if loop is interactions_loop else asked.reply.steps[0].signature
    assert issued.encode() in answered.raw


def test_verify_reports_drift_in_shape(upstream, tmp_path):
    entries = [exchange("shape", "Unsigned."), exchange("status", "Fine."), exchange({}, b"", "/upload/v1beta/files")]
    upstream.reply(when={"text": "shape"}, text="Signed.")
    upstream.reply(error={"status": 404})
    outcome = verify(write_cassette(tmp_path / "c.json", *entries), upstream)
    assert outcome.returncode == 1
    for said in (
        "new field: modelVersion",
        "was text, STOP; now text*, STOP",
        "was 200, now 404",
        "2 drifted, 1 skipped",
    ):
        assert said in outcome.stdout
