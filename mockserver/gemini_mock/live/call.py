"""One Live session, from its first message. It picks the way of answering: a recording, scripts or the upstream.

A setup seldom shows which is right. So until the first answer the client's messages are kept, and if one way cannot
go on, the next starts again from them.
"""

import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from gemini_cassettes import MB, PLACEHOLDER, notes

from ..engine.answer import Answer, Recorded, past_limit
from ..engine.recordings import Recording
from ..engine.session import Session
from ..protocol.credentials import with_key
from ..protocol.routes import MESSAGE
from ..protocol.wire import HttpRequest, Response
from ..services.live.tokens import PREFIX, token_in
from ..sources import accept, api_key
from ..sources.lookup import recordings_of
from .line import Line, Unanswered
from .outbox import Outbox
from .replayed import ReplayedSession
from .scripted import ScriptedSession
from .sockets import MOST_MESSAGE_BYTES

_MOST_EARLY_BYTES = 16 * MB


class Answerer(Protocol):
    @property
    def deadline(self) -> float | None:
        """When `tick` has something to do, if no message comes before."""

    def receive(self, data: bytes) -> None: ...

    def tick(self) -> None: ...

    def end(self) -> None: ...


class Call:
    def __init__(self, session: Session, handshake: HttpRequest) -> None:
        self.outbox = Outbox()
        self.line: Line | None = None  # until the first message
        self.early: list[bytes] = []  # the messages after the setup, while another way may yet need them
        self.needs_upstream = False  # the caller is then to relay the session, starting from those
        self._session = session
        self._handshake = handshake
        self._early_bytes = 0
        self._answerer: Answerer | None = None
        self._ways: deque[Callable[[], Answerer]] = deque()
        self._objections: list[Unanswered] = []

    @property
    def deadline(self) -> float | None:
        times = [self.outbox.due_at]
        if self._answerer and not self.outbox.is_ending:
            times.append(self._answerer.deadline)
        return min((time for time in times if time is not None), default=None)

    def advance(self, data: bytes | None, now: float) -> None:
        """Take the client's next message or, if there is none, only the time."""
        self.outbox.now = now
        self.outbox.release()
        if self.outbox.is_ending:
            return
        try:
            if self.line is None and data is not None:
                self._open(data)
            elif self._answerer and data is not None:
                self._keep(data)
                self._answerer.receive(data)
            if self._answerer:
                self._answerer.tick()
        except Unanswered as objection:
            self._objections.append(objection)
            self._try_next_way()

    def end(self, was_too_large: bool) -> None:
        """The connection is over."""
        if was_too_large:
            reason = f"a message is larger than {MOST_MESSAGE_BYTES // MB} MB, which is the limit."
            self._session.reject(replace(self._handshake, method=MESSAGE), past_limit(reason, 413))
        if self._answerer:
            self._answerer.end()

    def _open(self, setup: bytes) -> None:
        line = self.line = Line(self._session, self._handshake, setup, self.outbox)
        refusal = _key_refusal(line)
        if refusal:
            line.end(line.setup, refusal)
            return
        self._ways += _ways_of_answering(line)
        self._try_next_way()

    def _keep(self, data: bytes) -> None:
        self._early_bytes += sys.getsizeof(data)
        if self._may_start_again:
            self.early.append(data)
        else:
            self.early.clear()

    @property
    def _may_start_again(self) -> bool:
        assert self.line
        has_another_way = bool(self._ways) or self.line.setup.options.record != "none"
        return has_another_way and not self.line.has_answered and self._early_bytes <= _MOST_EARLY_BYTES

    def _try_next_way(self) -> None:
        line = self.line
        assert line
        self._answerer = None
        while self._ways and self._may_start_again:
            line.start_conversation()
            try:
                answerer = self._ways.popleft()()
                for data in self.early:
                    answerer.receive(data)
            except Unanswered as objection:
                self._objections.append(objection)
            else:
                self._answerer = answerer
                return
        is_readable = not line.setup.request.problem
        if line.setup.options.record != "none" and self._may_start_again and is_readable:
            self.needs_upstream = True
            return
        last_word = self._most_telling_objection(line)
        line.end(last_word.context, last_word.answer)

    def _most_telling_objection(self, line: Line) -> Unanswered:
        latest = self._objections[-1]
        if line.has_answered or latest.answer.outcome != "missed":
            return latest
        return self._objections[0]


def _key_refusal(line: Line) -> Answer | None:
    setup = line.setup
    wanted = setup.options.api_key
    if wanted is None:
        return None
    token = token_in(setup.http)
    # A token that a cassette gave out has lost its value, and one from the upstream is for the upstream to judge.
    is_from_elsewhere = token == PREFIX + PLACEHOLDER or (token and setup.options.record != "none")
    if line.sessions.token_of(setup) or is_from_elsewhere:
        line.turn_http = with_key(setup.http, wanted)  # each turn's key is checked too
        return None
    return api_key.answer(setup)


def _ways_of_answering(line: Line) -> list[Callable[[], Answerer]]:
    """In the order in which they are tried. While recording, the upstream comes after them all."""
    setup = line.setup
    options = setup.options
    scripted = partial(ScriptedSession, line)
    if setup.request.problem:
        return [scripted]  # which refuses it
    ways: list[Callable[[], Answerer]] = []
    recordings = _recordings_for(line)
    if recordings:
        ways.append(partial(ReplayedSession, line, recordings))
    has_scripts = options.bundled or bool(setup.state.playback.scripts)
    if has_scripts and recordings and _scripts_go_first(line, recordings[0]):
        ways.insert(0, scripted)
    elif has_scripts:
        ways.append(scripted)
    if options.record != "none" or recordings:
        return ways
    if accept.answer(setup):
        ways.append(partial(_accepted, line))
    return ways or [scripted]  # a test may yet add its replies, once the session is open


def _recordings_for(line: Line) -> list[Recording]:
    setup = line.setup
    recordings = recordings_of(setup, "socket") or []
    recordings = [each for each in recordings if each not in setup.state.playback.given_away]
    if setup.options.record != "none":  # another test's session may part from this one after its first answer
        recordings = [each for each in recordings if not setup.library.is_for_other_tests(each)]
    if not setup.may_repeat:
        recordings = [each for each in recordings if each not in line.sessions.replayed]
    return recordings


def _scripts_go_first(line: Line, recording: Recording) -> bool:
    """They do if they did while it was recorded, or if it is another test's."""
    times_scripted = line.sessions.times_scripted.get(hash(line.setup.key)) or 0
    waits = times_scripted < notes.count_in(recording.exchange, notes.AFTER_SCRIPTS)
    return waits or line.setup.library.is_for_other_tests(recording)


def _accepted(line: Line) -> Answerer:
    """Under `accept`, a stale session takes on the new setup. The rest of it must match as it is."""
    setup = line.setup
    line.judge(setup)
    answer = accept.answer(setup)
    if answer is None:  # another session has taken it in the meantime
        return ScriptedSession(line)
    assert isinstance(answer.content, Recorded)
    line.session.finish(setup, answer, Response(101, [], []))
    return ReplayedSession(line, [answer.content.recording])
