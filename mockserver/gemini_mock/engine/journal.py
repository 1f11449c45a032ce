"""What was asked, and what came of it."""

import time
from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from gemini_cassettes import MB, Bounded

from ..protocol.wire import HttpRequest, Response
from .answer import PROBLEMS, Answer

MOST_ENTRIES = 10_000
_MOST_BYTES = 64 * MB
_BYTES_PER_EVENT = 2000  # besides its bodies
_MOST_PROBLEMS = 100


class Event(Struct, frozen=True, gc=False):
    """An entry as it is kept: cheap to make, and not yet redacted."""

    http: HttpRequest
    answer: Answer
    status: int
    time: float  # on the clock of `time.monotonic`
    number: int = 0  # counts from 1 in each journal
    response: Response | None = None


class Journal:
    """The latest events of one namespace, and its first problems, which it never forgets."""

    def __init__(self) -> None:
        self._events: Bounded[int, Event] = Bounded(MOST_ENTRIES, _MOST_BYTES)
        self._count = 0
        self.problems: list[Event] = []

    @property
    def next_number(self) -> int:
        """Of the call that is being answered. The first is 1."""
        return self._count + 1

    def add(self, http: HttpRequest, answer: Answer, response: Response) -> Event:
        if answer.effect:
            answer = replace(answer, effect=None)  # it may hold a file, long after that is deleted
        self._count += 1
        event = Event(http, answer, response.status, time.monotonic(), self._count, response)
        size = len(http.body)
        if answer.outcome != "replayed":  # the library holds a replayed body whether or not we do
            size += sum(map(len, response.pieces))
        self._events.put(self._count, event, size)
        if answer.outcome in PROBLEMS:
            _keep_problem(event, self.problems)
        return event

    def events(self) -> list[Event]:
        return self._events.values()

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        return _MOST_BYTES - self._events.room + _BYTES_PER_EVENT * len(self._events)


class Tally:
    """Counts, and the first problems, over all namespaces. Unlike a journal, it forgets neither."""

    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.problems: list[Event] = []

    def add(self, event: Event) -> None:
        outcome = event.answer.outcome
        self.outcomes[outcome] += 1
        if outcome in PROBLEMS:
            _keep_problem(event, self.problems)


def _keep_problem(event: Event, problems: list[Event]) -> None:
    if len(problems) >= _MOST_PROBLEMS:
        return
    if len(event.http.body) >= MB:
        answer = replace(event.answer, mismatch=None)  # there is no body left to compare
        event = replace(event, http=replace(event.http, body=b""), answer=answer)
    problems.append(event)
