"""What has been read from each path that a server was given. It is kept, so that a later `load` need not read it again.

A volume is one such path: a file, or a folder with all that is under it. Play counts are no part of it.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Set
from pathlib import Path
from typing import TYPE_CHECKING

import gemini_cassettes
from gemini_cassettes import Cassette, ScriptFile, listing_of, load_unless_unrelated

from ..scripts.embeddings import ScriptedEmbeddings
from ..scripts.index import ScriptIndex
from .matching import Matcher
from .recording_index import RecordingIndex
from .recordings import Recording, keyed
from .stamps import Stamps

if TYPE_CHECKING:
    from ..scripts.loading import LoadedScript

_LOADS_REMEMBERED = 4  # so that tests can take turns between a few sets of files, and memory still has a bound
_MOST_APART = 50  # joining more volumes at every load takes longer than checking their files


class LoadedFile:
    """A cassette, a script, or a file in a folder that has turned out to be neither."""

    def __init__(self, path: Path, load: Callable[[Path], Cassette | ScriptFile | None]) -> None:
        self.cassette: Cassette | None = None
        self.script: LoadedScript | None = None
        self.stamps = Stamps()
        self.stamps.take([path])
        self._matcher: Matcher | None = None
        self._recordings: list[Recording] = []
        loaded = load(path)
        if isinstance(loaded, Cassette):
            self.cassette = loaded
        elif loaded:
            from ..scripts.loading import from_file  # not at the top, since a plain replay does without it

            self.script = from_file(loaded)
            self.stamps.take(self.script.media_paths)

    def recordings(self, matcher: Matcher) -> list[Recording]:
        if self.cassette and matcher is not self._matcher:
            self._recordings = [keyed(exchange, matcher) for exchange in self.cassette.exchanges]
            self._matcher = matcher
        return self._recordings


class Volume:
    """Some loaded files, by their real paths, with their contents indexed together."""

    def __init__(self, files: dict[str, LoadedFile], matcher: Matcher) -> None:
        self.files = files
        self.matcher = matcher
        self.cassettes: list[Cassette] = []
        self.notices: list[str] = []
        self.scripts = ScriptIndex()
        self.embeddings = ScriptedEmbeddings()
        recordings: list[Recording] = []
        for file in files.values():
            if file.cassette:
                self.cassettes.append(file.cassette)
                self.notices += file.cassette.notices
                recordings += file.recordings(matcher)
            elif file.script:
                self.scripts.add(file.script.replies)
                self.embeddings.add(file.script.embeddings)
        self.recordings = RecordingIndex(recordings, matcher)

    def without(self, real_paths: Set[str]) -> "Volume":
        if self.files.keys().isdisjoint(real_paths):
            return self
        others = {real_path: file for real_path, file in self.files.items() if real_path not in real_paths}
        return Volume(others, self.matcher)


class _Reading:
    """One path, as it was when it was read. Files that have not changed are taken from an `earlier` reading."""

    def __init__(self, path: Path, matcher: Matcher, earlier: "_Reading | None") -> None:
        self.stamps = Stamps()
        self._found: dict[Path, LoadedFile] = {}  # under a folder
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long or forbidden
            files = self._read_folder(path, earlier)
        else:
            file = LoadedFile(path, _load_named)
            self.stamps.include(file.stamps)
            files = {os.path.realpath(path): file}
        self.volume = Volume(files, matcher)

    def _read_folder(self, folder: Path, earlier: "_Reading | None") -> dict[str, LoadedFile]:
        listing = listing_of(folder)
        self.stamps.take(listing.depends_on)
        known = {}
        if earlier:
            known = earlier._found
        files: dict[str, LoadedFile] = {}
        for path, real_path in listing.files:
            file = known.get(path)
            if not (file and file.stamps.are_unchanged()):
                file = LoadedFile(path, load_unless_unrelated)
            self._found[path] = file
            self.stamps.include(file.stamps)
            if file.cassette or file.script:
                files.setdefault(real_path, file)  # a file counts once, however many links lead to it
        return files


class Volumes:
    """Those of one server's latest loads."""

    def __init__(self) -> None:
        self._loads: deque[dict[Path, _Reading]] = deque(maxlen=_LOADS_REMEMBERED)  # the newest first
        self._last_merge: tuple[list[Volume], Volume] | None = None

    def read(self, paths: Iterable[Path], matcher: Matcher) -> list[Volume]:
        """Each path as it is now. Raises CassetteError and MockError."""
        readings = {path: self._current(path, matcher) for path in dict.fromkeys(paths)}
        if readings:  # the pytest plugin loads nothing between two tests, which is no reason to forget
            self._loads.appendleft(readings)
        volumes = [reading.volume for reading in readings.values()]
        if len(volumes) <= _MOST_APART:
            return volumes
        own, *shared = volumes  # the first is a test's own cassette, so it differs from one load to the next
        return [own, self._merged(shared, matcher)]

    def has_read(self, path: Path) -> bool:
        return self._latest(path) is not None

    def _merged(self, volumes: list[Volume], matcher: Matcher) -> Volume:
        if self._last_merge is None or self._last_merge[0] != volumes:
            files: dict[str, LoadedFile] = {}
            for volume in volumes:
                for real_path, file in volume.files.items():
                    files.setdefault(real_path, file)
            self._last_merge = volumes, Volume(files, matcher)
        return self._last_merge[1]

    def _current(self, path: Path, matcher: Matcher) -> _Reading:
        reading = self._latest(path)
        if not (reading and reading.stamps.are_unchanged()):
            return _Reading(path, matcher, reading)
        if reading.volume.matcher is not matcher:
            reading.volume = Volume(reading.volume.files, matcher)
        return reading

    def _latest(self, path: Path) -> _Reading | None:
        for readings in self._loads:
            reading = readings.get(path)
            if reading:
                return reading
        return None


def _load_named(path: Path) -> Cassette | ScriptFile:
    [loaded] = gemini_cassettes.load([path])
    return loaded
