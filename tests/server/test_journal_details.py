"""What the journal shows of a request, and how much it keeps."""

import gc
import json
import logging
import time

import pytest

from gemini_mock import MockError
from support import MODEL, call, chat, exchange, generate, generate_path, model, result, send, user, write_cassette

KEY = "a-key-that-stands-for-a-real-one"
SKIP = "skip_thought_signature_validator"


def test_a_report_is_one_line_with_the_source_and_then_whatever_there_is_to_say(server):
    generate(server, config={"maxOutputTokens": -1})
    server.reply(text="Hello.")
    generate(server)
    generate(server, model="gemini-99")
    refused, plain, warned = server.requests
    call_line = f"POST {generate_path()}"
    assert refused.report() == f"400 refused {call_line}\n    {refused.explanation}"
    assert plain.report() == f"200 scripted {call_line}  <- {plain.source}"
    assert warned.report().split("\n")[1:] == [f"    warning: {warned.warnings['unknown-model']}"]
    assert [entry.is_problem for entry in server.requests] == [True, False, False]


def test_an_entry_has_its_time_and_the_scripted_reply(server):
    server.reply(text="Hello.")
    before = time.monotonic()
    generate(server)
    [entry] = server.requests
    assert before <= entry.time <= time.monotonic()
    assert (entry.reply.steps[-1].text, entry.fault) == ("Hello.", "")


def test_an_entry_has_the_thinking_budget_or_the_reasoning_effort(server):
    generate(server, config={"thinkingConfig": {"thinkingBudget": 200}})
    chat(server, reasoning_effort="low")
    assert (server.requests[0].thinking_budget, server.requests[1].thinking_level) == (200, "low")


def test_text_beside_a_result_is_not_among_the_results(server):
    generate(server, [user("Hi"), model(call(signature=SKIP)), user("Here:", result())])
    assert server.requests[0].results == {"lookup": {"ok": True}}


def test_an_entry_hides_the_key_of_a_header_in_the_body(server):
    server.reply(text="Hello.")
    send(server, generate_path(), {"contents": [user(f"Is {KEY} mine?")]}, headers={"x-goog-api-key": KEY})
    assert server.requests[0].text == "Is REDACTED mine?"


@pytest.mark.parametrize("name", [MODEL, f"gemini-{KEY}"])
def test_a_credential_in_the_body_is_hidden_in_explanations_and_warnings(server, name):
    server.load(disable_rules=["unknown-field"])
    server.reply(text="Hello.")
    role = KEY if name == MODEL else "user"
    generate(server, [{"role": role, "parts": [{"text": "Hi"}]}], name, tools=[{"x": {"apiKeyString": KEY}}])
    [entry] = server.requests
    said = entry.explanation + " ".join(entry.warnings.values())
    assert "REDACTED" in said and KEY not in said


@pytest.mark.parametrize(("replayed", "kept"), [(True, 3), (False, 2)])
def test_a_large_reply_takes_room_in_the_journal_unless_it_is_a_recordings(
    server, tmp_path, monkeypatch, replayed, kept
):
    monkeypatch.setattr("gemini_mock.engine.journal._MOST_BYTES", 25_000)
    server.load(write_cassette(tmp_path / "c.json", exchange("Recorded", "a" * 10_000)))
    server.reply(text="a" * 10_000)
    for _ in range(3):
        generate(server, "Recorded" if replayed else "Scripted")
    assert len(server.requests) == kept


def test_the_first_100_problems_are_kept(server):
    for _ in range(101):
        send(server, "/odd")
    assert (len(server.problems), server.outcomes) == (100, {"missed": 101})


@pytest.mark.parametrize(("size", "is_kept"), [(999, True), (1000, False)])
def test_a_problem_keeps_its_body_unless_that_is_large(server, monkeypatch, size, is_kept):
    monkeypatch.setattr("gemini_mock.engine.journal.MB", 1000)
    send(server, generate_path(), json.dumps({"contents": [user("Hi")]}).ljust(size))
    assert bool(server.problems[0].raw) == is_kept


def test_what_has_not_answered_is_unused_unless_it_is_for_always(server, tmp_path):
    cassette = write_cassette(tmp_path / "c.json", exchange("a", "A"), exchange("b", "B"))
    server.load(cassette)
    server.reply(when={"text": "c"}, text="C")
    server.reply(when={"text": "d"}, text="D")
    server.reply(when={"text": "e"}, text="E", times="always")
    generate(server, "a")
    generate(server, "c")
    assert server.unused_recordings == [f"{cassette} (exchange 2)"]
    assert ["reply 2" in source for source in server.unused_replies] == [True]


def test_a_reply_answers_as_many_times_as_it_says(server):
    server.load(repeat=False)
    server.reply(text="Hello.", times=2)
    assert [generate(server).status for _ in range(3)] == [200, 200, 400]


def test_equal_requests_get_new_signatures_and_a_reset_gives_the_same_again(server):
    runs = []
    for _ in range(2):
        server.reset()
        server.reply(calls=[{"name": "lookup"}])
        runs.append([generate(server).parts[0]["thoughtSignature"] for _ in range(2)])
    assert runs[0] == runs[1] and runs[0][0] != runs[0][1]


def test_a_namespace_takes_only_so_many_scripted_replies(server, monkeypatch):
    monkeypatch.setattr("gemini_mock.engine.playback.MOST_SCRIPTS", 2)
    server.reply(text="a")
    server.reply(text="b")
    with pytest.raises(MockError, match="at most 2 scripted replies"):
        server.reply(text="c")


def test_an_unreadable_body_in_one_namespace_too_many_is_still_answered(server, monkeypatch):
    monkeypatch.setattr("gemini_mock.engine.namespaces.MOST_NAMESPACES", 1)
    generate(f"{server.url}/ns/a")
    assert "already 1 namespaces" in generate(f"{server.url}/ns/b").message
    assert send(server, "/ns/b" + generate_path(), b"no gzip", headers={"content-encoding": "gzip"}).status == 400


def test_reset_also_forgets_the_default_namespace_when_it_is_asked_over_http(server):
    server.reply(text="Hello.")
    send(server, "/__mock/reset", {})
    assert generate(server).status == 400


def test_an_option_that_cannot_change_names_those_that_can(server):
    with pytest.raises(MockError, match="these can: repeat, derive, disable_rules"):
        server.configure(bundled=True)


def test_a_missing_table_of_models_is_named(server, tmp_path):
    with pytest.raises(MockError, match=r"gone\.toml: cannot be read"):
        server.load(models=[tmp_path / "gone.toml"])


@pytest.mark.parametrize("is_on", [True, False])
def test_loading_leaves_the_garbage_collector_as_it_was(server, is_on):
    gc.enable() if is_on else gc.disable()
    try:
        server.load()
        assert gc.isenabled() == is_on
    finally:
        gc.enable()


def test_a_bug_of_ours_is_a_500_that_is_logged_and_journalled(server, monkeypatch, caplog):
    monkeypatch.setattr("gemini_mock.sources.miss.answer", lambda context: 1 / 0)
    with caplog.at_level(logging.ERROR):
        answer = generate(server)
    assert (answer.status, server.outcomes) == (500, {"failed": 1})
    assert "A bug in gemini-mock: ZeroDivisionError" in answer.message
    assert "Traceback" in caplog.text
