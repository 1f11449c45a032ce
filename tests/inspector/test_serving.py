"""The inspector's routes: who may read them, and the feed."""

from itertools import count
from types import SimpleNamespace

import pytest

from inspecting import Served, feed
from support import generate, model, send, user


def test_the_page_names_every_script_that_may_run_and_loads_nothing(server):
    answer = send(server, "/__mock/")
    policy = answer.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    assert ("unsafe" in policy, "frame-ancestors 'none'" in policy) == (False, True)
    assert policy.count("'sha256-") == answer.body.count(b"<script>") + answer.body.count(b"<style>")
    assert b" src=" not in answer.body
    assert send(server, "/ns/a/__mock").headers["location"] == "__mock/"
    assert server.requests == []


@pytest.mark.parametrize("path", ["/__mock/", "/__mock/inspector/feed", "/__mock/inspector/1/1"])
@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.test"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"host": "rebound.test"},
        {"host": "rebound.test", "origin": "http://rebound.test"},
    ],
)
def test_other_origins_and_hosts_are_refused(server, path, headers):
    assert send(server, path, headers=headers).status == 403


def test_our_own_origin_may_read_and_do_no_more(server):
    own = {"origin": server.url}
    assert send(server, "/__mock/", headers=own).status == 200
    assert send(server, "/__mock/reset", {}, headers=own).status == 403
    assert send(server, "/v1beta/files", headers=own).status == 403


def test_an_origin_that_may_call_the_api_cannot_read_the_inspector(server):
    server.load(cors=["http://app.test"])
    assert "access-control-allow-origin" not in send(server, "/__mock/", headers={"origin": "http://app.test"}).headers


def test_the_feed_tells_of_each_call_once_and_follows_a_reset_and_a_load(server):
    def told(news):
        return [(group["title"], [row["number"] for row in group["rows"]]) for group in news["groups"]]

    generate(server)
    with feed(server) as messages:
        assert told(next(messages)) == [("", [1])]
        generate(server)
        assert told(next(messages)) == [("", [2])]
        generate(f"{server.url}/ns/a")
        assert told(next(messages)) == [("a", [1])]
        send(server, "/ns/a/__mock/reset", {})
        assert told(next(messages)) == [("a (before a reset)", [])]
        server.load()
        news = next(messages)
        assert (told(news), len(news["gone"])) == ([("", [])], 2)


def test_what_is_not_there_is_not_found(server):
    generate(server)
    group = Served(server).id
    for path in ("0/1", f"{group}/2", f"{group}/2/signatures", f"{group}/1/blobs/none", "nothing"):
        assert send(server, f"/__mock/inspector/{path}").status == 404


def test_the_latest_calls_of_a_long_journal_come_first_and_are_read_again_in_their_turn(server, monkeypatch):
    monkeypatch.setattr("gemini_mock.inspector.watching._LONGEST_WAIT", 5)
    monkeypatch.setattr("gemini_mock.inspector.watching._LATEST_CALLS", 2)
    monkeypatch.setattr("gemini_mock.inspector.routes._SECONDS_BETWEEN_NEWS", 0)
    # A clock by which only a few calls can be read at a time.
    monkeypatch.setattr("gemini_mock.inspector.watching.time", SimpleNamespace(monotonic=count(step=0.006).__next__))
    server.reply("Yes.", times="always")
    generate(server, "First")
    for _ in range(8):
        generate(server, "Another")
    generate(server, [user("First"), model("Yes."), user("And?")])
    served = Served(server)
    assert [row["number"] for row in served.rows] == [9, 10, *range(1, 11)]
    assert served.read(10)["continues"] == 1
