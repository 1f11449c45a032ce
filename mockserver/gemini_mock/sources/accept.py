"""Under `accept`: a stale recording stands in for a request that has none, and takes on that request."""

from dataclasses import replace

from gemini_cassettes import Exchange, notes

from ..engine.answer import Answer, Play, Recorded
from ..engine.context import Context
from ..engine.mismatch import Mismatch
from ..engine.nearest import nearest_of
from ..engine.recordings import Recording
from .lookup import recordings_of, replayed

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
    stale = _stand_in(context)
    if stale:
        return _accepted(context, stale, copies)
    if copies and context.may_repeat:
        return replayed(Play(copies[-1], (copies[0], _ASKER)))
    return None


def _stand_in(context: Context) -> Recording | None:
    library, state = context.library, context.state
    own_recordings = recordings_of(context, context.request.form) or []
    if any(each in state.playback.given_away for each in own_recordings):
        return None  # an earlier call took its exchange. To shift every later reply along would pair them all wrongly
    on_route = [each for each in library.stand_ins if _is_on_route(each, context)]
    free = [each for each in on_route if each not in state.plays.played and each not in state.plays.accepted]
    if any(_is_the_tests_own(each, context) for each in on_route):
        return next((each for each in free if _is_the_tests_own(each, context)), None)
    return _nearest(free, context)


def _is_the_tests_own(recording: Recording, context: Context) -> bool:
    library, options = context.library, context.options
    is_private = bool(options.test_name) and not options.shared_cassette
    return library.is_for_this_test(recording) or (is_private and library.is_in_own_cassette(recording))


def _nearest(free: list[Recording], context: Context) -> Recording | None:
    """The next in order may well be another test's, or that of another file."""
    candidates = free
    if not context.options.test_name:  # we know nothing of tests, so each file is taken in its order
        next_in_each_file: dict[object, Recording] = {}
        for recording in free:
            next_in_each_file.setdefault(_file_of(recording, context), recording)
        candidates = list(next_in_each_file.values())
    if not candidates:
        return None
    return nearest_of(candidates, context.redacted().request, context.library.matcher).recording


def _file_of(recording: Recording, context: Context) -> object:
    """A cassette and its draft count as one."""
    if context.library.is_in_own_cassette(recording):
        return None
    return recording.exchange.path


def _is_on_route(recording: Recording, context: Context) -> bool:
    theirs, ours = recording.route, context.request.route
    if (theirs.api, theirs.action, recording.form) != (ours.api, ours.action, context.request.form):
        return False
    return ours.action != "other" or theirs.name == ours.name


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
