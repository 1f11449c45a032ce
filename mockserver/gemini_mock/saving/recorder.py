"""Saving what the upstream answers, and keeping track of what could not be saved."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from gemini_cassettes import CassetteError, notes
from gemini_cassettes.redaction import Redactor
from gemini_cassettes.writing import CassetteWriter

from ..engine.advice import disagreement
from ..engine.answer import Answer, Forward, Recorded, failed
from ..engine.context import Context
from ..engine.recordings import Recording
from ..options import Options
from ..protocol.routes import Form
from ..protocol.wire import HttpRequest
from ..terminal import printable
from ..upstream.client import Upstream
from ..upstream.lending import LentKey
from ..upstream.round_trip import RoundTrip
from . import trouble

if TYPE_CHECKING:
    from ..upstream.websocket import UpstreamSocket

_NONE: list[Recording] = []
_IDLE_SECONDS = 0.5
_FINISHING_SECONDS = 5
_LAST_WORDS_SECONDS = 0.2


class Recorder:
    def __init__(
        self, writer: CassetteWriter, options: Options, redactor: Redactor, upstream: Upstream, lent: LentKey
    ) -> None:
        self.writer = writer
        self.count = 0  # of the exchanges that were recorded
        self.notes: dict[str, Any] = {}  # saved with each of them
        self.open_sessions: set[Callable[[], None]] = set()  # for each Live session, what saves and closes it
        self._options = options
        self._redactor = redactor
        self._upstream = upstream
        self._lent = lent
        self._in_flight: set[asyncio.Future[None]] = set()
        self._idle: asyncio.TimerHandle | None = None
        # Requests whose last attempt was not saved: why not, and how many attempts there have been in a row.
        self._unsaved: dict[tuple[Form, bytes], str] = {}
        self._failed_attempts: Counter[tuple[Form, bytes]] = Counter()

    @property
    def unsaved(self) -> list[str]:
        """The calls that a replay would miss, each with the reason."""
        return list(self._unsaved.values())

    @contextmanager
    def round_trip(self, http: HttpRequest) -> Iterator[RoundTrip]:
        """The cassette is flushed once none has been open for a while."""
        trip = RoundTrip(self._upstream, self._options.upstream, http, self._lent)
        self._redactor.learn(http.target, http.text_headers())
        self._redactor.learn(trip.url, trip.sent.text_headers())
        loop = asyncio.get_running_loop()
        done = loop.create_future()
        self._in_flight.add(done)
        if self._idle:
            self._idle.cancel()
        try:
            yield trip
        finally:
            done.set_result(None)
            self._in_flight.discard(done)
            self._flush_when_idle()

    def socket_for(self, setup: Context) -> "UpstreamSocket":
        from ..upstream.websocket import UpstreamSocket  # not at the top, since most recordings have no Live session

        upstream = UpstreamSocket(self._options.upstream, setup.http, setup.request, self._lent)
        self._redactor.learn(setup.http.target, setup.http.text_headers())
        self._redactor.learn(upstream.url, upstream.sent.text_headers())
        return upstream

    def conclude(self, context: Context, forwarded: Answer, trip: RoundTrip) -> Answer:
        """Save the exchange if it deserves it, and say what came of the request."""
        assert isinstance(forwarded.content, Forward)
        if not trip.status:
            host = urlsplit(trip.url).netloc.rpartition("@")[2]
            self.note_unsaved(context, "the upstream could not be reached")
            return failed(self._redactor.text(f"cannot reach the upstream {host}: {trip.error}"), 502)

        exchange = trip.exchange()
        exchange.path, exchange.index = self.writer.path, self.count
        recording = Recording(exchange, context.request, context.key)
        content = Recorded(recording)
        if trouble.is_a_mocks_miss(recording):
            return Answer(content, "missed", explanation="The upstream is a gemini-mock, and has no answer to this.")
        if not trip.error and trouble.is_not_from_gemini(recording):
            reason = "the reply is not Gemini's. A proxy or a sign-in page may be in the way"
            self.note_unsaved(context, reason)
            return Answer(content, "failed", explanation=f"Not saved, because {reason}.")

        reason = trouble.passing_trouble(recording)
        if trip.error:
            reason = f"the upstream broke off ({self._redactor.text(trip.error)})"
        answer = self._saved_unless(reason, context, recording)
        if answer.outcome != "recorded":
            return answer
        warnings = dict(forwarded.warnings or {})
        if not reason:
            warnings |= disagreement(forwarded.content.objection, recording)
        return replace(answer, warnings=warnings)

    def conclude_session(self, context: Context, recording: Recording, reason: str) -> Answer:
        """The same for a Live session. `reason` is its passing trouble, if it had any."""
        answer = self._saved_unless(reason, context, recording)
        self._flush_when_idle()
        return answer

    async def end_sessions(self) -> None:
        """Save each Live session that is still open, as far as it has come."""
        if self.open_sessions:
            await asyncio.sleep(_LAST_WORDS_SECONDS)  # for messages that are on their way
        for end in list(self.open_sessions):
            end()

    async def settle(self) -> None:
        """Let calls in flight end. A caller may have left at the last event, just before its stream closed."""
        if self._in_flight:
            await asyncio.wait(self._in_flight, timeout=_FINISHING_SECONDS)
        if self._idle:
            self._idle.cancel()

    def _saved_unless(self, reason: str, context: Context, recording: Recording) -> Answer:
        content = Recorded(recording)
        if reason and not self._options.record_errors:
            self.note_unsaved(context, reason)
            explanation = f"Not saved, because {reason}. `record_errors` would save it."
            return Answer(content, "forwarded", explanation=explanation)
        try:
            self._save(context, recording)
        except CassetteError as error:
            self.note_unsaved(context, "the cassette could not be written")
            return Answer(content, "failed", explanation=f"The reply was not saved: {error}")
        return Answer(content, "recorded", str(self.writer.path))

    def _save(self, context: Context, recording: Recording) -> None:
        request = recording.form, context.key
        safe = self._redactor.exchange(recording.exchange)
        library = context.library
        earlier = library.preferred(library.recordings.find(recording.form, context.key, context.request) or _NONE)
        counts = {
            notes.AFTER_OTHER_FILES: sum(not library.is_in_own_cassette(each) for each in earlier),
            notes.FAILED_ATTEMPTS: self._failed_attempts[request],
            notes.AFTER_SCRIPTS: context.state.playback.times_scripted(context.key),
        }
        safe.notes = {**self.notes, **safe.notes, **{name: count for name, count in counts.items() if count}}
        self.writer.append(safe)
        self.count += 1
        self._unsaved.pop(request, None)
        self._failed_attempts.pop(request, None)

    def note_unsaved(self, context: Context, reason: str) -> None:
        request = context.request.form, context.key
        call = f"{context.http.method} {self._redactor.text(context.http.target)}"
        self._unsaved[request] = printable(f"{call} was not recorded, because {reason}.")
        self._failed_attempts[request] += 1

    def _flush_when_idle(self) -> None:
        if self._idle:
            self._idle.cancel()
        if not self._in_flight:
            loop = asyncio.get_running_loop()
            self._idle = loop.call_later(_IDLE_SECONDS, loop.run_in_executor, None, self._flush)

    def _flush(self) -> None:
        try:
            self.writer.flush()
        except CassetteError as error:  # closing the writer tries again, and raises
            logging.getLogger("gemini_mock").error("%s", error)
