"""What the options do to a recording, and which recording is next."""

import json
import time

import pytest

from stand_ins import never_the_same
from support import (
    INTERACTIONS,
    MODEL,
    call,
    exchange,
    generate,
    generate_path,
    interact,
    model,
    result,
    send,
    text_reply,
    user,
    write_cassette,
)

STREAM = generate_path(stream=True)
COUNT = f"/v1beta/models/{MODEL}:countTokens"
REFUSAL = {"error": {"code": 400, "message": "No.", "status": "INVALID_ARGUMENT"}}
SEED = {"seed": 1}


@pytest.fixture
def load(server, tmp_path):
    return lambda *exchanges, **options: server.load(write_cassette(tmp_path / "c.json", *exchanges), **options)


def stream_of(*texts, finished=True):
    chunks = [{"candidates": [{"content": model(text), "index": 0}]} for text in texts]
    if finished:
        chunks[-1] = text_reply(texts[-1])
    return b"".join(b"data: " + json.dumps(chunk).encode() + b"\r\n\r\n" for chunk in chunks)


def reply_of(*parts, **usage):
    return {"candidates": [{"content": model(*parts), "finishReason": "STOP"}], "usageMetadata": usage}


def texts(answer):
    return [part["text"] for part in answer.parts if part.get("text")]


def noted(entry, **notes):
    entry["response"]["gemini_mock"] = notes
    return entry


def last(server):
    return server.requests[-1].outcome, server.requests[-1].variant


def test_a_variant_of_the_steps_renders_a_recording_anew(server, load):
    load(exchange("Hi", stream_of("ab", "c"), STREAM), variant="per-character")
    assert texts(generate(server, stream=True)) == ["a", "b", "c"]
    assert last(server) == ("derived", "per-character")


def test_a_variant_of_the_documents_renders_a_recording_anew(server, load):
    load(exchange("Hi", stream_of("ab", "c"), STREAM), variant="partless-last-chunk")
    assert "parts" not in generate(server, stream=True).events[-1]["candidates"][0].get("content", {})
    assert last(server) == ("derived", "partless-last-chunk")


def test_a_variant_of_the_bytes_keeps_a_recordings_own(server, load):
    load(exchange("Hi", stream_of("a"), STREAM), variant="split-reads")
    assert generate(server, stream=True).body == stream_of("a")
    assert last(server) == ("replayed", "split-reads")


def test_a_variant_reshapes_a_recording_that_is_being_accepted(server, load):
    load(exchange("Old", stream_of("ab"), STREAM), variant="per-character", accept=True)
    assert texts(generate(server, stream=True)) == ["a", "b"]
    assert last(server) == ("accepted", "per-character")


def test_a_stream_that_broke_off_is_never_rendered_anew(server, load):
    broken = stream_of("ab", finished=False)
    load(exchange("Hi", broken, STREAM), variant="per-character", derive=True)
    assert generate(server, stream=True).body == broken
    assert last(server) == ("replayed", "")
    assert "cannot be changed between streamed and not" in generate(server).message
    assert "differs at" in generate(server, config=SEED).message


def test_a_variant_leaves_a_recorded_error_and_a_count_alone(server, load):
    load(exchange("Hi", REFUSAL, STREAM, status=400), exchange("Hi", {"totalTokens": 1}, COUNT), variant="split-reads")
    generate(server, stream=True)
    send(server, COUNT, {"contents": [user("Hi")]})
    assert [(entry.outcome, entry.variant) for entry in server.requests] == [("replayed", "")] * 2


def test_a_scripts_own_variant_comes_before_the_option(server):
    server.load(variant="per-character")
    server.reply(text=["ab", "c"], variant="one-chunk")
    assert texts(generate(server, stream=True)) == ["abc"]


def test_a_variant_leaves_a_forwarded_reply_alone(server, upstream, tmp_path):
    upstream.reply(text=["ab", "c"])
    server.load(tmp_path / "c.yaml", record="once", upstream=upstream.url, variant="per-character", fault="cut")
    generate(server, stream=True)
    assert last(server) == ("recorded", "")


@pytest.mark.parametrize(("fault", "has_ids"), [("cut-resumable", True), ("cut", False)])
def test_only_a_resumable_cut_gives_a_recordings_events_ids(server, upstream, tmp_path, fault, has_ids):
    upstream.reply(text=["one ", "two ", "three"])
    server.load(tmp_path / "c.yaml", record="once", upstream=upstream.url)
    interact(server, stream=True)
    server.load(tmp_path / "c.yaml", fault=fault)
    assert ("event_id" in interact(server, stream=True).events[-1]) == has_ids


