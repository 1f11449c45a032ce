"""Which stale recording may stand in for a request. `accept` takes it, and a miss says whether there is one."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..engine.context import Context
from ..engine.library import Library
from ..engine.nearest import nearest_of
from ..engine.recordings import Recording
from ..engine.rehearsal import Forecast
from ..protocol.routes import Form, Route
from .lookup import recordings_of

_MOST_COMPARED_FOR_A_MISS = 16

_Kind = tuple[str, str, Form, str]  # only a recording of the same kind of request can stand in


class _Pool(NamedTuple):
    """The exchanges that can be rewritten for one kind of request, used or not: the test's own, if it has any."""

    exchanges: list[Recording]
    by_file: list[list[Recording]]
    is_the_tests_own: bool


_NO_EXCHANGES = _Pool([], [], is_the_tests_own=False)
_POOLS: WeakKeyDictionary[Library, dict[_Kind, _Pool]] = WeakKeyDictionary()  # so that no miss sorts them again


def stand_in(context: Context) -> Recording | None:
    return _nearest(_candidates(_pool_for(context), context), context)


def rehearse(context: Context, nearest: Recording | None) -> tuple[Forecast, Callable[[], None]]:
    """What `accept` would do with a request that missed, and the effect that keeps this in mind for the next miss."""
    rehearsal, name = context.state.rehearsal, context.options.accept_name
    request = context.request.form, context.key
    pool = _pool_for(context)
    candidates = _candidates(pool, context)
    taken = nearest  # if that is free, it spares a miss the comparison with every candidate
    if taken not in candidates:
        taken = _nearest(candidates[:_MOST_COMPARED_FOR_A_MISS], context)
    if taken or (context.may_repeat and request in rehearsal.requests):
        return Forecast(name, would_help=True), partial(rehearsal.note_help, request, taken)
    obstacle = _obstacle(pool, context)
    return Forecast(name, obstacle=obstacle), partial(rehearsal.note_obstacle, obstacle, pool.exchanges)


def was_given_away(context: Context) -> Recording | None:
    """This request's own recording, if `accept` has given that to an earlier call."""
    for recording in recordings_of(context, context.request.form) or ():
        if recording in context.state.playback.given_away:
            return recording
    return None


def _pool_for(context: Context) -> _Pool:
    library = context.library
    if library not in _POOLS:
        by_kind: dict[_Kind, list[Recording]] = {}
        for recording in library.stand_ins:
            by_kind.setdefault(_kind_of(recording.route, recording.form), []).append(recording)
        _POOLS[library] = {kind: _pool_of(recordings, context) for kind, recordings in by_kind.items()}
    return _POOLS[library].get(_kind_of(context.request.route, context.request.form), _NO_EXCHANGES)


def _pool_of(recordings: list[Recording], context: Context) -> _Pool:
    own = [each for each in recordings if _is_the_tests_own(each, context)]
    exchanges = own or recordings
    by_file: dict[object, list[Recording]] = {}
    for recording in exchanges:
        by_file.setdefault(_file_of(recording, context), []).append(recording)
    return _Pool(exchanges, list(by_file.values()), is_the_tests_own=bool(own))


def _candidates(pool: _Pool, context: Context) -> list[Recording]:
    if was_given_away(context):
        return []  # to shift every later reply along would pair them all wrongly
    used = _used(context)
    if pool.is_the_tests_own:
        return _first_free(pool.exchanges, used)
    if context.options.test_name:  # the next in order may well be another test's
        return [each for each in pool.exchanges if each not in used]
    next_in_each_file = []  # we know nothing of tests, so each file is taken in its order
    for in_file in pool.by_file:
        next_in_each_file += _first_free(in_file, used)
    return next_in_each_file


def _first_free(exchanges: list[Recording], used: set[Recording]) -> list[Recording]:
    for recording in exchanges:
        if recording not in used:
            return [recording]
    return []


def _used(context: Context) -> set[Recording]:
    """`plays` covers every namespace, but is kept only when a file may change."""
    state = context.state
    return {*state.plays.played, *state.plays.accepted, *state.playback.played, *state.rehearsal.taken}


def _nearest(candidates: list[Recording], context: Context) -> Recording | None:
    if len(candidates) <= 1:
        return next(iter(candidates), None)
    return nearest_of(candidates, context.redacted().request, context.library.matcher).recording


def _obstacle(pool: _Pool, context: Context) -> str:
    recordings = context.library.recordings.all
    if pool.exchanges:
        return _too_few(pool, context)
    if not recordings:
        return ""
    kind = _kind_of(context.request.route, context.request.form)
    if any(_kind_of(each.route, each.form) == kind for each in recordings):
        return "it rewrites only cassettes in vcrpy's format"
    if context.request.form == "unary":
        return "no exchange is of this API and method, and not streamed"
    return "no exchange is of this API and method, and streamed as this request is"


def _too_few(pool: _Pool, context: Context) -> str:
    exchanges = pool.exchanges
    sent = len(_used(context).intersection(exchanges)) + context.state.rehearsal.turned_away[exchanges[0]] + 1
    if sent <= len(exchanges):  # some are free, but an earlier call took this request's own
        return "an earlier call is new and not changed"
    holder, sender, count = "the cassette has", "the client", f"{len(exchanges)} exchange"
    if len(pool.by_file) > 1:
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


def _kind_of(route: Route, form: Form) -> _Kind:
    if route.action == "other":
        return route.api, route.action, form, route.name
    return route.api, route.action, form, ""  # the name is a model's or an id, which may be what has changed
