"""Pacing, variants and faults, as a client meets them."""

import json
import socket
import subprocess
import sys
import time
from http.client import IncompleteRead
from urllib.parse import urlsplit

import pytest
from google.genai import errors

from gemini_mock.protocol.variants import VARIANTS
from support import MODEL, generate, generate_path, interact, sdk_client, user


def open_stream(server):
    body = json.dumps({"contents": [user("Hi")]}).encode()
    address = urlsplit(server.url)
    connection = socket.create_connection((address.hostname, address.port), timeout=10)
    head = f"POST {generate_path(stream=True)} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


def read_until(connection, wanted):
    seen = b""
    while wanted not in seen:
        seen += connection.recv(65536) or pytest.fail("the stream ended")
    return seen


def test_a_paced_stream_has_the_same_bytes_and_no_extra_headers(server):
    server.reply(text=["a", "b"])
    instant = generate(server, stream=True)
    server.load(delay=0.05, interval=0.02)
    server.reply(text=["a", "b"])
    started = time.monotonic()
    paced = generate(server, stream=True)
    assert time.monotonic() - started > 0.08
    assert paced.body == instant.body
    assert paced.headers.keys() == {"content-type", "transfer-encoding"}


def test_an_event_arrives_before_the_next_is_due(server):
    server.reply(text=["first", "second"], interval=600)
    with open_stream(server) as connection:
        assert b"second" not in read_until(connection, b"first")


def test_neither_pings_nor_another_servers_exit_reach_our_streams_nor_we_its_signals():
    program = """
import urllib.request, uvicorn
from gemini_mock import MockServer
before = uvicorn.Server.handle_exit
with MockServer(bundled=True, interval=0.001) as server:
    def ask():
        body = b'{"model": "gemini-3.8-flash", "input": "Hi", "stream": true}'
        return urllib.request.urlopen(server.url + "/v1/interactions", body).read()
    assert ask().endswith(b"[DONE]\\n\\n") and uvicorn.Server.handle_exit is before
    from sse_starlette.sse import AppStatus
    AppStatus.should_exit = True
    assert ask().endswith(b"[DONE]\\n\\n")
    from sse_starlette import EventSourceResponse
    EventSourceResponse.DEFAULT_PING_INTERVAL = 0.0001
    assert b": ping" not in ask()
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0


def test_the_guides_stream_has_text_in_step_start(server):
    server.reply(thought="Hm.", text=["a", "b"], variant="content-in-start")
    events = interact(server, stream=True, config={"thinking_summaries": "auto"}).events
    assert [event["step"] for event in events if "step" in event] == [
        {"type": "thought", "signature": "", "summary": [{"text": "Hm.", "type": "text"}]},
        {"type": "model_output", "content": [{"text": "a", "type": "text"}]},
    ]


def test_split_reads_cut_inside_characters():
    pieces = VARIANTS["split-reads"].pieces(['data: {"text":"語"}\r\n\r\n'.encode()])
    assert any(piece.endswith(b"\xe8") for piece in pieces)
    assert any(piece.endswith(b"\r") for piece in pieces)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_cassettes_later_turns_still_hit_after_a_variant(server, upstream, tmp_path, variant):
    def converse():
        def lookup(key: str) -> str:
            return key

        config = {"tools": [lookup], "thinking_config": {"include_thoughts": True}}
        client = sdk_client(server)
        chat = client.chats.create(model=MODEL, config=config)
        chunks = list(chat.send_message_stream("Hi"))
        return [part.thought_signature for chunk in chunks for part in chunk.parts or () if part.thought_signature]

    upstream.reply(thought="Hm.", calls=[{"name": "lookup", "args": {"key": "é"}}])
    upstream.reply(text=["So ", "é."])
    server.load(tmp_path / "c.yaml", record="once", upstream=upstream.url)
    recorded = converse()
    server.load(tmp_path / "c.yaml", variant=variant, repeat=False)
    assert converse() == recorded != []
    assert (len(server.requests), server.problems, server.unused_recordings) == (2, [], [])


def test_errors_n_times_then_success_without_using_up_the_reply(server):
    server.load(fault="overloaded", fault_times=3, repeat=False)
    server.reply(text="At last.")
    assert sdk_client(server).interactions.create(model=MODEL, input="Hi").output_text == "At last."
    assert [entry.status for entry in server.requests] == [503] * 3 + [200]
    assert server.problems == []


@pytest.mark.parametrize("fault", ["error-event", "error-json"])
def test_an_error_after_the_200(server, fault):
    server.reply(text=["half ", "rest"], fault=fault)
    seen = []
    with pytest.raises(errors.ServerError, match="high demand"):
        seen.extend(
            chunk.text for chunk in sdk_client(server).models.generate_content_stream(model=MODEL, contents="Hi")
        )
    assert seen == ["half "]
    body = interact(server, stream=True).body
    assert (b"service_unavailable" in body, b"event: error" in body) == (True, fault == "error-event")
    assert generate(server).status == 503


def test_cut_streams(server):
    server.reply(thought="Hm.", text=["half ", "rest"], fault="cut")
    server.reply(text=["half ", "rest"], fault="cut-mid-event")
    between = generate(server, stream=True, config={"thinkingConfig": {"includeThoughts": True}})
    assert ([part["text"] for part in between.parts], b"finishReason" in between.body) == (["Hm.", "half "], False)
    inside = generate(server, stream=True).body
    assert (inside.count(b"data: "), inside.count(b"\r\n\r\n")) == (2, 1)


@pytest.mark.parametrize("stream", [False, True])
def test_a_reset(server, stream):
    server.reply(text=["half ", "rest"], fault="reset")
    with pytest.raises((ConnectionResetError, IncompleteRead)):
        generate(server, stream=stream)


def test_a_stall(server):
    server.reply(text=["half ", "rest"], fault="stall")
    with open_stream(server) as connection:
        read_until(connection, b"\r\n\r\n\r\n")
        connection.settimeout(0.2)
        with pytest.raises(TimeoutError):
            connection.recv(1)
