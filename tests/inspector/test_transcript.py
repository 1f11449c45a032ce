"""Calls as text: a transcript, an entry's repr, and `show`."""

import base64
import sys

from click.testing import CliRunner

from gemini_mock.cli import main
from support import call, chat, exchange, generate, interact, model, result, send, text_reply, user, write_cassette

KEY = "a-dummy-key-that-must-not-be-shown"


def show(*arguments):
    outcome = CliRunner().invoke(main, ["show", *map(str, arguments)], catch_exceptions=False)
    return [" ".join(line.split()) for line in outcome.output.splitlines()]


def test_a_line_has_what_was_new_what_answered_and_where_that_came_from(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server.load(write_cassette(tmp_path / "c.json", exchange("Hi", "Hello")))
    server.reply(calls=[{"name": "lookup", "args": {"key": "a"}}], misbehave=True)
    place = f"{__file__}:{sys._getframe().f_lineno - 1}"
    generate(server, "Hi")
    [signed] = generate(server, "Look it up").parts
    generate(server, [user("Look it up"), model(call(args={"key": "a"})), user(result())])
    end = signed["thoughtSignature"].rstrip("=")[-6:]
    assert server.transcript().split("\n") == [
        '#1 "Hi" -> "Hello"  <- replayed c.json (exchange 1)',
        f'#2 "Look it up" -> call lookup({{"key":"a"}}) sig:{end}  <- scripted reply() at {place} (reply 1)',
        '#3 result lookup {"ok":true} -> 400  <- refused [signature-missing]',
    ]
    assert [repr(entry) for entry in server.requests] == server.transcript().split("\n")


def test_every_api_and_route_has_a_line(server):
    server.reply("Hello.", times="always")
    interact(server, "One", stream=True)
    chat(server, "Two")
    send(server, "/v1beta/files")
    send(server, "/v1beta/models/gemini-3.8-flash:generateContent", b"\xff not JSON")
    generate(f"{server.url}/ns/other", "Three")
    one, two, files, malformed, heading, other = server.transcript().split("\n")
    assert one.startswith('#1 "One" -> thought sig:')
    assert two.startswith('#2 "Two" -> "Hello."')
    assert files == "#3 GET /v1beta/files -> 200 {}  <- emulated"
    assert malformed.endswith("<binary data 10 bytes> -> 400  <- refused [malformed]")
    assert (heading, other) == ("In the namespace other:", '#1 "Three" -> 400  <- missed')


def test_media_and_long_text_are_abbreviated(server):
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(3 * 2**20)).decode()
    server.reply("word\n" * 10_000)
    generate(server, [user("What is this?", {"inlineData": {"mimeType": "image/png", "data": image}})])
    line = server.transcript()
    assert line.startswith('#1 "What is this?", <image/png 3.0 MB> -> "word word')
    assert len(line.partition("<- ")[0]) < 160


def test_a_line_holds_no_secret_and_cannot_drive_the_terminal(server):
    server.load(redact=["hunter\\d"])
    server.reply(f"Yours is {KEY}", times=2)
    generate(server, f"\x1b[2J hunter2 {'x' * 50} {KEY}")  # the key would be cut in half, and is sent only later
    send(server, f"/v1beta/models/gemini-3.8-flash:generateContent?key={KEY}", {"contents": [user("Hi")]})
    text = server.transcript()
    assert '"\\x1b[2J REDACTED' in text
    assert text.count("Yours is REDACTED") == 2
    assert KEY[:6] not in text


def test_a_long_run_loses_its_middle_but_not_a_problem_there(server):
    server.reply("Yes.", when={"text": "question"}, times="always")
    for number in range(1, 41):
        generate(server, "Something else" if number == 12 else f"question {number}")
    lines = [line.partition(' "')[0] for line in server.transcript(shortened=True).split("\n")]
    assert lines[4:9] == ["#5", "… calls 6 to 11 are left out", "#12", "… calls 13 to 25 are left out", "#26"]
    assert len(server.transcript().split("\n")) == 40


def test_a_function_sees_the_line_of_a_request_with_no_answer_yet(server):
    server.reply(lambda request: repr(request))
    assert generate(server, "Hi").parts[0]["text"] == '"Hi"'


def test_show_prints_a_script(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "replies:\n"
        "  - when: {text: weather}\n"
        "    thought: Look it up.\n"
        "    calls: [{name: weather, args: {city: Oslo}}]\n"
        '  - {text: ["Cold ", "\\e[2J"], times: always}\n'
        "  - error: {status: 429}\n"
    )
    assert [line for line in show(tmp_path / "s.yaml")[2:] if line] == [
        f"{tmp_path / 's.yaml'}:2 (reply 1)",
        'when text "weather"',
        "thought Look it up.",
        'call weather({"city":"Oslo"})',
        f"{tmp_path / 's.yaml'}:5 (reply 2)",
        "model Cold \\x1b[2J",
        "times always",
        f"{tmp_path / 's.yaml'}:6 (reply 3)",
        'error {"status":429}',
    ]


def test_show_follows_conversations_that_take_turns_and_hides_a_key(tmp_path):
    signed = text_reply("")
    signed["candidates"][0]["content"]["parts"] = [call(signature="U2lnbmF0dXJl")]
    with_key = exchange(f"My key is {KEY}", "Oh.")
    with_key["request"]["headers"] = {"x-goog-api-key": [KEY]}
    unsigned = {"contents": [user("One"), model(call()), user(result())]}
    lines = show(write_cassette(tmp_path / "c.json", exchange("One", signed), with_key, exchange(unsigned, "Done.")))
    assert "user My key is REDACTED" in lines
    assert lines[-6:-2] == [
        "… the conversation up to exchange 1",
        "warning the signature from exchange 1 was lost",
        'result lookup: {"ok":true}',
        "model Done.",
    ]