def test_a_resumable_cut_of_generate_content_keeps_the_recorded_bytes(server, load):
    whole = stream_of("a", "b", "c")
    load(exchange("Hi", whole, STREAM), fault="cut-resumable")
    cut = generate(server, stream=True).body
    assert cut.endswith(b"\r\n\r\n") and whole.startswith(cut) and cut != whole
    assert generate(server, stream=True).body == whole


def test_a_fault_waits_for_a_request_for_a_reply(server):
    server.load(fault="overloaded")
    assert send(server, f"/v1beta/models/{MODEL}").status == 200
    assert generate(server).status == 503


def test_a_cut_waits_behind_a_recorded_error(server, load):
    load(exchange("Hi", REFUSAL, status=400), exchange("Hi", "Hello."), fault="cut")
    assert generate(server).json == REFUSAL
    assert not generate(server).body.endswith(b"}")


@pytest.mark.parametrize("change", [{"fault": "overloaded"}, {"fault_times": 1}, {"repeat": True}])
def test_only_setting_the_fault_again_arms_it_again(server, change):
    server.load(fault="overloaded")
    generate(server)
    server.configure(**change)
    assert (generate(server).status == 503) == ("repeat" not in change)


def test_fault_times_counts_each_fault_once(server):
    server.load(fault="overloaded", fault_times=3)
    assert [generate(server).status for _ in range(4)] == [503, 503, 503, 400]


def test_a_reply_that_a_fault_spoiled_is_not_reported_as_unused(server):
    server.load(fault="cut", repeat=False)
    server.reply(text="Hello.")
    generate(server)
    assert server.unused_replies == []
    assert texts(generate(server)) == ["Hello."]


def test_waits_hold_back_neither_a_miss_nor_a_script_that_has_its_own(server):
    server.load(delay=3600, interval=3600)
    assert generate(server).status == 400
    server.reply(text=["a", "b"], delay=0, interval=0)
    assert texts(generate(server, stream=True)) == ["a", "b"]


def test_interval_alone_spaces_a_recordings_events(server, load):
    load(exchange("Hi", stream_of("a", "b", "c"), STREAM), interval=0.1)
    started = time.monotonic()
    generate(server, stream=True)
    assert time.monotonic() - started >= 0.19


def test_while_recording_the_upstream_answers_in_place_of_a_repeat(server, tmp_path):
    with never_the_same() as live:
        server.load(tmp_path / "c.yaml", record="once", upstream=live.url)
        server.reply(text="Ours.")
        assert [texts(generate(server)) for _ in range(3)] == [["Ours."], ["Hi #1"], ["Hi #2"]]


def test_a_spoiled_reply_answers_one_retry_while_recording(server, tmp_path):
    with never_the_same() as live:
        server.load(tmp_path / "c.yaml", record="once", upstream=live.url, fault="cut")
        generate(server)
        assert [texts(generate(server)) for _ in range(3)] == [["Hi #1"], ["Hi #2"], ["Hi #3"]]


def test_each_failed_attempt_allows_one_more_replay(server, load):
    load(noted(exchange("Hi", "Hello."), failed_attempts=2), repeat=False)
    assert [generate(server).status for _ in range(4)] == [200, 200, 200, 400]


def test_scripts_go_first_as_often_as_they_did_while_recording(server, load):
    load(noted(exchange("Hi", "Recorded."), after_scripts=2))
    server.reply(text="Ours.", times="always")
    assert [texts(generate(server)) for _ in range(3)] == [["Ours."], ["Ours."], ["Recorded."]]


def test_a_recording_does_not_wait_for_a_script_that_is_gone(server, load):
    load(noted(exchange("Hi", "Recorded."), after_scripts=1))
    assert texts(generate(server)) == ["Recorded."]


def test_a_test_gets_its_own_recording_or_else_anyones(server, load):
    shared = [exchange("Hi", "Anyone's."), noted(exchange("Hi", "Mine."), used_by=["mine"])]
    for name, text in (("mine", "Mine."), ("other", "Anyone's.")):
        load(*shared, test_name=name)
        assert texts(generate(server)) == [text]


def test_a_file_that_is_named_twice_counts_once(server, tmp_path):
    server.load(write_cassette(tmp_path / "c.json", exchange("Hi", "Hello.")), tmp_path, repeat=False)
    assert [generate(server).status for _ in range(2)] == [200, 400]


