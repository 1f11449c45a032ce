"""A cassette that we share with vcrpy. The calls to Gemini in it are ours, and the rest are vcrpy's.

vcrpy still loads every entry, so a test may look at `vcr.requests` or `vcr.all_played` as it always has.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest

import gemini_mock

from .live_hosts import is_live

Interaction = tuple[Any, dict[str, Any]]  # vcrpy's request, and its response

_OUR_NOTES = "gemini_mock"  # the key that marks a response which we saved, whatever its host


def is_for_gemini(url: str, live_hosts: Sequence[str]) -> bool:
    """Vertex's hosts also serve other makers' models, and those calls stay with vcrpy."""
    with suppress(ValueError):  # a filter may have left a placeholder that is no URL
        return is_live(urlsplit(url).hostname, live_hosts) and gemini_mock.is_gemini_url(url)
    return False


class VcrCassette:
    def __init__(self, cassette: Any, live_hosts: Sequence[str], starts_afresh: bool) -> None:
        """Make this before vcrpy loads the cassette. If it `starts_afresh`, vcrpy sees none of what the file holds."""
        self.cassette = cassette
        self.path = Path(cassette._path).absolute()
        self.starts_afresh = starts_afresh
        self.request_filter = cassette._before_record_request
        self._live_hosts = live_hosts
        self._persister = cassette._persister
        cassette._persister = self

    @property
    def extra_paths(self) -> list[Path]:
        """Those that pytest-recording's marker names."""
        paths = [Path(each).absolute() for each in getattr(self._persister, "extra_paths", ())]
        return [path for path in paths if path != self.path and path.is_file()]

    @property
    def holds_gemini_calls(self) -> bool:
        return any(map(self._is_ours, self.cassette.data))

    @property
    def other_hosts(self) -> list[str]:
        """Each with its port. A gateway's paths may look like Gemini's, but vcrpy plays those."""
        urls = [interaction[0].uri for interaction in self._saved_or_loaded() if not self._is_ours(interaction)]
        hosts = {gemini_mock.split_url(url)[0] for url in urls}
        return sorted(host for host in hosts if not is_live(host.partition(":")[0], self._live_hosts))

    def after_loading(self) -> None:
        # vcrpy plays none of ours, and with `drop_unused_requests` that would make it save the file at every run.
        if hasattr(self.cassette, "_old_interactions"):
            self.cassette._old_interactions = self._theirs(self.cassette._old_interactions)
        if self.starts_afresh and not any(map(self._is_ours, self._saved_or_loaded())):
            self.path.unlink(missing_ok=True)  # as pytest-recording would have done

    def count_a_play(self) -> None:
        """vcrpy counts by position, so we credit the first of ours that has not been played."""
        counts = self.cassette.play_counts
        for position, interaction in enumerate(self.cassette.data):
            if self._is_ours(interaction) and not counts[position]:
                counts[position] += 1
                return

    # These two are what vcrpy asks of a persister.

    def load_cassette(self, path: Any, serializer: Any) -> Any:
        if self.starts_afresh:
            path = f"{path}.absent"
        return self._persister.load_cassette(path, serializer=serializer)

    def save_cassette(self, path: Any, content: dict[str, Any], serializer: Any) -> None:
        """Whatever vcrpy has made of our entries, the file keeps them as it holds them now."""
        theirs = self._theirs(list(zip(content["requests"], content["responses"], strict=True)))
        interactions = theirs + list(filter(self._is_ours, self._saved()))
        requests = [request for request, _ in interactions]
        responses = [response for _, response in interactions]
        content = {**content, "requests": requests, "responses": responses}
        self._persister.save_cassette(path, content, serializer=serializer)

    def _is_ours(self, interaction: Interaction) -> bool:
        request, response = interaction
        return _OUR_NOTES in response or is_for_gemini(request.uri, self._live_hosts)

    def _theirs(self, interactions: list[Interaction]) -> list[Interaction]:
        return [each for each in interactions if not self._is_ours(each)]

    def _saved(self) -> list[Interaction]:
        from vcr.persisters.filesystem import FilesystemPersister

        persister = self._persister
        if hasattr(persister, "extra_paths"):  # it would add the entries of other files
            persister = FilesystemPersister
        if not (self.path.is_file() and self.path.stat().st_size):
            return []
        requests, responses, *_ = persister.load_cassette(str(self.path), serializer=self.cassette._serializer)
        return list(zip(requests, responses, strict=False))

    def _saved_or_loaded(self) -> list[Interaction]:
        if not self.starts_afresh:
            return list(self.cassette.data)
        with suppress(Exception):  # a file that cannot be read is one reason to start afresh
            return self._saved()
        return []


VCR_CASSETTE = pytest.StashKey[VcrCassette]()
