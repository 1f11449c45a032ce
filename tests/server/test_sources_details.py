"""The edges of scripts, functions and services, as the engine serves them."""

import socket
from urllib.parse import urlsplit

import pytest

from stand_ins import stand_in
from support import (
    INTERACTIONS,
    LOOKUP,
    MODEL,
    chat,
    exchange,
    generate,
    generate_path,
    interact,
    send,
    text_reply,
    user,
    write_cassette,
)

EMBED = "/v1beta/models/gemini-embedding-001:embedContent"
TO_EMBED = {"content": {"parts": [{"text": "north"}]}, "outputDimensionality": 2}
PAINTER = "gemini-2.5-flash-image"


def test_an_entry_has_top_k_the_penalties_and_the_replys_api(server):
    server.reply(text="Hello.")
    generate(server, config={"topK": 3, "presencePenalty": 0.25, "frequencyPenalty": 0.5})
    chat(server)
    first, second = server.requests
    assert (first.top_k, first.presence_penalty, first.frequency_penalty) == (3, 0.25, 0.5)
    assert second.reply.api == "openai"


def test_a_body_that_is_not_json_is_none(server):
    send(server, generate_path(), "{broken")
    assert server.requests[0].body is None


@pytest.mark.parametrize("body", ["{broken", "[1]"])
def test_a_service_refuses_a_body_that_is_no_object(server, body):
    assert send(server, EMBED, body).status == 400
    assert server.requests[0].rule == "malformed"


def test_a_services_body_is_judged_whatever_its_content_type(server):
    send(server, EMBED, {**TO_EMBED, "odd": 1}, headers={"content-type": "text/plain"})
    assert server.requests[0].rule == "unknown-field"


def test_a_script_file_fixes_a_vector(server, tmp_path):
    script = tmp_path / "s.yaml"
    script.write_text("embeddings:\n  - {text: north, vector: [0, 1]}\n")
    server.load(script)
    assert send(server, EMBED, TO_EMBED).json["embedding"]["values"] == [0, 1]


def test_a_route_of_vertex_alone_is_not_on_the_developer_api(server):
    body = {"contents": [user("Hi")]}
    paths = [f"/v1beta1/publishers/google/models/{MODEL}:computeTokens", f"/v1beta/models/{MODEL}:computeTokens"]
    assert [send(server, path, body).status for path in paths] == [200, 400]


def test_a_recording_switches_off_only_its_own_service(server, tmp_path):
    server.load(write_cassette(tmp_path / "c.json", exchange(None, {}, "/v1beta/files/a", "GET")))
    assert [send(server, f"/v1beta/{name}").status for name in ("batches", "files")] == [200, 400]


def test_a_fault_passes_over_a_list_of_tokens_as_it_does_a_count(server):
    server.load(fault="overloaded", bundled=True)
    path = f"/v1beta1/publishers/google/models/{MODEL}:computeTokens"
    assert send(server, path, {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}).status == 200
    assert generate(server).status == 503


def test_a_miss_names_a_request_for_a_models_description(server, tmp_path):
    server.load(write_cassette(tmp_path / "c.json", exchange(None, {}, "/v1beta/models/gemini-2.5-flash", "GET")))
    message = send(server, f"/v1beta/models/{MODEL}").message
    assert f"answers call 1, this generateContent model {MODEL}.\n" in message


def test_a_function_answers_under_a_cut(server):
    server.load(fault="cut")
    server.reply(lambda request: "Computed, and long enough to be cut.")
    assert [generate(server).status, generate(server).json["candidates"][0]["finishReason"]] == [200, "STOP"]


def test_while_recording_a_function_that_raises_is_reported_though_a_rule_refuses(server, upstream, tmp_path):
    server.load(tmp_path / "c.yaml", record="once", upstream=upstream.url)
    server.reply(when=lambda request: 1 / 0, text="Never.")
    generate(server, config={"temperature": 9})
    assert server.requests[0].outcome == "failed"


def test_offline_no_function_sees_a_refused_request(server):
    seen = []
    server.reply(when=seen.append, text="Never.")
    generate(server, config={"temperature": 9})
    assert seen == []


def test_a_script_may_look_at_the_history_of_an_unknown_interaction(server):
    server.load(disable_rules=["unknown-interaction"])
    server.reply(when={"history": "cats"}, text="Meow.")
    server.reply(text="Hello.")
    body = {"model": MODEL, "previous_interaction_id": "v1_unknown", "continuation_token": "abcd"}
    assert b"Hello." in send(server, INTERACTIONS, body).body


def test_a_background_run_that_is_not_stored_is_answered_at_once(server):
    server.load(disable_rules=["store-required"])
    server.reply(text="Hello.")
    assert interact(server, background=True).json["status"] == "in_progress"
    assert interact(server, background=True, store=False).json["status"] == "completed"
    assert b"event_id" not in interact(server, background=True, store=False, stream=True).body


def test_a_reply_with_no_id_cannot_be_resumed_and_is_not_stored(server, tmp_path):
    step = {"type": "model_output", "content": [{"type": "text", "text": "Hello."}]}
    request = {"model": MODEL, "input": "Hi", "background": True}
    recorded = exchange(request, {"status": "completed", "steps": [step]}, INTERACTIONS)
    server.load(write_cassette(tmp_path / "c.json", recorded), disable_rules=["unknown-interaction"])
    interact(server, background=True)
    assert b"event_id" not in interact(server, background=True, stream=True).body


