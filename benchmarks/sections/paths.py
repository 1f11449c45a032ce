"""Files that all tests share."""

from functools import partial
from pathlib import Path

from .. import servers, traffic
from ..measuring import Bench
from ..report import against, at_most, comparison
from ..suites import NEW_CLIENT, OURS, Suites

TESTS = 100
FILES = 1000


def run(bench: Bench) -> str:
    folders = _folder_of(bench, FILES), _folder_of(bench, 1)
    with servers.bare(bench.folder) as upstream:
        suites = Suites(bench.folder, upstream.url, TESTS)
    runs = (partial(suites.run, OURS, NEW_CLIENT, "-o", f"gemini_paths={folder}") for folder in folders)
    many, one = bench.medians(*runs, rounds=7)
    work = f"{TESTS} tests with {FILES:,} files in `gemini_paths`"
    return comparison(
        [against(work, "ms a test", many, "the same with one file", one, at_most(1.2))],
        "One file has every test's exchange, and each of the others has one exchange that no test asks for."
        " The application builds its own client. Times are of the whole pytest process.",
    )


def _folder_of(bench: Bench, files: int) -> Path:
    folder = bench.folder / f"{files}-files"
    folder.mkdir()
    traffic.write_cassette(folder / "wanted.yaml", TESTS)
    for number in range(TESTS, TESTS + files - 1):
        traffic.write_cassette(folder / f"other-{number}.yaml", 1, first=number)
    return folder
