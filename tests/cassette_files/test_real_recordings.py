"""Real traffic from other projects, compared with an independent extraction of it."""

import json
import os
from collections import defaultdict
from pathlib import Path

import pytest

from gemini_cassettes import load
from gemini_cassettes.documents import is_json, parse, read_bytes, text_of
from gemini_cassettes.yaml_reader import read_yaml
from support import real_exchanges

RECORDINGS = Path(os.environ.get("GEMINI_MOCK_RECORDINGS", ""))
FOLDERS = ["vcrpy", "vcrpy-parsed", "go-vcr", "ruby-vcr", "har", "test-server"]

pytestmark = pytest.mark.skipif(not RECORDINGS.name, reason="GEMINI_MOCK_RECORDINGS is not set")


def as_json(body):
    if body.startswith(b"data:"):
        return [json.loads(line[5:]) for line in body.splitlines() if line]
    return json.loads(body) if body else None


def same(actual, expected):
    def meaning(body):
        return body if expected["wire_bytes"] else as_json(body)

    return (
        actual.method == expected["method"]
        and "/" + actual.url.split("/", 3)[3] == expected["target"]
        and actual.status == expected["status"]
        and as_json(actual.request_body or b"") == as_json(expected["request"].encode())
        and meaning(actual.body) == meaning(expected["response"].encode())
        and expected["content_type"] in ("", actual.headers["content-type"])
    )


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_exchange_loads_in_order_from_its_original_file(folder):
    expected = defaultdict(list)
    for row in real_exchanges():
        if row["file"].startswith(folder + "/"):
            expected[RECORDINGS / row["file"]].append(row)
    cassettes = {cassette.path: cassette for cassette in load([RECORDINGS / folder])}

    assert expected
    assert not any(cassette.notices for cassette in cassettes.values())
    for path, rows in expected.items():
        assert cassettes[path].format == folder.removesuffix("-parsed")
        remaining = iter(cassettes[path].exchanges)  # the extraction leaves out caches, uploads and the like
        for row in rows:
            found = next((exchange for exchange in remaining if same(exchange, row)), None)
            assert found, (path, row["target"])
            assert (found.request_body is None) == (row["method"] == "POST" and not row["request"])
            if row["wire_bytes"] and folder != "vcrpy-parsed":
                assert (found.request_body or b"") == row["request"].encode()


@pytest.mark.parametrize("folder", FOLDERS[:4])
def test_the_yaml_shortcut_agrees_with_the_full_reader(folder):
    for path in (RECORDINGS / folder).rglob("*.y*ml"):
        text = text_of(read_bytes(path), path)
        assert not is_json(text)
        assert parse(text, path) == read_yaml(text, path), path
