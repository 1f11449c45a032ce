"""Under `accept`: a stale recording stands in for a request that has none, and takes on that request."""

from dataclasses import replace

from gemini_cassettes import Exchange, notes

from ..engine.answer import Answer, Play, Recorded
from ..engine.context import Context
from ..engine.mismatch import Mismatch
from ..engine.recordings import Recording
from .lookup import replayed
from .stand_ins import stand_in

_ASKER = "accepted"


def answer(context: Context) -> Answer | None:
    if not context.options.accept:
        return None
    playback = context.state.playback
    copies = context.state.plays.accepted_for(context.request.form, context.key)
    if copies:  # another namespace has sent this request too, or the client is retrying
        play = playback.next_recording(copies, _ASKER, repeat=False)
        if play:
            return replayed(play)
    stale = stand_in(context)
    if stale:
        return _accepted(context, stale, copies)
    if copies and context.may_repeat:
        return replayed(Play(copies[-1], (copies[0], _ASKER)))
    return None


def _accepted(context: Context, stale: Recording, earlier_copies: list[Recording]) -> Answer:
    redacted = context.redacted()
    copy = Recording(_with_new_request(stale.exchange, context), redacted.request, redacted.key)
    first_copy = next(iter(earlier_copies), copy)
    mismatch = Mismatch(stale, context.library.matcher)
    changes = map(str, mismatch.differences(context.http, context.library.redactor))
    return Answer(
        Recorded(copy),
        "accepted",
        stale.source,
        Play(copy, (first_copy, _ASKER), stands_in_for=stale),
        explanation="\n".join([f"{stale.source} now has this request:", *changes]),
        mismatch=mismatch,
    )


def _with_new_request(old: Exchange, context: Context) -> Exchange:
    http = context.http
    origin = "/".join(old.url.split("/")[:3])
    sent = Exchange(http.method, origin + http.target, http.body, old.status, b"", http.text_headers())
    safe = context.library.redactor.exchange(sent)
    marks = {**old.notes, notes.ACCEPTED: True}
    times_scripted = context.state.playback.times_scripted(context.key)
    if times_scripted:
        marks[notes.AFTER_SCRIPTS] = times_scripted
    return replace(
        old,
        method=safe.method,
        url=safe.url,
        request_body=safe.request_body,
        request_headers=safe.request_headers,
        notes=marks,
        keeps_key_order=True,
    )
