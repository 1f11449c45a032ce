"""A recorded session, read for replay: what the client must send, and what each server message waits for."""

from collections.abc import Iterable
from zlib import crc32

import msgspec
from msgspec import Struct

from ..conversion import convert
from ..engine.matching import Matcher
from ..engine.recordings import Recording
from ..protocol.apis import CODECS
from ..protocol.live import closing, frames
from ..protocol.live.log import Measure
from ..protocol.live.messages import ClientMessage, read_message
from ..protocol.request import Request
from ..protocol.routes import Route
from ..protocol.wire import Close, Json, Malformed

_MESSAGE_ROUTE = Route("live", "message", form="socket")


class CallPlaces:
    """Which call a result answers counts, and the id that says so does not."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}
        self._count = 0

    def note(self, message: Json) -> None:
        for call in frames.calls_in(message):
            self._count += 1
            self._places[frames.text_at(call, "id")] = self._count

    def request_of(self, message: ClientMessage) -> Request:
        """Raises Malformed."""
        request = CODECS["live"].read_request(_MESSAGE_ROUTE, message.rest)
        ids = [frames.text_at(result, "id") for result in message.results]
        request.extra = {"ids of the results": [self._name_of(each) for each in ids]}
        return request

    def _name_of(self, call_id: str) -> str:
        if call_id in self._places:
            return f"that of call {self._places[call_id]}"
        return call_id


class Cue(Struct, frozen=True):
    """A message of the client's, other than audio."""

    request: Request
    key: bytes
    sound: int  # how much had come before it
    ends_speech: bool


class Send(Struct, frozen=True):
    """A message of the server's, or its close."""

    cues: int  # it waits for so many of them
    audio: Measure  # and for this much audio
    message: Json
    frame: bytes = b""
    close: Close | None = None


class Track:
    def __init__(self, log: bytes, matcher: Matcher) -> None:
        """Raises Malformed."""
        self.cues: list[Cue] = []
        self.sends: list[Send] = []
        self.measures: list[Measure] = []
        self.turns: dict[int, Recording] = {}  # made as they are played, by the place of their first send
        self._calls = CallPlaces()
        self._audio = Measure()
        try:
            for line in frames.documents_in(log):
                self._add(line, matcher)
        except msgspec.ValidationError as error:
            raise Malformed(f"{error}.") from None

    def _add(self, line: Json, matcher: Matcher) -> None:
        match line:
            case {"audio": measure}:
                self._audio = convert(measure, Measure)
                self.measures.append(self._audio)
            case {"client": dict(document)}:
                message = read_message(document)
                request = self._calls.request_of(message)
                ends_speech = message.ends_activity or message.ends_stream
                self.cues.append(Cue(request, matcher.key(request), self._audio.sound, ends_speech))
                self._audio = self._audio.after_message()
            case {"server": {"setupComplete": _} as document}:  # it waits for nothing, even if the client did not
                self.sends.append(Send(0, Measure(), document, frames.frame_of(document)))
            case {"server": dict(document)}:
                self._calls.note(document)
                self.sends.append(Send(len(self.cues), self._audio, document, frames.frame_of(document)))
            case {"close": {"code": int(code), "reason": str(reason)}} if closing.is_a_code(code):
                self.sends.append(Send(len(self.cues), self._audio, {}, close=Close(code, closing.shortened(reason))))
            case _:
                raise Malformed("A line is none of `client`, `server`, `audio` and `close` with a valid code.")

    def rest_of_answer(self, place: int) -> Iterable[Send]:
        for number in range(place, len(self.sends)):
            send = self.sends[number]
            yield send
            if frames.ends_answer(send.message):
                return


class Follower:
    """How far a client has come along one track."""

    def __init__(self, recording: Recording, track: Track) -> None:
        self.recording = recording
        self.track = track
        self.place = 0  # of the next send
        self._checked = 0  # so many of the track's measures

    @property
    def next_send(self) -> Send | None:
        if self.place < len(self.track.sends):
            return self.track.sends[self.place]
        return None

    def agrees_with(self, sound: bytes, before: Measure) -> bool:
        """Whether the audio is still the recorded one, as far as the measures that it has now reached can tell."""
        measures = self.track.measures
        checksum, done = before.crc32, 0
        while self._checked < len(measures) and measures[self._checked].sound <= before.sound + len(sound):
            measure = measures[self._checked]
            end = measure.sound - before.sound
            checksum, done = crc32(sound[done:end], checksum), end
            if checksum != measure.crc32:
                return False
            self._checked += 1
        return True

    def is_due(self, cues: int, audio: Measure, is_quiet: bool) -> bool:
        """Silence is waited for only while more of it may come, since its length depends on the client's timing."""
        send = self.next_send
        if send is None or cues < send.cues or audio.sound < send.audio.sound:
            return False
        has_moved_on = cues > send.cues or audio.sound > send.audio.sound
        return has_moved_on or is_quiet or audio.silence >= send.audio.silence
