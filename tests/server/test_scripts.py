"""Reading scripts, and choosing the reply that answers."""

import json

import pydantic
import pytest

from gemini_mock import MockError
from support import MODEL, call, chat, generate, interact, model, result, sdk_client, user

DESIGN = """
replies:
  - when: {text: weather}
    thought: I need the weather.
    thought_tokens: 300
    calls: [{name: get_weather, args: {city: Oslo}}]
  - when: {result: get_weather}
    text: 4 °C in Oslo.
  - when: {text: busy}
    error: {status: 503}
    times: 2
  - when: {text: busy, model: "gemini-3*"}
    text: Free now.
"""


@pytest.fixture
def load(server, tmp_path):
    def load(text, name="script.yaml", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        server.load(tmp_path / name, **options)

    return load


def test_the_first_fitting_reply_with_uses_left_answers(server, load):
    load(DESIGN)
    assert [generate(server, "Busy?").status for _ in range(4)] == [503, 503, 200, 200]
    [part] = generate(server, "Weather in Oslo?").parts
    history = [user("Weather in Oslo?"), model(part), user(result("get_weather"))]
    assert generate(server, history).parts[0]["text"] == "4 °C in Oslo."
    assert server.unused_replies == []


def test_a_miss_lists_the_conditions(server, load):
    load(DESIGN, repeat=False)
    assert "script.yaml:7 (reply 2): result: 'get_weather'" in generate(server, "Nothing like it").message
    generate(server, "weather")
    assert "used up" in generate(server, "weather").message


def test_when_text_looks_only_at_the_newest_message(server):
    server.reply(when={"text": "weather"}, text="no")
    history = [user("weather"), model(call(signature="AAAA")), user(result())]
    assert generate(server, history).status == 400
    assert generate(server, [user("weather"), model("Cold."), user("Thanks")]).status == 400


@pytest.mark.parametrize("written", ["no", "007", "2027-01-02", "1.50", "true", "null", "12:30", "0x1F", "Größe 語"])
def test_unquoted_text_is_sent_as_written(server, load, written):
    load(f"replies:\n  - text: {written}\n")
    assert generate(server).parts[0]["text"] == written


def test_arguments_keep_their_types_and_their_zeros(server, load):
    load(
        "replies: [{calls: [{name: f, args: {n: 7, x: 1.5, ok: true, text: 3, zip: 007, land: no, day: 2027-01-02}}]}]"
    )
    expected = {"n": 7, "x": 1.5, "ok": True, "text": 3, "zip": "007", "land": "no", "day": "2027-01-02"}
    assert generate(server).parts[0]["functionCall"]["args"] == expected


@pytest.mark.parametrize("name", ["s.yml", "S.YAML", "s.txt"])
def test_a_file_from_windows_reads_like_a_clean_one(server, load, name):
    load(b"\xef\xbb\xbfreplies:\r\n  - text: |\r\n      a\r\n      \xc3\xa9\r\n", name)
    assert generate(server).parts[0]["text"] == "a\né\n"


def test_json_and_merge_keys(server, load):
    load(json.dumps({"$schema": "x", "replies": [{"json": {"a": [1, "😀"]}}]}), "s.json")
    assert json.loads(generate(server).parts[0]["text"]) == {"a": [1, "😀"]}
    load("replies:\n  - &first {text: a, when: {text: one}}\n  - {<<: *first, when: {text: two}}\n")
    assert generate(server, "two").parts[0]["text"] == "a"


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("txt: a", "unknown key `txt`. Did you mean `text`?"),
        ("content: a", "Did you mean `text`?"),
        ("calls: [{name: f, arguments: {}}]", "`calls[0]`: unknown key `arguments`. Did you mean `args`?"),
        ("calls: {name: f}", "Put it in a list"),
        ("text: {a: b}", "Put quotes round"),
        ("{text: a, times: 0}", "`times`"),
        ("{text: a, error: {status: 503}}", "`error` leaves no place for `text`"),
        ("{text: a, blocked: true}", "`blocked` leaves no place for `text`"),
        ("{text: a, json: 1}", "leave out `text`"),
        ("json: '{\"a\": 1}'", "encoded a second time"),
        ("{text: a, when: weather}", "For example: when: {text: weather}"),
        ("when: {text: a}", "says nothing"),
        ("{text: a, when: {text: a, result: b}}", "cannot have both"),
        ("{text: a, finish: MAX_TOKEN}", "Did you mean `MAX_TOKENS`?"),
        ("{text: a, variant: keepalive}", "Did you mean `keep-alive`?"),
        ("media: [{mime_type: image/png, data: '***'}]", "not base64"),
        ("{text: a, text: b}", "given twice"),
        ("text: Note: a", "quotes round text that has a colon"),
        ("text: `code`", "'`'. Indent with spaces, and quote text"),
    ],
)
def test_a_bad_script_fails_at_load_with_the_place_and_the_fix(load, entry, said):
    with pytest.raises(MockError) as caught:
        load(f"replies:\n  - text: fine\n  - {entry}\n")
    assert "script.yaml:3" in str(caught.value)
    assert said in str(caught.value)


def test_structured_output_takes_a_pydantic_model(server):
    class City(pydantic.BaseModel):
        name: str

    server.reply(json=City(name="Oslo"))
    config = {"response_mime_type": "application/json", "response_schema": City}
    assert sdk_client(server).models.generate_content(model=MODEL, contents="Hi", config=config).parsed == City(
        name="Oslo"
    )


def test_reply_checks_its_arguments_and_copies_them(server):
    with pytest.raises(MockError, match="Did you mean `thought`"):
        server.reply(thougt="x")
    with pytest.raises(MockError, match="only what JSON can"):
        server.reply(json=object())
    arguments = {"n": 1}
    server.reply(calls=[{"name": "f", "args": arguments}])
    arguments["n"] = 2
    assert generate(server).parts[0]["functionCall"]["args"] == {"n": 1}


@pytest.mark.parametrize(
    ("ask", "reply"),
    [
        (chat, {"media": [{"mime_type": "image/png", "data": "AAAA"}]}),
        (chat, {"tools": [{"type": "google_search"}], "text": "a"}),
        (interact, {"finish": "LANGUAGE"}),
        (generate, {"finish": "FAILED"}),
    ],
)
def test_what_an_api_cannot_express_is_an_error(server, ask, reply):
    server.reply(**reply)
    assert "cannot be sent on this API" in ask(server, model=MODEL).message
    assert len(server.problems) == 1
