"""Finding the recordings of a request, and the next of them to play. The sources of recordings share this."""

from msgspec.structs import replace

from gemini_cassettes import notes

from ..engine.answer import Answer, Play, Recorded
from ..engine.context import Context
from ..engine.recordings import Recording
from ..protocol.routes import Form
from . import scripts

FORMS: tuple[Form, ...] = ("sse", "array", "unary")


def recordings_of(context: Context, form: Form) -> list[Recording] | None:
    """The recordings of equal requests of that form, in the order in which they play."""
    library = context.library
    queue = library.recordings.find(form, context.key, context.request)
    if not queue and library.recordings.redacted:
        queue = _redacted_recordings_of(context, form)
    if queue and len(queue) > 1:
        return library.preferred(queue)
    return queue


def next_play(context: Context, queue: list[Recording], asker: str) -> Play | None:
    playback = context.state.playback
    play = playback.next_recording(queue, asker, context.may_repeat)
    if play is None or play.recording in playback.given_away:
        return None
    if play.recording.exchange.notes and _script_goes_first(context, play.recording):
        return None
    return play


def replayed(play: Play) -> Answer:
    return Answer(Recorded(play.recording), "replayed", play.recording.source, play)


def _script_goes_first(context: Context, recording: Recording) -> bool:
    """It does if one did while this was recorded, say with an error that was retried, or if this is another test's."""
    marks = recording.exchange.notes
    if notes.AFTER_SCRIPTS not in marks and notes.USED_BY not in marks:
        return False
    waits = context.state.playback.times_scripted(context.key) < notes.count_in(recording.exchange, notes.AFTER_SCRIPTS)
    if waits or context.library.is_for_other_tests(recording):
        return scripts.answer(context) is not None
    return False


def _redacted_recordings_of(context: Context, form: Form) -> list[Recording] | None:
    """A secret is never saved, so the request is looked up as it would have been saved."""
    library = context.library
    redacted = context.redacted()
    queue = library.recordings.find(form, redacted.key, redacted.request)
    if queue:
        return queue
    # Version 0.1 redacted fewer secrets, and the projects of other services too.
    widely = redacted.with_http(replace(redacted.http, body=library.redactor.without_any_project(redacted.http.body)))
    again = library.redacted_again
    return again.get((form, redacted.key)) or again.get((form, widely.key))
