"""How a cassette holds a session: the setup is the request, and the response has a line of JSON for each event.

A line is `{"client": message}`, `{"server": message}`, `{"close": {"code", "reason"}}` if the server closed, or
`{"audio": measure}`. The client's audio is not saved. A measure says how much of it had come by then.
"""

from zlib import crc32

from msgspec import Struct, to_builtins

from ..wire import Close, Json, dump_json
from .messages import ClientMessage


class Measure(Struct, frozen=True):
    """It is the same however the audio was cut, and however long the silences before its last sound were."""

    sound: int = 0  # bytes that are not zero, in the whole session
    crc32: int = 0  # of those bytes
    silence: int = 0  # zeros since the last of them, or since the client's last other message

    def after(self, audio: bytes) -> "Measure":
        sound = sound_in(audio)
        if not sound:
            return Measure(self.sound, self.crc32, self.silence + len(audio))
        silence = len(audio) - len(audio.rstrip(b"\0"))
        return Measure(self.sound + len(sound), crc32(sound, self.crc32), silence)

    def after_message(self) -> "Measure":
        return Measure(self.sound, self.crc32)


def sound_in(audio: bytes) -> bytes:
    return audio.replace(b"\0", b"")


class LogWriter:
    def __init__(self, most_bytes: int) -> None:
        self.is_too_long = False
        self._room = most_bytes
        self._lines: list[bytes] = []
        self._measure = self._last_written = Measure()

    def add_clients(self, message: ClientMessage) -> None:
        for sound in message.sounds:
            self._measure = self._measure.after(sound.data)
        if message.rest:
            self._add({"client": message.rest})
            self._measure = self._last_written = self._measure.after_message()

    def add_servers(self, message: Json) -> None:
        self._add({"server": message})

    def add_close(self, close: Close) -> None:
        self._add({"close": {"code": close.code, "reason": close.reason}})

    def body(self) -> bytes:
        self._add_measure()
        return b"".join(self._lines)

    def _add(self, line: Json) -> None:
        self._add_measure()
        self._write(line)

    def _add_measure(self) -> None:
        if self._measure != self._last_written:
            self._write({"audio": to_builtins(self._measure)})
            self._last_written = self._measure

    def _write(self, line: Json) -> None:
        written = dump_json(line) + b"\n"
        self._room -= len(written)
        if self._room < 0:
            self.is_too_long = True
            self._lines.clear()
        else:
            self._lines.append(written)
