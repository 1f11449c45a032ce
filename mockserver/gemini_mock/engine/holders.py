"""Looking for a request in files that are not loaded, to tell whoever missed where its recording is."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from gemini_cassettes import CassetteError, load_unless_unrelated

from ..errors import MockError
from ..protocol.request import Request
from ..protocol.routes import Form
from .matching import Matcher
from .recording_index import RecordingIndex, Recordings
from .volumes import LoadedFile


class Holders:
    """Keeps what it has read, since a run with one renamed test often has many."""

    def __init__(self) -> None:
        self._files: dict[Path, LoadedFile] = {}

    def of(self, request: Request, paths: Iterable[Path], matcher: Matcher) -> list[Path]:
        """The files that have a recording of the request, streamed or not. One that cannot be read has none."""
        key = matcher.key(request)
        holders = []
        for path in paths:
            try:
                file = self._current(path)
            except (CassetteError, MockError):
                continue
            recordings = Recordings([RecordingIndex(file.recordings(matcher), matcher)], matcher)
            if any(recordings.find(form, key, request) for form in get_args(Form)):
                holders.append(path)
        return holders

    def _current(self, path: Path) -> LoadedFile:
        if not (path in self._files and self._files[path].stamps.are_unchanged()):
            self._files[path] = LoadedFile(path, load_unless_unrelated)
        return self._files[path]
