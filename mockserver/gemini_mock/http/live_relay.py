"""Passing a Live session's messages between the client and the upstream, while it is recorded."""

import asyncio
from contextlib import suppress

from ..live.line import Line, Unanswered
from ..live.relayed import RelayedSession
from ..protocol.live.closing import GOING_AWAY
from ..protocol.wire import Close
from ..saving.recorder import Recorder
from ..upstream.client import UpstreamError
from ..upstream.websocket import UpstreamSocket
from .websocket import Gone, WebSocket

_RECORDING_ENDED = Close(GOING_AWAY, "gemini-mock: the recording has ended.")


async def relay(socket: WebSocket, line: Line, early: list[bytes], recorder: Recorder) -> None:
    """`early` has the messages that came after the setup, and before the upstream was needed."""
    upstream = recorder.socket_for(line.setup)
    session = RelayedSession(line, recorder, upstream.sent, upstream.url)

    def cut_short() -> None:
        session.end()
        socket.close(_RECORDING_ENDED)

    recorder.open_sessions.add(cut_short)
    try:
        await _connect(upstream, session)
        close = await _until_one_side_ends(socket, upstream, session, [line.setup.http.body, *early])
        session.end(close)  # before the client is told, so that it can count on the session's being saved
        line.outbox.close = close
    except Unanswered as objection:
        session.end()
        line.end(objection.context, objection.answer)
    finally:
        recorder.open_sessions.discard(cut_short)
        await upstream.close()


async def _connect(upstream: UpstreamSocket, session: RelayedSession) -> None:
    try:
        await upstream.open()
    except UpstreamError as error:
        raise session.failure(f"the upstream {upstream.host} could not be reached ({error})") from None


async def _until_one_side_ends(
    socket: WebSocket, upstream: UpstreamSocket, session: RelayedSession, opening: list[bytes]
) -> Close | None:
    """The upstream's close, or None if the client left first."""
    up = asyncio.create_task(_pass_up(socket, upstream, session, opening))
    down = asyncio.create_task(_pass_down(socket, upstream, session))
    try:
        await asyncio.wait([up, down], return_when=asyncio.FIRST_COMPLETED)
    finally:
        up.cancel()
        down.cancel()
        await asyncio.gather(up, down, return_exceptions=True)
    if not down.cancelled():
        return down.result()
    up.result()
    return None


async def _pass_up(socket: WebSocket, upstream: UpstreamSocket, session: RelayedSession, opening: list[bytes]) -> None:
    setup, *early = opening
    await upstream.send(setup)
    for message in early:
        session.from_client(message)
        await upstream.send(message)
    with suppress(Gone):
        while True:
            data = await socket.receive()
            assert data is not None  # there is no deadline
            session.from_client(data)
            await upstream.send(data)


async def _pass_down(socket: WebSocket, upstream: UpstreamSocket, session: RelayedSession) -> Close:
    while True:
        received = await upstream.receive()
        if isinstance(received, Close):
            return received
        await socket.send(session.from_server(received))
