"""Which stale recording may stand in for a request. `accept` takes it, and a miss says whether there is one."""

from collections.abc import Callable
from functools import partial

from ..engine.context import Context
from ..engine.nearest import nearest_of
from ..engine.recordings import Recording
from ..engine.rehearsal import Forecast
from .lookup import recordings_of

_MOST_COMPARED_FOR_A_MISS = 16


def stand_in(context: Context) -> Recording | None:
    return _nearest(_candidates(_exchanges_for(context), context), context)


def rehearse(context: Context, nearest: Recording | None) -> tuple[Forecast, Callable[[], None]]:
    """What `accept` would do with a request that missed, and the effect that keeps this in mind for the next miss."""
    rehearsal, name = context.state.rehearsal, context.options.accept_name
    request = context.request.form, context.key
    exchanges = _exchanges_for(context)
    candidates = _candidates(exchanges, context)
    taken = nearest  # if that is free, it spares a miss the comparison with every candidate
    if taken not in candidates:
        taken = _nearest(candidates[:_MOST_COMPARED_FOR_A_MISS], context)
    if taken or (context.may_repeat and request in rehearsal.requests):
        return Forecast(name, would_help=True), partial(rehearsal.note_help, request, taken)
    obstacle = _obstacle(exchanges, context)
    return Forecast(name, obstacle=obstacle), partial(rehearsal.note_obstacle, obstacle, exchanges)


def was_given_away(context: Context) -> Recording | None:
    """This request's own recording, if `accept` has given that to an earlier call."""
    for recording in recordings_of(context, context.request.form) or ():
        if recording in context.state.playback.given_away:
            return recording
    return None


def _exchanges_for(context: Context) -> list[Recording]:
    """Those that can be rewritten for this kind of request, whether or not they are used: the test's own, if any."""
    on_route = [each for each in context.library.stand_ins if _is_on_route(each, context)]
    own = [each for each in on_route if _is_the_tests_own(each, context)]
    return own or on_route


def _candidates(exchanges: list[Recording], context: Context) -> list[Recording]:
    if was_given_away(context):
        return []  # to shift every later reply along would pair them all wrongly
    used = _used(context)
    free = [each for each in exchanges if each not in used]
    if free and _is_the_tests_own(free[0], context):
        return free[:1]
    if context.options.test_name:  # the next in order may well be another test's
        return free
    next_in_each_file: dict[object, Recording] = {}  # we know nothing of tests, so each file is taken in its order
    for recording in free:
        next_in_each_file.setdefault(_file_of(recording, context), recording)
    return list(next_in_each_file.values())


def _used(context: Context) -> set[Recording]:
    """`plays` covers every namespace, but is kept only when a file may change."""
    state = context.state
    return {*state.plays.played, *state.plays.accepted, *state.playback.played, *state.rehearsal.taken}


def _nearest(candidates: list[Recording], context: Context) -> Recording | None:
    if len(candidates) <= 1:
        return next(iter(candidates), None)
    return nearest_of(candidates, context.redacted().request, context.library.matcher).recording


def _obstacle(exchanges: list[Recording], context: Context) -> str:
    recordings = context.library.recordings.all
    if exchanges:
        return _too_few(exchanges, context)
    if not recordings:
        return ""
    if any(_is_on_route(each, context) for each in recordings):
        return "it rewrites only cassettes in vcrpy's format"
    if context.request.form == "unary":
        return "no exchange is of this API and method, and not streamed"
    return "no exchange is of this API and method, and streamed as this request is"


def _too_few(exchanges: list[Recording], context: Context) -> str:
    sent = len(_used(context).intersection(exchanges)) + context.state.rehearsal.turned_away[exchanges[0]] + 1
    if sent <= len(exchanges):  # some are free, but an earlier call took this request's own
        return "an earlier call is new and not changed"
    holder, sender, count = "the cassette has", "the client", f"{len(exchanges)} exchange"
    if len({_file_of(each, context) for each in exchanges}) > 1:
        holder = "the cassettes have"
    if context.options.test_name:
        sender = "the test"
    if len(exchanges) > 1:
        count += "s"
    if len(exchanges) < len(context.library.stand_ins):
        count += " for such requests"
    return f"{holder} {count} and {sender} sent {sent}"


def _is_the_tests_own(recording: Recording, context: Context) -> bool:
    library, options = context.library, context.options
    is_private = bool(options.test_name) and not options.shared_cassette
    return library.is_for_this_test(recording) or (is_private and library.is_in_own_cassette(recording))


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
