"""httprr's traces. The samples are written here, in the shape that Go's net/http gives a request and a response."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cassette_files.samples import ANSWER, ASKED, HOST, URL
from gemini_cassettes import CassetteError, limits, load
from gemini_mock import MockError, MockServer
from support import send

STREAM_URL = URL.replace("generateContent", "streamGenerateContent?alt=sse")
STREAM = f"data: {ANSWER}\r\n\r\n".encode() * 2
CHUNKED = "Transfer-Encoding: chunked"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def message(first_line, body, *headers):
    return "\r\n".join([first_line, *headers, "", ""]).encode() + body


def request(url=URL):
    body = ASKED.encode()
    return message(f"POST {url} HTTP/1.1", body, HOST.replace("https://", "Host: "), f"Content-Length: {len(body)}")


def response(body, *headers):
    return message("HTTP/2.0 200 OK", body, "Vary: Origin", "Vary: Referer", *headers)


def record(sent, received):
    return b"%d %d\n%b%b" % (len(sent), len(received), sent, received)


def trace(*records):
    return b"httprr trace v1\n" + b"".join(records)


def chunked(*pieces):
    return b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n\r\n"


UNARY = record(request(), response(ANSWER.encode(), "Content-Type: application/json"))
STREAMED = record(request(STREAM_URL), response(STREAM, "Connection: close", "Content-Type: text/event-stream"))
OTHER_SERVICE = record(request("https://example.com/v1/chat"), response(b"\xff\n12 34\n"))
WHOLE = trace(UNARY, OTHER_SERVICE, STREAMED)


def saved(folder, content, name="TestAsk.httprr"):
    (folder / name).write_bytes(content)
    return folder / name


def exchanges(path):
    [cassette] = load([path])
    return cassette.exchanges


@pytest.mark.parametrize("name", ["TestAsk.httprr", "TestAsk.httprr.gz", "trace.txt", "trace.gz", "trace.yaml"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_trace_in_a_folder_replays_whatever_its_name(tmp_path, name, pack):
    saved(tmp_path, pack(WHOLE), name)
    saved(tmp_path, gzip.compress(b"A log, and no trace."), "log.gz")
    saved(tmp_path, b"\x1f\x8b damaged", "damaged.gz")
    with MockServer(tmp_path) as server:
        assert send(server, URL.removeprefix(HOST), json.loads(ASKED)).body == ANSWER.encode()
        assert send(server, STREAM_URL.removeprefix(HOST), json.loads(ASKED)).body == STREAM
        assert [entry.outcome for entry in server.requests] == ["replayed", "replayed"]


def test_what_an_exchange_holds(tmp_path):
    first, second = exchanges(saved(tmp_path, WHOLE))
    assert (first.method, first.url, first.request_body, first.status) == ("POST", URL, ASKED.encode(), 200)
    assert first.headers == {"vary": "Origin, Referer", "content-type": "application/json"}
    assert (first.index, second.index) == (0, 2)


def test_a_path_gets_its_host_from_the_header(tmp_path):
    content = trace(record(request(URL.removeprefix(HOST)), response(b"{}")))
    assert exchanges(saved(tmp_path, content))[0].url == URL


def test_chunked_and_gzipped_bodies(tmp_path):
    zipped = gzip.compress(STREAM)
    sent = message(f"POST {STREAM_URL} HTTP/1.1", chunked(ASKED.encode()), CHUNKED)
    received = response(chunked(zipped[:9], zipped[9:]), CHUNKED, "Content-Encoding: gzip")
    [exchange] = exchanges(saved(tmp_path, trace(record(sent, received))))
    assert (exchange.request_body, exchange.body) == (ASKED.encode(), STREAM)
    assert exchange.headers.keys() == {"vary", "content-type"}


@seeded
@given(st.lists(st.sampled_from([b"\r\n", b"0\r\n\r\n", b"1 2\n", b"HTTP/", b"\0", b"a" * 17]), min_size=1))
def test_any_body_comes_back_exact(tmp_path_factory, pieces):
    body = b"".join(pieces)
    content = trace(record(request(), response(body)), record(request(), response(chunked(*pieces), CHUNKED)))
    assert [each.body for each in exchanges(saved(tmp_path_factory.getbasetemp(), content))] == [body, body]


@pytest.mark.parametrize("content", [WHOLE + b"\n", b"\xef\xbb\xbf" + WHOLE])
def test_what_an_editor_adds_outside_the_records_is_harmless(tmp_path, content):
    assert [each.body for each in exchanges(saved(tmp_path, content))] == [ANSWER.encode(), STREAM]


def test_a_trace_with_no_records_is_an_empty_cassette(tmp_path):
    assert exchanges(saved(tmp_path, trace())) == []


def test_a_reply_that_was_scrubbed_away_is_passed_over(tmp_path):
    [cassette] = load([saved(tmp_path, trace(record(request(), response(b"", "Content-Length: 50"))))])
    assert not cassette.exchanges
    assert "was not saved" in cassette.notices[0]


WITH_LF = WHOLE.replace(b"\r\n", b"\n")
MISTAKES = {
    "LF": (WITH_LF, r"line ends have been changed.*\.gitattributes"),
    "CRLF": (WITH_LF.replace(b"\n", b"\r\n"), "line ends have been changed"),
    "version": (WHOLE.replace(b"trace v1", b"trace v2"), "first line is 'httprr trace v2'"),
    "cut": (trace(UNARY, STREAMED[:-5]), ":12: exchange 2: cut short: its counts ask for 5 more bytes"),
    "huge count": (trace(b"999999999999 1\n"), "cut short"),
    "negative count": (trace(b"-1 5\n" + request()), ":2: exchange 1: .*two byte counts"),
    "longer request": (WHOLE.replace(b"dich", b"dich!"), ":2: exchange 1: its first count is wrong"),
    "longer reply": (WHOLE.replace(b"Servus", b"Servus!"), "exchange 2: .*counts before it are wrong"),
    "no request line": (trace(record(b"Hi\r\n\r\n", response(b""))), "a method and a URL"),
    "no status": (trace(record(request(), b"HTTP/2.0 OK\r\n\r\n")), "no valid status"),
    "no body": (trace(record(request(), b"HTTP/2.0 200 OK\r\n")), "the response ends inside its headers"),
    "header": (trace(record(request(), response(b"", "Oops"))), "has no colon"),
    "chunk": (trace(record(request(), response(b"ff\r\nab\r\n0\r\n\r\n", CHUNKED))), "chunked body is cut short"),
    "cut gzip": (gzip.compress(WHOLE)[:-20], "cannot be unzipped"),
    "no trace": (b"version https://git-lfs.github.com/spec/v1\n", "not a cassette .*httprr"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named_even_in_a_folder(tmp_path, name):
    content, problem = MISTAKES[name]
    saved(tmp_path, content)
    with pytest.raises(CassetteError, match=f"TestAsk.httprr.*{problem}"):
        load([tmp_path])


def test_a_trace_that_is_cut_inside_a_record_never_loads(tmp_path):
    content = trace(STREAMED)
    for length in range(len(trace()) + 1, len(content)):
        with pytest.raises(CassetteError):
            load([saved(tmp_path, content[:length])])


def test_the_limit_on_size_holds_once_unzipped(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MB)
    path = saved(tmp_path, gzip.compress(WHOLE + b" " * limits.MB))
    with pytest.raises(CassetteError, match="once unzipped, larger than the limit of 1 MB"):
        load([path])


@pytest.mark.parametrize("mode", ["new_episodes", "rewrite"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_trace_is_never_recorded_into(tmp_path, mode, pack):
    content = pack(WHOLE)
    path = saved(tmp_path, content)
    with pytest.raises(MockError, match="httprr's, which is never overwritten"):
        MockServer(path, record=mode, upstream="http://127.0.0.1:9")
    assert path.read_bytes() == content