def test_a_cut_leaves_a_forwarded_error_whole(server, tmp_path):
    refusal = {"error": {"code": 400, "message": "No.", "status": "INVALID_ARGUMENT"}}
    with stand_in(lambda request: request.answer(refusal, 400)) as live:
        server.load(tmp_path / "c.yaml", record="once", upstream=live.url, fault="cut")
        assert generate(server).json == refusal


def test_a_cut_takes_half_of_a_unary_recording_even_if_it_looks_like_events(server, tmp_path):
    body = b'{"a": 1,\n\n"b": 2,\n\n"c": "' + b"c" * 100 + b'"}'
    server.load(write_cassette(tmp_path / "c.json", exchange("Hi", body)), fault="cut")
    assert generate(server).body == body[: len(body) // 2]


def chunks_of(server, path):
    """The number of HTTP chunks in the answer, which is one for each write."""
    body = b'{"contents": [{"parts": [{"text": "Hi"}]}]}'
    head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncontent-length: {len(body)}\r\n\r\n"
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), timeout=30) as connection:
        connection.sendall(head.encode() + body)
        rest = connection.makefile("rb").read().partition(b"\r\n\r\n")[2]
    count = 0
    while not rest.startswith(b"0\r\n"):
        size, _, rest = rest.partition(b"\r\n")
        rest, count = rest[int(size, 16) + 2 :], count + 1
    return count


def test_split_reads_writes_each_piece_by_itself(server):
    server.reply(text="Hello.", variant="split-reads")
    assert chunks_of(server, generate_path(stream=True)) > 2


def test_a_recordings_plain_headers_are_replayed_as_they_are(server, tmp_path):
    server.load(write_cassette(tmp_path / "c.json", exchange("Hi", text_reply("Hello."))))
    assert generate(server).headers["content-type"] == "application/json; charset=UTF-8"


def test_a_cut_leaves_a_services_recording_whole(server, tmp_path):
    server.load(write_cassette(tmp_path / "c.json", exchange(TO_EMBED, {"embedding": {}}, EMBED)), fault="cut")
    assert send(server, EMBED, TO_EMBED).json == {"embedding": {}}


def test_a_scripted_error_has_no_variant(server):
    server.load(variant="split-reads")
    server.reply(error={"status": 503})
    generate(server, stream=True)
    assert server.requests[0].variant == ""


def test_a_batchs_inner_requests_take_only_the_key_from_the_callers_query(server):
    server.reply(text="Hello.")
    batch = {"displayName": "a", "inputConfig": {"requests": {"requests": [{"request": {"contents": [user("Hi")]}}]}}}
    name = send(server, f"/v1beta/models/{MODEL}:batchGenerateContent?prettyPrint=false", {"batch": batch}).json["name"]
    for _ in range(3):
        send(server, f"/v1beta/{name}?prettyPrint=false")
    assert [entry.path for entry in server.requests if entry.outcome == "scripted"] == [generate_path()]


def test_a_cut_leaves_the_error_for_a_blocked_prompt_whole(server):
    server.reply(blocked=True, fault="cut")
    answer = interact(server)
    assert (answer.status, list(answer.json)) == (400, ["error"])


def test_a_recording_that_was_not_stored_cannot_be_resumed(server, tmp_path):
    step = {"type": "model_output", "content": [{"type": "text", "text": "Hello."}]}
    request = {"model": MODEL, "input": "Hi", "store": False}
    recorded = exchange(request, {"id": "v1_one", "status": "completed", "steps": [step] * 3}, INTERACTIONS)
    server.load(write_cassette(tmp_path / "c.json", recorded), fault="cut-resumable")
    body = interact(server, store=False, stream=True).body
    assert b"step.delta" in body and b"event_id" not in body


def test_a_named_test_reports_what_it_played_in_a_shared_cassette(server, tmp_path):
    server.load(write_cassette(tmp_path / "c.json", exchange("Hi", "Hello.")), test_name="mine", shared_cassette=True)
    generate(server)
    assert len(server.finish().played) == 1


def test_a_tool_loop_that_has_begun_is_not_reported_as_unused(server):
    server.reply(auto="tools")
    generate(server, tools=[{"functionDeclarations": [LOOKUP]}])
    assert server.unused_replies == []


def test_auto_fills_in_what_a_request_with_no_settings_lacks(server):
    server.reply(auto=True)
    server.reply(auto=True, text="Here it is.")
    assert "synthetic reply" in generate(server).parts[0]["text"]
    assert "inlineData" in generate(server, model=PAINTER).parts[-1]


@pytest.mark.parametrize(
    ("name", "config"), [(PAINTER, None), ("gemini-99-flash", {"responseModalities": ["TEXT", "IMAGE"]})]
)
def test_a_bundled_example_gives_way_when_a_picture_is_wanted(server, name, config):
    server.load(bundled=True)
    assert "inlineData" in generate(server, "Draw Occam's razor.", model=name, config=config).parts[-1]
