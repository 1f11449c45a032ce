"""`serve --watch`, and the `reload` behind it."""

import time

import pytest
from click.testing import CliRunner

from gemini_mock import MockError
from gemini_mock.cli import main
from support import generate, interact, send, serving


def script(path, *texts, when=""):
    path.write_text("replies:\n" + "".join(f"  - {{text: {text}, when: {{text: '{when}'}}}}\n" for text in texts))
    time.sleep(0.06)  # a file that is read as soon as it is written counts as changed again


def said(server, prompt="Hi"):
    return generate(server, prompt).parts[0]["text"]


def test_watch_reloads_and_a_broken_edit_keeps_the_old_content(tmp_path):
    path = tmp_path / "s.yaml"
    script(path, "Old")
    with serving(path, "--watch") as process:
        assert f"{process.url}/__mock/" in process.stderr.readline()
        path.write_text("replies:\n  - txet: Broken\n")
        message = process.stderr.readline()
        assert "not reloaded" in message
        assert "s.yaml:2: reply 1: unknown key `txet`" in message
        assert said(process) == "Old"
        script(path, "New")
        assert process.stderr.readline() == "gemini-mock: reloaded.\n"
        assert said(process) == "New"


def test_only_the_changed_file_starts_afresh(server, tmp_path):
    script(tmp_path / "a.yaml", "A1", "A2", when="a")
    script(tmp_path / "b.yaml", "B1", "B2", when="b")
    server.load(tmp_path, repeat=False)
    server.reply("Added", when={"text": "x"}, times=2)
    server.embed()
    stored = interact(server, "x").json["id"]
    assert [said(server, "a"), said(server, "b"), said(f"{server.url}/ns/n", "b")] == ["A1", "B1", "B1"]
    (tmp_path / "notes.txt").write_text("Neither a cassette nor a script.")
    assert not server.reload()

    script(tmp_path / "b.yaml", "New1", "New2", when="b")
    script(tmp_path / "c.yaml", "C1", when="c")
    assert server.reload()
    assert not server.reload()
    assert [said(server, prompt) for prompt in "abcx"] == ["A2", "New1", "C1", "Added"]
    assert said(f"{server.url}/ns/n", "b") == "New1"
    assert send(server, f"/v1beta/interactions/{stored}").status == 200
    assert send(
        server, "/v1beta/models/gemini-embedding-001:embedContent", {"content": {"parts": [{"text": "a"}]}}
    ).json["embedding"]
    assert len(server.requests) == 9


def test_a_file_that_is_gone_keeps_answering(server, tmp_path):
    script(tmp_path / "s.yaml", "Old")
    server.load(tmp_path / "s.yaml")
    (tmp_path / "s.yaml").unlink()
    with pytest.raises(MockError, match="cannot be read"):
        server.reload()
    assert said(server) == "Old"


@pytest.mark.parametrize("arguments", [[], ["c.yaml", "--record", "once"], ["c.yaml", "--accept"]])
def test_watch_needs_files_that_the_server_does_not_change(arguments):
    outcome = CliRunner().invoke(main, ["serve", "--watch", *arguments])
    assert (outcome.exit_code, "Error: --watch" in outcome.output) == (2, True)
