"""The Python API."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gemini_cassettes import CassetteError, Exchange, recover

from .engine.journal import PROBLEMS, Entry
from .engine.library import Library, StrPath
from .engine.misses import NEVER_MATCHED
from .engine.namespaces import Listener, Namespaces
from .environment import DUMMY_KEY, client_variables
from .errors import MockError
from .http.access import is_loopback
from .http.app import App
from .http.runner import Runner
from .options import Options
from .terminal import printable

if TYPE_CHECKING:
    from .recording.upstream import Upstream

Paths = StrPath | Iterable[StrPath]


def _log(entry: Entry) -> None:
    level = logging.WARNING if entry.outcome in PROBLEMS else logging.INFO
    logging.getLogger("gemini_mock").log(level, "%s", entry.report())


@contextmanager
def _one_error_type() -> Iterator[None]:
    try:
        yield
    except CassetteError as error:
        raise MockError(str(error)) from None


class MockServer:
    """Serves cassettes and scripts on a real socket, from a thread. Use it as a context manager.

    `options` are those in docs/standalone.md. To record, name the cassette first. The `listener` is called, on the
    server's thread, for problems and warnings, or for every request if `verbose`. Raises MockError.
    """

    def __init__(
        self,
        *paths: Paths,
        host: str = "127.0.0.1",
        port: int = 0,
        listener: Listener = _log,
        verbose: bool = False,
        **options: Any,
    ) -> None:
        self._address = host, port
        self._listener, self._verbose = listener, verbose
        self._runner: Runner | None = None
        self._upstream: Upstream | None = None
        self._app = App(self._open(paths, options), is_loopback(host))

    def start(self) -> Self:
        try:
            self._runner = self._runner or Runner(self._app, *self._address)
        except MockError:
            self.finish()
            raise
        return self

    def stop(self) -> None:
        try:
            self.finish()
        finally:
            if self._runner:
                if self._upstream:
                    self._runner.wait_for(self._upstream.close())
                self._runner.stop()
            self._runner = self._upstream = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        if self._runner is None:
            raise MockError("the server is not running: use `with MockServer(...) as server:`")
        return self._runner.url

    @property
    def env(self) -> dict[str, str]:
        """The variables that point clients here. They include dummy credentials unless real ones are needed."""
        options = self._app.namespaces.options
        own_credentials = self.recording and not options.key_from
        return client_variables(self.url, None if own_credentials else options.api_key or DUMMY_KEY)

    @property
    def recording(self) -> bool:
        return self._app.namespaces.recorder is not None

    @property
    def notices(self) -> list[str]:
        """What the user should know about the files that were loaded."""
        library = self._app.namespaces.library
        notices = [f"{each.source} {NEVER_MATCHED}" for each in library.recordings.unusable]
        if library.paths and not (library.scripts or library.recordings.all or notices or self.recording):
            notices.append(f"No script and no call to Gemini in {', '.join(map(str, library.paths))}.")
        return [printable(notice) for notice in notices]

    def load(self, *paths: Paths, **options: Any) -> None:
        """Start afresh with other files and options, at the same URL."""
        self.finish()
        self._app.namespaces = self._open(paths, options)

    def reply(self, text: str | list[str] | None = None, **reply: Any) -> None:
        """Add one scripted reply. The arguments are the keys in docs/scripts.md."""
        self.script({"replies": [{"text": text, **reply}]}, "reply()")

    def script(self, script: Mapping[str, Any], source: str = "script()") -> None:
        from .scripts.loading import from_data

        playback = self._app.namespaces.session().playback
        playback.add(from_data(script, source, first=len(playback.scripts) + 1))

    def configure(self, **options: Any) -> None:
        """Change options such as `variant`, `fault` or `repeat`, keeping all state."""
        self._app.namespaces.configure("", options)

    def reset(self) -> None:
        """Forget added replies, changed options, play counts, stored interactions and the journal."""
        self._app.namespaces.reset()

    @property
    def requests(self) -> list[Entry]:
        """The journal, oldest first. Other namespaces have their own."""
        namespaces = self._app.namespaces
        return namespaces.entries(list(namespaces.session().journal.events))

    @property
    def problems(self) -> list[Entry]:
        """The first 100 misses, refusals and failures, in any namespace. `reset` does not clear them."""
        namespaces = self._app.namespaces
        return namespaces.entries(list(namespaces.tally.problems))

    @property
    def outcomes(self) -> dict[str, int]:
        """How many requests had each outcome, in any namespace."""
        return dict(self._app.namespaces.tally.outcomes)

    @property
    def unused_replies(self) -> list[str]:
        return self._app.namespaces.session().playback.unused_scripts()

    @property
    def unused_recordings(self) -> list[str]:
        return self._app.namespaces.session().playback.unused_recordings()

    def finish(self, *, accept: bool = True) -> None:
        """Write and release the cassette being recorded, and save accepted requests unless told not to."""
        namespaces = self._app.namespaces
        with _one_error_type():
            if recorder := namespaces.recorder:
                namespaces.record_with(None)
                if self._runner:
                    self._runner.wait_for(recorder.settle())
                recorder.close()
            if namespaces.options.accept:
                _save_accepted(namespaces, accept)

    def _open(self, given: tuple[Paths, ...], changes: Mapping[str, Any]) -> Namespaces:
        options = _DEFAULTS.changed(changes)
        paths = [Path(path) for each in given for path in ([each] if isinstance(each, str | PathLike) else each)]
        with _one_error_type():
            target, paths = _plan(paths, options)
            namespaces = Namespaces(Library(paths, options), options, self._listener, self._verbose)
            if target:
                from .recording.recorder import Recorder
                from .recording.upstream import Upstream

                if options.key_from and not is_loopback(self._address[0]):
                    raise MockError("`key_from` lends your key to any caller, so it works on loopback only")
                self._upstream = self._upstream or Upstream()
                namespaces.record_with(Recorder(target, options, namespaces.redactor(), self._upstream))
        return namespaces


_DEFAULTS = Options()


def _plan(paths: list[Path], options: Options) -> tuple[Path | None, list[Path]]:
    """The file to record into, if any, and those to replay."""
    for path in paths:
        recover(path)
    if options.record == "none":
        return None, paths
    if not paths or paths[0].is_dir():
        raise MockError("to record, name the cassette file first")
    exists = paths[0].is_file() and paths[0].stat().st_size > 0
    if exists and options.record == "once":
        return None, paths
    return paths[0], paths if exists and options.record == "new_episodes" else paths[1:]


def _save_accepted(namespaces: Namespaces, save: bool) -> None:
    from gemini_cassettes.writing import rewrite_requests

    by_file: dict[Path, list[Exchange]] = {}
    for session in namespaces.sessions():
        for recording, call in session.accepted if save else ():
            old = recording.exchange
            origin = "/".join(old.url.split("/")[:3])
            sent = Exchange(call.method, origin + call.target, call.body, old.status, b"", call.text_headers())
            safe = namespaces.redactor().exchange(sent)
            assert old.path
            changed = replace(safe, index=old.index, notes={**old.notes, "accepted": True})
            by_file.setdefault(old.path, []).append(changed)
        session.accepted.clear()
    for path, exchanges in by_file.items():
        rewrite_requests(path, exchanges)
