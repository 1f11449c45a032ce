"""How a request differs from a recording, as values in the journal and as text."""

import random

import pytest

from gemini_mock import Difference
from support import LOOKUP, exchange, generate, send, user, write_cassette

OTHER = "/v1beta/tunedModels"
SECRET = "0123456789abcdefghijklmnopqrstuvw"
LINK = "https://example.com/?access_token="
PROMPT = " ".join(f"Rule {number} is to be kept at all times." for number in range(200))


@pytest.fixture
def load(server, tmp_path):
    return lambda *exchanges, **options: server.load(write_cassette(tmp_path / "c.json", *exchanges), **options)


def request(**settings):
    return {"contents": [user("Hi")], **settings}


def tools(*names):
    return [{"functionDeclarations": [LOOKUP | {"name": name} for name in names]}]


@pytest.mark.parametrize("accept", [False, True])
def test_a_renamed_schema_is_one_line_for_each_name(server, load, accept):
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in "abcdef"}}
    as_json = {"responseMimeType": "application/json"}
    load(exchange(request(generationConfig=as_json | {"responseSchema": schema}), "{}"), accept=accept)
    generate(server, config=as_json | {"responseJsonSchema": schema})
    [entry] = server.requests
    removed, added = entry.differences
    assert (removed.path, removed.kind, removed.new) == ("generationConfig.responseSchema", "removed", None)
    assert (added.path, added.kind, added.old) == ("generationConfig.responseJsonSchema", "added", None)
    assert added.new["properties"] == schema["properties"]
    assert entry.compared_with.endswith("c.json (exchange 1)")
    assert entry.explanation.split("\n  ")[1] == str(removed).strip()
    assert "\n  generationConfig.responseJsonSchema was added: {" in entry.explanation


def test_a_request_that_matched_has_no_differences(server, load):
    load(exchange("Hi", "Hello."))
    generate(server)
    assert (server.requests[0].differences, server.requests[0].compared_with) == ([], "")


def test_new_tools_do_not_make_the_later_ones_differ(server, load):
    load(exchange(request(tools=tools("b", "c", "e", "f")), "Hello."))
    generate(server, tools=tools("a", "b", "c", "d", "e"))
    found = [(each.path[-3:], each.kind, (each.new or each.old)["name"]) for each in server.requests[0].differences]
    assert found == [("[0]", "added", "a"), ("[3]", "added", "d"), ("[3]", "removed", "f")]


def test_each_small_change_in_a_long_prompt_is_shown_with_its_context(server, load):
    load(exchange(PROMPT, "Hello."))
    edited = PROMPT.replace("Rule 20 is to be kept", "Rule 20 is to be bent").replace("Rule 150 is", "Rule 150 is not")
    lines = generate(server, edited).message.split("\n")
    sent = [line for line in lines if line.startswith("    sent:")]
    assert len(sent) == 2
    assert "times. Rule 20 is to be bent at all times." in sent[0]
    assert "times. Rule 150 is not to be kept" in sent[1]
    [difference] = server.requests[0].differences
    assert [(PROMPT[edit.old], edited[edit.new]) for edit in difference.edits()] == [("kept ", "bent "), ("", "not ")]


def test_the_edits_turn_the_old_text_into_the_new():
    chance = random.Random(1)
    words = ["a", "an", "and", " ", "  ", ".\n", "é", "x" * 40, "the same long phrase "]
    for _ in range(500):
        old, new = ("".join(chance.choices(words, k=chance.randrange(30))) for _ in range(2))
        rebuilt = old
        for edit in reversed(Difference("text", "changed", old, new).edits()):
            rebuilt = rebuilt[: edit.old.start] + new[edit.new] + rebuilt[edit.old.stop :]
        assert rebuilt == new


def test_accept_reports_every_difference(server, load):
    load(exchange({"x": [1] * 70}, {}, OTHER), accept=True)
    send(server, OTHER, {"x": [2] * 70})
    assert server.requests[0].explanation.count("sent:     2") == 70


@pytest.mark.parametrize(("recorded", "sent"), [(LINK + SECRET, "No link"), ("No link", LINK + SECRET)])
def test_neither_side_shows_a_credential(server, load, recorded, sent):
    load(exchange(recorded, "Hello."))
    message = generate(server, sent).message
    [difference] = server.requests[0].differences
    assert {difference.old, difference.new} == {LINK + "REDACTED", "No link"}
    assert SECRET[:10] not in message
    assert "That recording was redacted" not in message


def test_requests_that_differ_only_in_a_secret_say_so(server, load):
    load(exchange(LINK + SECRET, "Hello."))
    assert "differs only in a secret" in generate(server, LINK + SECRET[::-1]).message
