"""Reading the journal, as people do once a test has failed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from ... import traffic
from ...inputs import Inputs
from ...measuring import Bench, Stopwatch, require
from ...processes import output_of, program
from .trials import MB, Figures, Trial, Work, in_server, scripted_server


@contextmanager
def _over_http(bench: Bench, count: int) -> Iterator[Trial]:
    inputs = Inputs(count)

    def read() -> tuple[bytes, float]:
        with Stopwatch() as watch:
            reply, _ = server.request("GET", "/__mock/requests")
        require(len(json.loads(reply)) == count, f"the journal does not have {count} entries")
        return reply, watch.ms

    with scripted_server(bench) as server:
        trial = in_server(server, read)  # which sends the first request
        for _ in range(count - 1):
            server.ask(0, body=traffic.prompt(inputs.prose(300)))
        yield trial


@contextmanager
def _transcript(bench: Bench, mb: int) -> Iterator[Trial]:
    """The size is that of all the requests. Each repeats the history, so it grows by the square of their number."""
    yield lambda: Figures(*json.loads(output_of(*program("agent_run"), mb * MB)))


WORKS = (
    Work("`GET /__mock/requests`", (1000, 10_000), "entries", _over_http, rounds=1),
    Work("The transcript of an agent's run", (5, 50), "MB of requests", _transcript, rounds=0),
)