@pytest.mark.parametrize(("status", "is_served"), [(199, False), (200, True), (599, True)])
def test_a_recording_needs_a_final_http_status(server, load, status, is_served):
    load(exchange("Hi", "Hello.", status=status))
    assert (generate(server).status == status) == is_served
    assert bool(server.notices) != is_served


@pytest.mark.parametrize("address", ["https://proxy.example/gemini", "http://v1", "https://v1beta"])
def test_a_recordings_host_and_proxy_prefix_do_not_count(server, load, address):
    entry = exchange("Hi", "Hello.")
    entry["request"]["uri"] = address + generate_path()
    load(entry)
    assert texts(generate(server)) == ["Hello."]


@pytest.mark.parametrize(("link", "path"), [("https://a.example/x/y", "/x/y"), ("https://a.example//x?y=1", "/x?y=1")])
def test_a_recorded_link_leads_back_to_the_server(server, load, link, path):
    load(exchange("Hi", "Hello.", headers={"location": link}))
    assert generate(server).headers["location"] == server.url + path


def test_each_other_form_is_tried_in_turn(server, load):
    array = generate_path(stream=True).removesuffix("?alt=sse")
    broken = exchange("Hi", stream_of("broken", finished=False), STREAM)
    load(broken, exchange("Hi", "Unary."))
    assert texts(send(server, array, {"contents": [user("Hi")]})) == ["Unary."]
    load(exchange("Hi", stream_of("Streamed."), STREAM), exchange("Hi", "Unary."), repeat=False)
    answers = [send(server, array, {"contents": [user("Hi")]}) for _ in range(2)]
    assert [texts(answer) for answer in answers] == [["Streamed."], ["Unary."]]


@pytest.mark.parametrize("body", [b"<html>", b"{broken", {"error": "No."}])
def test_an_error_that_is_not_geminis_does_not_answer_the_other_form(server, load, body):
    load(exchange("Hi", body, status=502))
    generate(server, stream=True)
    assert server.requests[0].outcome == "missed"


def test_a_recorded_error_keeps_its_details_and_code_in_the_other_form(server, load):
    details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "ODD"}]
    create = {"model": MODEL, "input": "Hi"}
    load(
        exchange("Hi", {"error": {**REFUSAL["error"], "details": details}}, status=400),
        exchange(create, {"error": {"code": "odd", "message": "No."}}, INTERACTIONS, status=400),
        exchange({**create, "input": "Ho"}, REFUSAL, INTERACTIONS, status=400),
    )
    assert generate(server, stream=True).events[0]["error"]["details"] == details
    assert interact(server, stream=True).events[0]["error"]["code"] == "odd"
    assert interact(server, "Ho", stream=True).events[0]["error"]["code"] == "invalid_request"


def test_a_stream_that_ends_in_an_error_does_not_become_an_error_with_status_200(server, load):
    load(exchange("Hi", stream_of("a", finished=False) + b'data: {"error": {"code": 503}}\r\n\r\n', STREAM))
    assert generate(server).status == 400


def test_a_replayed_signature_is_known_to_the_rules(server, load):
    signature = "EjQKMg" + "Ab9x" * 16 + "AA"
    load(exchange("Hi", reply_of(call(signature=signature))), exchange("Ho", REFUSAL, status=400))
    generate(server)
    generate(server, "Ho")
    generate(server, [user("Hi"), model(call(signature=signature[:40])), user(result())])
    assert server.requests[-1].rule == "signature-damaged"


def test_derive_passes_over_errors_and_counts(server, load):
    recorded = [exchange("Hi", REFUSAL, status=400), exchange("Hi", {"totalTokens": 1}, COUNT), exchange("Hi", "Yes.")]
    load(*recorded, derive=True)
    assert texts(generate(server, config=SEED)) == ["Yes."]
    assert generate(server, "Ho").status == 400


def test_derive_gives_no_reply_to_a_count(server, load):
    load(exchange("Hi", "Hello."), derive=True)
    assert "totalTokens" in send(server, COUNT, {"contents": [user("Hi")]}).json


@pytest.mark.parametrize(
    ("thinking", "tokens"), [({}, 900), ({"thinkingBudget": 200}, 200), ({"thinkingBudget": 0}, 0)]
)
def test_a_derived_reply_thinks_no_more_than_its_budget(server, load, thinking, tokens):
    name = "gemini-2.5-flash"
    thought = {"text": "Hm.", "thought": True}
    load(exchange("Hi", reply_of(thought, "Hello.", thoughtsTokenCount=900), generate_path(name)), derive=True)
    answer = generate(server, model=name, config={**SEED, "thinkingConfig": {"includeThoughts": True, **thinking}})
    assert answer.json["usageMetadata"].get("thoughtsTokenCount", 0) == tokens


