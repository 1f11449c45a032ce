"""The tutorial works as written. tests/installs has the same with its installation steps."""

import sys
from pathlib import Path

from tutorial import CASSETTE, KEY, Reader, workflow_commands


def test_each_step_gives_what_the_page_shows(tmp_path, upstream):
    upstream.load(bundled=True, api_key=KEY)
    reader = Reader(tmp_path, Path(sys.executable).parent, upstream)

    reader.follow_the_steps()
    _install, run_tests = workflow_commands()
    assert "3 passed" in reader.run(run_tests)

    # Only the recording with a key reached the stand-in for Gemini: a function call, and then the answer.
    assert [request.status for request in upstream.requests] == [200, 200]
    assert KEY not in (tmp_path / CASSETTE).read_text(encoding="utf-8")
