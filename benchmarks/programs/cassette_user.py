"""Uses a cassette through one tool and httpx.

`TOOL record URL FILE COUNT` records that many questions. `TOOL replay URL FILE COUNT SMALL_FILE` prints the
milliseconds that it takes to load FILE and answer the last of them.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from .. import traffic
from ..measuring import Stopwatch, require


@contextmanager
def gemini_mock(file: str, url: str, recording: bool) -> Iterator[str]:
    from gemini_mock import MockServer

    with MockServer(file) as server:
        yield server.url


@contextmanager
def vcrpy(file: str, url: str, recording: bool) -> Iterator[str]:
    import vcr

    # Recording by body would scan the whole cassette for each call, and write the same file.
    options = {"record_mode": "all"} if recording else {"record_mode": "none", "match_on": ["method", "uri", "body"]}
    with vcr.use_cassette(file, **options):
        yield url


@contextmanager
def cassetter(file: str, url: str, recording: bool) -> Iterator[str]:
    from cassetter import use_cassette

    with use_cassette(file, record_mode="all" if recording else "none", match_on=["method", "uri", "json_body"]):
        yield url


def main(tool: str, action: str, url: str, file: str, count: str, small_file: str = "") -> None:
    use = {"gemini-mock": gemini_mock, "vcrpy": vcrpy, "cassetter": cassetter}[tool]
    client = httpx.Client(headers=traffic.HEADERS)

    def ask(base: str, number: int) -> None:
        response = client.post(base + traffic.UNARY, content=traffic.request(number)).raise_for_status()
        require(traffic.text_of(response.content) == traffic.answer(number), f"not answer {number}")

    if action == "record":
        with use(file, url, recording=True) as base:
            for number in range(int(count)):
                ask(base, number)
        return
    with use(small_file, url, recording=False) as base:  # so that no tool's imports are timed
        ask(base, 0)
    with Stopwatch() as watch, use(file, url, recording=False) as base:
        ask(base, int(count) - 1)
    print(watch.ms)


main(*sys.argv[1:])
