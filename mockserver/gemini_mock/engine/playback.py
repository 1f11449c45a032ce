"""Which recording or scripted reply is next, for one namespace."""

from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING

from ..errors import MockError
from ..protocol.request import Request
from ..scripts.prompt import Prompt
from .library import Library
from .recordings import Recording

if TYPE_CHECKING:
    from ..scripts.scripted import Scripted

MOST_SCRIPTS = 100_000


class Playback:
    def __init__(self, library: Library) -> None:
        self.scripts = list(library.scripts)
        self._played: set[Recording] = set()
        self._recordings = library.recordings
        self._cursors: dict[tuple[Recording, Hashable], int] = {}
        self._uses: Counter[Scripted] = Counter()

    def add(self, scripts: "list[Scripted]") -> None:
        if len(self.scripts) + len(scripts) > MOST_SCRIPTS:
            raise MockError(f"a namespace holds at most {MOST_SCRIPTS:,} scripted replies; reset it first")
        self.scripts += scripts

    def next_recording(self, queue: list[Recording], asker: Hashable, repeat: bool, spend: bool) -> Recording | None:
        """Each `asker` has its own place in the queue, so a derived reply never uses up an exact one."""
        place = queue[0], asker
        at = self._cursors.get(place, 0)
        if at >= len(queue):
            return queue[-1] if repeat else None
        self._cursors[place] = at + spend
        self._played.add(queue[at])
        return queue[at]

    def next_script(self, prompt: Prompt, repeat: bool, spend: bool) -> "Scripted | None":
        last = None
        for scripted in self.scripts:
            if scripted.fits(prompt):
                if self._uses[scripted] < scripted.times:
                    self._uses[scripted] += spend
                    return scripted
                last = scripted
        return last if repeat else None

    def stand_in(self, request: Request) -> Recording | None:
        """The first unplayed exchange on the same route, whatever its request was."""
        route = request.route
        recordings = [*self._recordings.all, *(each for each in self._recordings.unusable if each.has_status)]
        for each in sorted(recordings, key=lambda each: (str(each.exchange.path), each.exchange.index)):
            same = (each.route.api, each.route.action, each.form) == (route.api, route.action, request.form)
            if same and each not in self._played and (route.action != "other" or each.route.name == route.name):
                self._played.add(each)
                return each
        return None

    def unused_scripts(self) -> list[str]:
        return [each.source for each in self.scripts if each not in self._uses and each.entry.times != "always"]

    def unused_recordings(self) -> list[str]:
        return [each.source for each in self._recordings.all if each not in self._played]
