import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cassette_files.samples import HOST, URL, exchange
from gemini_cassettes import CassetteError
from gemini_cassettes.redaction import Redactor

KEY = "dummy/key+0123456789=="
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def knowing(secret=KEY, patterns=()):
    redactor = Redactor(patterns)
    redactor.learn(URL, {"X-Goog-Api-Key": secret})
    return redactor


@pytest.mark.parametrize(
    "carrier",
    [
        {"url": f"{URL}?key={quote(KEY, safe='')}"},
        {"url": f"{URL}?alt=sse&access_token={KEY}"},
        {"request_headers": {"x-goog-api-key": KEY}},
        {"request_headers": {"authorization": f"Bearer {KEY}"}},
        {"request_headers": {"cookie": f'a=b; id="{KEY}"'}},
        {"headers": {"set-cookie": f"a=b; Expires=Wed, 21 Oct 2026 07:28:00 GMT, id={KEY}; Secure"}},
    ],
)
def test_a_credential_goes_from_wherever_it_is_echoed(carrier):
    original = exchange(request_body=json.dumps({KEY: KEY}).encode(), body=f"bad key {KEY}".encode(), **carrier)
    safe = Redactor().exchange(original)
    assert "0123456789" not in repr(safe)
    assert (safe.request_body, safe.body) == (b'{"REDACTED": "REDACTED"}', b"bad key REDACTED")
    assert KEY.encode() in original.body


@pytest.mark.parametrize(
    "spelling",
    [
        KEY,
        quote(KEY),
        quote(KEY, safe="").lower(),
        quote(quote(KEY, safe="")),
        KEY.replace("/", r"\/"),
        KEY.replace("=", r"\u003d"),
        KEY.replace("=", r"\\u003D"),
        "".join(f"%{ord(character):02X}" for character in KEY),
    ],
)
@pytest.mark.parametrize(
    "frame", [b'{"a":  "\\u00e9\\n%s\\u003c"}', b": %s\r\n\r\ndata: {}\r\n\r\n", b"%s", b"\xff%s\0"]
)
def test_every_spelling_goes_and_no_other_byte_changes(spelling, frame):
    assert knowing().body(frame % spelling.encode()) == frame % b"REDACTED"


def test_a_short_key_goes_only_from_where_keys_are_sent():
    redactor = Redactor()
    safe = redactor.exchange(exchange(url=f"{URL}?key=test&alt=sse&monkey=1", body=b"a test"))
    assert (safe.url, safe.body) == (f"{URL}?alt=sse&monkey=1", b"a test")
    assert redactor.text("POST /v1/x?key=test 200") == "POST /v1/x?key=REDACTED 200"


def test_only_the_headers_that_replay_needs_are_kept():
    safe = Redactor().exchange(
        exchange(
            url=URL.replace("//", "//user:password@"),
            request_headers={"x-goog-upload-command": "start", "x-goog-user-project": "p", "user-agent": "x"},
            headers={
                "x-goog-upload-url": f"{HOST}/upload/v1beta/files?key=short&upload_id=7",
                "retry-after": "3",
                "date": "today",
                "set-cookie": "a=b; Domain=generativelanguage.googleapis.com",
            },
        )
    )
    assert safe.url == URL
    assert safe.request_headers == {"x-goog-upload-command": "start"}
    assert safe.headers == {"x-goog-upload-url": f"{HOST}/upload/v1beta/files?upload_id=7", "retry-after": "3"}


@pytest.mark.parametrize(
    ("text", "project"),
    [
        ("https://aiplatform.googleapis.com/v1beta1/projects/{}/locations/global/x", "other"),
        ("/v1/projects/{}", "example.com:other"),
        ("Use\nprojects/{}/locations/us/cachedContents/1", "123456789012"),
        ("//aiplatform.googleapis.com/projects/{}", "other"),
        ("?name=projects%2F{}%2Flocations%2Fus", "other"),
        ("consumer 'projects/{}'.", "123456789012"),
        ("Denied on projects/{}.", "my-app"),
    ],
)
def test_projects_go_from_resource_names(text, project):
    redactor = Redactor()
    redactor.learn("/v1/projects/my-app/locations/global/x", {})
    assert redactor.text(text.format(project)) == text.format("REDACTED")
    assert json.loads(redactor.body(json.dumps([text.format(project)]).encode())) == [text.format("REDACTED")]