@pytest.mark.parametrize(("name", "first_step"), [(MODEL, "thought"), ("gemini-2.5-flash-lite", "model_output")])
def test_a_derived_interaction_opens_with_a_thought_only_if_its_model_thinks(server, load, name, first_step):
    load(exchange("Hi", "Hello.", generate_path(name)), derive=True)
    assert interact(server, model=name).json["steps"][0]["type"] == first_step


def test_a_derived_reply_keeps_its_id_only_on_its_own_api(server, load):
    load(exchange("Hi", {**text_reply("Hello."), "responseId": "recorded"}), derive=True)
    assert generate(server, config=SEED).json["responseId"] == "recorded"
    assert interact(server).json["id"].startswith("v1_")


def test_a_recording_that_another_api_cannot_send_is_a_miss_that_says_so(server, load):
    load(exchange("Hi", reply_of({"somethingNew": {"a": 1}})), derive=True)
    assert "cannot be sent on this API" in interact(server).message
    assert server.requests[0].inexpressible


def test_other_files_answer_between_the_early_and_the_late_recordings_of_the_runs_own(server, tmp_path):
    own = [exchange("Hi", "Early."), noted(exchange("Hi", "Late."), after_other_files=2)]
    others = [noted(exchange("Hi", "Second."), after_other_files=1), exchange("Hi", "First.")]
    others.append(noted(exchange("Hi", "Spare."), after_other_files=2))
    server.load(write_cassette(tmp_path / "own.json", *own), write_cassette(tmp_path / "other.json", *others))
    replies = [texts(generate(server)) for _ in range(5)]
    assert replies == [["Early."], ["First."], ["Second."], ["Late."], ["Late."]]


@pytest.mark.parametrize(
    ("options", "notes", "text"),
    [
        ({"test_name": "mine"}, {"used_by": ["other"]}, "Scripted."),
        ({"test_name": "mine"}, {"used_by": ["other", "mine"]}, "Recorded."),
        ({"test_name": "mine"}, {"failed_attempts": 1}, "Recorded."),
        ({}, {"used_by": ["other"]}, "Recorded."),
    ],
)
def test_a_script_goes_before_a_recording_that_only_other_tests_use(server, load, options, notes, text):
    load(noted(exchange("Hi", "Recorded."), **notes), **options)
    server.reply(text="Scripted.")
    assert texts(generate(server)) == [text]


def test_another_tests_recording_answers_when_no_script_does(server, load):
    load(noted(exchange("Hi", "Recorded."), used_by=["other"]), test_name="mine")
    assert texts(generate(server)) == ["Recorded."]


@pytest.mark.parametrize(("record", "unused"), [("none", 3), ("new_episodes", 2)])
def test_while_recording_another_tests_recording_is_not_reported_as_unused(server, upstream, load, record, unused):
    marked = [noted(exchange(name, "Hello."), used_by=[name]) for name in ("mine", "other")]
    load(exchange("anyone", "Hello."), *marked, test_name="mine", record=record, upstream=upstream.url)
    assert len(server.unused_recordings) == unused


def test_a_script_that_a_fault_spoiled_has_not_yet_had_its_turn_before_a_recording(server, load):
    load(noted(exchange("Hi", "Recorded."), after_scripts=1), fault="cut")
    server.reply(text="Ours.", times="always")
    generate(server)
    assert [texts(generate(server)) for _ in range(2)] == [["Ours."], ["Recorded."]]


ON_VERTEX = f"/v1/projects/p/locations/global/publishers/google/models/{MODEL}:generateContent"
FROM_A_BUCKET = {"contents": [user({"fileData": {"fileUri": "gs://bucket/a.pdf", "mimeType": "application/pdf"}})]}


def test_a_recording_from_the_other_backend_does_not_outrank_the_rules(server, tmp_path):
    on_vertex = [exchange(FROM_A_BUCKET, "A report.", ON_VERTEX), exchange("Hi", "Hello.", ON_VERTEX)]
    server.load(write_cassette(tmp_path / "c.json", *on_vertex))
    send(server, generate_path(), FROM_A_BUCKET)
    send(server, ON_VERTEX, FROM_A_BUCKET)
    generate(server)
    assert [entry.outcome for entry in server.requests] == ["refused", "replayed", "replayed"]
