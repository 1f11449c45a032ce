"""The tutorial and the README's first example work as written. tests/installs adds the installation steps."""

import sys
from pathlib import Path

from tutorial import CASSETTE, KEY, Reader, blocks, workflow_commands


def test_each_step_gives_what_the_page_shows(tmp_path, upstream):
    upstream.load(bundled=True, api_key=KEY)
    reader = Reader(tmp_path, Path(sys.executable).parent, upstream)

    reader.follow_the_steps()
    _install, run_tests = workflow_commands()
    assert "3 passed" in reader.run(run_tests)

    # Only the recording with a key reached the stand-in for Gemini: a function call, and then the answer.
    assert [request.status for request in upstream.requests] == [200, 200]
    assert KEY not in (tmp_path / CASSETTE).read_text(encoding="utf-8")


def test_the_readmes_mistake_is_caught_and_its_fix_passes(tmp_path, upstream):
    reader = Reader(tmp_path, Path(sys.executable).parent, upstream)
    install, test, failing_run, *_ = blocks("README.md")

    reader.follow([install, test, failing_run])
    reader.follow([test._replace(text=test.text.replace("minimal", "low"))])
    assert "1 passed" in reader.run("pytest -q")
