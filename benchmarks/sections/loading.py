"""Loading a cassette."""

import sys
from functools import partial
from pathlib import Path

from .. import peers, servers
from ..measuring import Bench
from ..processes import output_of, program
from ..report import against, at_most, comparison

COUNT = 1000


def run(bench: Bench) -> str:
    with servers.bare(bench.folder) as upstream:
        for tool in ("vcrpy", "cassetter"):
            for count in (1, COUNT):
                _use(tool, "record", upstream.url, _file(bench, tool, count), count)

    def replay(tool: str, writer: str) -> float:
        """The upstream has gone by now, so only the cassette can answer."""
        return float(_use(tool, "replay", upstream.url, _file(bench, writer, COUNT), COUNT, _file(bench, writer, 1)))

    readers = [("gemini-mock", "vcrpy"), ("vcrpy", "vcrpy"), ("cassetter", "vcrpy"), ("cassetter", "cassetter")]
    ours, vcrpy, *cassetter = bench.medians(*(partial(replay, *each) for each in readers), rounds=5)
    work = f"Load {COUNT:,} exchanges and answer the last"
    return comparison(
        [
            against(work, "ms", ours, "cassetter, the same file", cassetter[0], at_most(1)),
            against(work, "ms", ours, "cassetter, its own format", cassetter[1], at_most(1)),
            against(work, "ms", ours, "vcrpy", vcrpy, at_most(1 / 8)),
        ],
        f"vcrpy recorded the file: {_file(bench, 'vcrpy', COUNT).stat().st_size / 2**20:.1f} MB of YAML."
        " Each tool matches on the body, in a new process, with its imports done."
        " Our time includes starting and stopping a server.",
    )


def _file(bench: Bench, writer: str, count: int) -> Path:
    return bench.folder / f"{writer}-{count}.yaml"


def _use(tool: str, *arguments: object) -> str:
    python = sys.executable if tool == "gemini-mock" else peers.python()
    return output_of(*program("cassette_user", python), tool, *arguments)
