"""Narrowing many scripted replies down to the few whose `when` may fit a request.

Each reply is filed under one clue: something that a request must have if the reply is to fit it. For `result`, `tool`
and `model` that is the name. For `text`, `system` and `history` it is a short piece of the wanted text.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from .prompt import Prompt

if TYPE_CHECKING:
    from .scripted import Scripted

_FEW = 32  # replies, which are quicker to try than to look up
_PIECE_LENGTHS = (8, 4, 2, 1)  # a request's text is cut up once for each length in use, so there are not many
_WILDCARDS = frozenset("*?[")

_NAMES: dict[str, Callable[[Prompt], Iterable[str]]] = {
    "result": lambda prompt: prompt.results,
    "tool": lambda prompt: prompt.request.tools,
    "model": lambda prompt: [prompt.request.model],
}
_TEXTS: dict[str, Callable[[Prompt], str]] = {
    "text": lambda prompt: prompt.text or "",
    "system": lambda prompt: prompt.system,
    "history": lambda prompt: prompt.history,
}


class _Kind(NamedTuple):
    """One kind of clue."""

    key: str  # of `when`
    piece_length: int = 0  # or 0 for a name

    def clues_in(self, prompt: Prompt) -> Iterable[str]:
        if self.piece_length:
            return _pieces(_TEXTS[self.key](prompt), self.piece_length)
        return _NAMES[self.key](prompt)


class ScriptIndex:
    """One thread may add replies while another asks, so they are filed by the one that asks."""

    def __init__(self) -> None:
        self.all: list[Scripted] = []
        self._filed = 0  # so many at the start of `all`
        self._places: defaultdict[_Kind, dict[str, list[int]]] = defaultdict(dict)  # in `all`, by the clue
        self._without_clue: list[int] = []

    def add(self, replies: "Iterable[Scripted]") -> None:
        self.all += replies

    def candidates(self, prompt: Prompt) -> "list[Scripted]":
        """Every reply that fits, and maybe others, in their order."""
        if len(self.all) <= _FEW:
            return self.all
        while self._filed < len(self.all):
            self._file(self._filed)
            self._filed += 1
        places = list(self._without_clue)
        for kind, by_clue in self._places.items():
            clues: Iterable[str] = by_clue
            if len(by_clue) > _FEW:
                clues = by_clue.keys() & kind.clues_in(prompt)
            for clue in clues:
                places += by_clue[clue]
        places.sort()
        return [self.all[place] for place in places]

    def _file(self, place: int) -> None:
        """Under the clue that has the fewest replies so far, since a wording that many share tells none apart."""
        emptiest = None
        for kind, clue in _clues_of(self.all[place]):
            by_clue = self._places[kind]
            if clue not in by_clue:
                by_clue[clue] = [place]
                return
            if emptiest is None or len(by_clue[clue]) < len(emptiest):
                emptiest = by_clue[clue]
        if emptiest is None:
            emptiest = self._without_clue
        emptiest.append(place)


def _clues_of(scripted: "Scripted") -> Iterator[tuple[_Kind, str]]:
    if scripted.entry.auto == "tools":  # its `when` may be held against an earlier message
        return
    for key, wanted in scripted.wanted.items():
        if key in _NAMES and _WILDCARDS.isdisjoint(wanted):  # `model` may be a pattern
            yield _Kind(key), wanted
        elif key in _TEXTS and wanted:
            length = next(length for length in _PIECE_LENGTHS if length <= len(wanted))
            kind = _Kind(key, length)
            for piece in _pieces(wanted, length):
                yield kind, piece


def _pieces(text: str, length: int) -> Iterator[str]:
    return (text[start : start + length] for start in range(len(text) - length + 1))
