"""Live sessions, with a plain WebSocket client whose time is slight."""

import base64
import json
import random
from collections.abc import Iterator
from contextlib import contextmanager

from websockets.sync.client import ClientConnection, connect

from ... import traffic
from ...inputs import Inputs
from ...measuring import Bench, Stopwatch, require
from ...servers import HOST, Server
from .trials import Trial, Work, in_server, scripted_server

_SAID = "It is snowing in Oslo."
_REPLY = {"when": {"model": traffic.LIVE_MODEL}, "text": _SAID}
_CHUNKS_IN_SECOND = 50
_CHUNK_BYTES = 2 * 16_000 // _CHUNKS_IN_SECOND  # 16-bit samples at 16 kHz


@contextmanager
def _session(server: Server) -> Iterator[ClientConnection]:
    with connect(f"ws://{HOST}:{server.port}{traffic.LIVE}", compression=None) as socket:
        socket.send(traffic.LIVE_SETUP)
        require("setupComplete" in json.loads(socket.recv()), "the session did not open")
        yield socket


def _read_answer(socket: ClientConnection) -> None:
    messages = [json.loads(socket.recv())]
    while not traffic.ends_turn(messages[-1]):
        messages.append(json.loads(socket.recv()))
    require(traffic.spoken_in(messages) == _SAID, f"not the scripted answer: {traffic.spoken_in(messages)!r}")


def _converse(server: Server, inputs: Inputs, turns: int) -> float:
    questions = [traffic.live_text(inputs.prose(20)) for _ in range(turns)]
    with Stopwatch() as watch, _session(server) as socket:
        for question in questions:
            socket.send(question)
            _read_answer(socket)
    return watch.ms


@contextmanager
def _one_session(bench: Bench, turns: int) -> Iterator[Trial]:
    inputs = Inputs(turns)
    with scripted_server(bench, _REPLY) as server:
        yield in_server(server, lambda: (b"", _converse(server, inputs, turns)))


@contextmanager
def _many_sessions(bench: Bench, count: int) -> Iterator[Trial]:
    inputs = Inputs(count)
    with scripted_server(bench, _REPLY) as server:
        yield in_server(server, lambda: (b"", sum(_converse(server, inputs, turns=2) for _ in range(count))))


@contextmanager
def _speech(bench: Bench, seconds: int) -> Iterator[Trial]:
    """One spoken turn, sent as fast as the server takes it."""
    noise = random.Random(0)

    def chunk() -> bytes:
        data = base64.b64encode(noise.randbytes(_CHUNK_BYTES)).decode()
        return traffic.encode({"realtimeInput": {"audio": {"data": data, "mimeType": "audio/pcm;rate=16000"}}})

    chunks = [chunk() for _ in range(seconds * _CHUNKS_IN_SECOND)]

    def send() -> tuple[bytes, float]:
        with Stopwatch() as watch, _session(server) as socket:
            for each in chunks:
                socket.send(each)
            socket.send(traffic.encode({"realtimeInput": {"audioStreamEnd": True}}))
            _read_answer(socket)
        return b"", watch.ms

    with scripted_server(bench, _REPLY) as server:
        yield in_server(server, send)


WORKS = (
    Work("One Live session", (20, 200, 2000), "turns", _one_session, rounds=1),
    Work("Live sessions of two turns", (100, 1000), "sessions", _many_sessions, rounds=1),
    Work("Speech in chunks of 20 ms", (60, 600), "seconds", _speech, rounds=1),
)