@pytest.mark.parametrize(
    "text", ["~/projects/my-app", "/home/a/projects/x/locations/y.py", "projects/foo", "projects/2026"]
)
def test_folders_called_projects_stay(text):
    redactor = Redactor()
    redactor.learn("/v1/projects/my-app/locations/global/x", {})
    body = json.dumps({"text": text}).encode()
    assert redactor.body(body) == body


@pytest.mark.parametrize(
    "opaque",
    [
        {"thoughtSignature": "QUJD1234"},
        {"type": "thought", "signature": "QUJD1234"},
        {"signature": "QUJD1234" * 9},
        {"inlineData": {"data": "QUJD1234", "mimeType": "image/png"}},
        {"url": "data:image/png;base64,QUJD1234"},
    ],
)
def test_signatures_and_media_are_never_altered(opaque):
    event = b"data: %s\r\n\r\n" % json.dumps({**opaque, "args": {"data": "1234"}}).encode()
    assert Redactor([r"\d{4}"]).body(event) == event.replace(b'"1234"', b'"REDACTED"')


def test_a_credential_cannot_pass_as_media():
    body = b'{"mimeType": "text/plain", "data": "%s"}'
    assert knowing().body(body % KEY.encode()) == body % b"REDACTED"


def test_patterns_see_the_text_of_values_and_nothing_else():
    body = rb'{"Zo\u00eb": "\ud83d\ude00 \"Zo\u00eb\"\n", "n": 12}'
    assert Redactor(["Zoë", r"\d+", "n"]).body(body) == rb'{"Zo\u00eb": "\ud83d\ude00 \"REDACTED\"\n", "n": 12}'


@pytest.mark.parametrize("body", [b"id: 7 of %s", b"[INFO] %s", b'data: {"thoughtSignature": "Ann1", "text": "%s'])
def test_patterns_reach_plain_text_and_cut_streams(body):
    assert Redactor(["Ann"]).body(body % b"Ann") == body % b"REDACTED"


def test_a_numeric_credential_leaves_a_number():
    assert knowing("1234567890123456").body(b'{"id": 1234567890123456}') == b'{"id": 1}'


def test_a_bad_pattern_is_named():
    with pytest.raises(CassetteError, match=r"'\(oops'"):
        Redactor(["(oops"])


def test_old_credentials_are_forgotten_and_those_in_use_are_not():
    redactor = knowing()
    for number in range(1000):
        redactor.learn(URL, {"x-goog-api-key": f"dummy-key-{number:010}", "cookie": f"id={KEY}"})
    assert redactor.text(f"{KEY} dummy-key-0000000999 dummy-key-0000000000") == "REDACTED REDACTED dummy-key-0000000000"


@seeded
@given(
    texts=st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from('"\\\n{}au0'), max_size=9), max_size=3),
    pattern=st.sampled_from([".", "(?s).+", '"', r"\\", "u0*", "[A-Z]{3}", r"\W", "a*", "[^a]"]),
)
def test_any_pattern_leaves_json_parsable_and_treats_both_spellings_alike(texts, pattern):
    redactor = knowing(patterns=[pattern])
    value = {"texts": [*texts, KEY.join(texts)], "n": 0}
    escaped, plain = (redactor.body(json.dumps(value, ensure_ascii=each).encode()) for each in (True, False))
    assert json.loads(escaped) == json.loads(plain)
    assert json.loads(plain).keys() == value.keys()
    assert KEY.encode() not in plain
    if pattern != "[A-Z]{3}":  # this one can match across a placeholder's edge, so a second pass finds more
        assert redactor.body(plain) == plain


@seeded
@given(st.lists(st.binary(max_size=3) | st.sampled_from([b"data: ", b'{"', b'"', b"\\", b"\\u", b"\n", KEY.encode()])))
def test_malformed_bodies_still_lose_the_credential(pieces):
    assert KEY.encode() not in knowing(patterns=["x"]).body(b"".join(pieces))
