"""Drivers print their answers in many ways."""

import json
import textwrap

import pytest

from gemini_mock.check.output import first_missing, undecorated

CHUNKS = ["Die schöne Do", "nau 🌊 fließt\u2028", "weit."]
ANSWER = "".join(CHUNKS)


@pytest.mark.parametrize(
    "output",
    [
        ANSWER,
        f"\x1b[1massistant>\x1b[0m {ANSWER}\r\n",
        "".join(f"chunk: {chunk}\n" for chunk in CHUNKS),
        "".join(f"\x1b[32m{letter}\x1b[0m" for letter in ANSWER),
        textwrap.fill(ANSWER, 4),
        json.dumps({"answer": ANSWER}),
        ascii(ANSWER),
        ANSWER.encode("ascii", "replace").decode(),
    ],
)
def test_decoration_is_ignored(output):
    assert first_missing(CHUNKS, undecorated(output)) is None


@pytest.mark.parametrize(
    ("output", "missing"),
    [
        ("", 0),
        (ANSWER.replace("ö", "\ufffd\ufffd"), 0),
        (ANSWER.replace(" ", ""), 0),
        (CHUNKS[1] + CHUNKS[0] + CHUNKS[2], 1),
        (CHUNKS[0] + CHUNKS[1], 2),
    ],
)
def test_damage_is_found(output, missing):
    assert first_missing(CHUNKS, undecorated(output)) == CHUNKS[missing]
