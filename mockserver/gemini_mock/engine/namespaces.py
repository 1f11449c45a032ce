"""The files, options and namespaces of one run. Replacing this object gives a server a clean slate."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ..bounded import Bounded
from ..errors import MockError
from ..options import LIVE_OPTIONS, Options
from .journal import Entry, Event, Tally
from .library import Library
from .session import Session

if TYPE_CHECKING:
    from gemini_cassettes.redaction import Redactor

    from ..recording.recorder import Recorder

Listener = Callable[[Entry], None]
MOST_NAMESPACES = 256


class Namespaces:
    def __init__(self, library: Library, options: Options, listener: Listener, verbose: bool) -> None:
        """The listener hears of every request if `verbose`, and otherwise of problems and warnings."""
        self.library = library
        self.options = options
        self.recorder: Recorder | None = None
        self.tally = Tally()
        self._listener = listener
        self._verbose = verbose
        self._redactor: Redactor | None = None
        self._default = self._new_session()
        self._named: Bounded[str, Session] = Bounded(MOST_NAMESPACES)
        self._warned: Bounded[str, bool] = Bounded(1000)

    def session(self, name: str = "") -> Session:
        if not name:
            return self._default
        session = self._named.get(name) or self._new_session()
        self._named.put(name, session)  # anew each time, so that the one forgotten is the one longest idle
        return session

    def _new_session(self) -> Session:
        return Session(self.library, self.options, self._heard, self.redactor, self.recorder is not None)

    def reset(self, name: str = "") -> None:
        if name:
            self._named.discard(name)
        else:
            self._default = self._new_session()

    def sessions(self) -> list[Session]:
        return [self.session(), *filter(None, map(self._named.get, list(self._named)))]

    def record_with(self, recorder: "Recorder | None") -> None:
        for session in self.sessions():
            session.recording = recorder is not None
        self.recorder = recorder

    def configure(self, name: str, changes: Mapping[str, Any]) -> None:
        session = self.session(name)
        options = session.options.changed(changes)
        if fixed := [each for each in changes if each not in LIVE_OPTIONS]:
            raise MockError(f"option `{fixed[0]}` cannot change while serving; these can: {', '.join(LIVE_OPTIONS)}")
        session.configure(options, restart_faults="fault" in changes or "fault_times" in changes)

    def redactor(self) -> "Redactor":
        if self._redactor is None:
            from gemini_cassettes.redaction import Redactor

            self._redactor = Redactor(self.options.redact)
        return self._redactor

    def entries(self, events: list[Event]) -> list[Entry]:
        return [Entry(event, self.redactor()) for event in events]

    def _heard(self, event: Event) -> None:
        self.tally.add(event)
        if self._verbose or event.explanation or (event.warnings and self._is_news(event)):
            self._listener(Entry(event, self.redactor()))

    def _is_news(self, event: Event) -> bool:
        """A warning that comes with every request is logged once."""
        gist = "".join([warning.explanation for warning in event.warnings])
        is_news = not self._warned.get(gist)
        self._warned.put(gist, True, len(gist))
        return is_news
