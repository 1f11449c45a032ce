"""Everything loaded from files. Namespaces share it, and none changes it."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import gemini_cassettes
from gemini_cassettes import Cassette, Exchange

from ..errors import MockError
from ..options import Options
from ..protocol.models import Models
from ..protocol.wire import Json
from .matching import Matcher
from .misses import Neighbours
from .recordings import Recordings

if TYPE_CHECKING:
    from ..scripts.scripted import Scripted

StrPath = str | PathLike[str]
_BUNDLED_MODELS = Models()


class Library:
    def __init__(self, paths: Sequence[StrPath], options: Options) -> None:
        self.paths = [Path(path) for path in paths]
        self.matcher = Matcher(options.ignore_fields, options.ignore_patterns)
        self.models = _models(options.models)
        self.scripts: list[Scripted] = []
        self.hint = options.miss_hint
        with _no_collection():
            self.recordings = Recordings(self._load(), self.matcher)

    def _load(self) -> list[Exchange]:
        exchanges = []
        for loaded in gemini_cassettes.load(self.paths):
            if isinstance(loaded, Cassette):
                exchanges += loaded.exchanges
            else:
                from ..scripts.loading import from_file

                self.scripts += from_file(loaded)
        return exchanges

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.recordings.all)

    @cached_property
    def has_redactions(self) -> bool:
        if not self.recordings.all:
            return False
        from gemini_cassettes.redaction import PLACEHOLDER

        return any(PLACEHOLDER.encode() in recording.key for recording in self.recordings.all)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Loading makes many objects and no cycles, so the collector would only slow it down."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def bundled_scripts() -> "list[Scripted]":
    return Library([gemini_cassettes.LIBRARY], Options()).scripts


def _models(paths: Sequence[str]) -> Models:
    if not paths:
        return _BUNDLED_MODELS
    import tomllib

    tables: list[Json] = []
    for path in paths:
        try:
            tables.append(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
            models = Models(tables)
        except OSError as error:
            raise MockError(f"{path}: cannot be read: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise MockError(f"{path}: {error}") from None
    return models
