"""A cassette that we share with vcrpy. The calls to Gemini in it are ours, and the rest are vcrpy's.

vcrpy still loads every entry, so a test may look at `vcr.requests` or `vcr.all_played` as it always has.
"""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest

import gemini_mock

from . import vcr_storage
from .live_hosts import is_live
from .patches import Original, Patches

Interaction = tuple[Any, dict[str, Any]]  # vcrpy's request, and its response

_OUR_NOTES = "gemini_mock"  # the key that marks a response which we saved, whatever its host
_GENERATES = re.compile(r"[gG]enerateContent|/v1beta/(?:interactions|openai)")
_SAMPLE_BODY = b'{"contents": [{"parts": [{"text": "question"}]}]}'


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
        self.asked_host = ""  # the live host that the test last called
        self.outcomes: set[str] = set()  # of the test's body and its subtests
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

    @property
    def gateways(self) -> set[str]:
        """The hosts that vcrpy plays, though it is Gemini that answers there."""
        urls = [request.uri for request, _ in self._theirs(self.cassette.data)]
        return {gemini_mock.split_url(url)[0].partition(":")[0] for url in urls if _GENERATES.search(url)}

    def is_for_gemini(self, url: str) -> bool:
        return is_for_gemini(url, self._live_hosts)

    def hides_bodies(self) -> bool:
        """Whether a filter has left the saved requests with nothing for us to match, and would do so again."""
        for interaction in filter(self._is_ours, self._saved_or_loaded()):
            request = interaction[0]
            if request.method.upper() != "POST" or _has_text(request.body):
                continue
            sample = deepcopy(request)
            sample.body = _SAMPLE_BODY
            filtered = self._try_filter(sample)
            if filtered and "question" not in repr(filtered.body):
                return True
        return False

    def hides_url(self, url: str) -> bool:
        """Whether this cassette's calls to Gemini were saved under a URL that does not show them to be such."""
        if self.holds_gemini_calls or not self.cassette.data:
            return False
        from vcr.request import Request

        filtered = self._try_filter(Request("POST", url, _SAMPLE_BODY, {"content-type": "application/json"}))
        return bool(filtered) and not self.is_for_gemini(filtered.uri)

    def _try_filter(self, request: Any) -> Any:
        with suppress(Exception):  # the project's filter may not be ready for a made-up request
            return self.request_filter(request)
        return None

    def give_back(self) -> None:
        """Leave the whole cassette to vcrpy after all."""
        self.cassette._persister = self._persister
        if self.starts_afresh:
            self.path.unlink(missing_ok=True)  # as pytest-recording would have done

    def load(self, vcrpys_load: Original) -> None:
        """vcrpy filters each entry as it loads it, but one that we saved lacks headers that a filter may expect."""

        def append(vcrpys_append: Original, request: Any, response: dict[str, Any]) -> None:
            if _OUR_NOTES in response:
                self.cassette.data.append((request, response))
            else:
                vcrpys_append(request, response)

        patches = Patches()
        patches.wrap(self.cassette, "append", append)
        try:
            vcrpys_load(self.cassette)
        finally:
            patches.undo()

    def keep(self) -> None:
        """Go on sharing the cassette, now that it is loaded."""
        # vcrpy plays none of ours, and with `drop_unused_requests` that would make it save the file at every run.
        if hasattr(self.cassette, "_old_interactions"):
            self.cassette._old_interactions = self._theirs(self.cassette._old_interactions)
        if not self.starts_afresh:
            return
        saved = self._saved_or_loaded()
        if not any(map(self._is_ours, saved)):
            self.path.unlink(missing_ok=True)  # as pytest-recording would have done
        elif self._theirs(saved):
            self.cassette.dirty = True  # so that vcrpy's old entries go even if it records no new one

    def prepare_to_save(self) -> None:
        """We tell a new file's format by its name, and pytest-vcr calls even a JSON cassette `.yaml`."""
        if vcr_storage.layout_of(self.cassette._serializer) == "json" and not gemini_mock.has_content(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text('{"version": 1, "interactions": []}\n', encoding="utf-8")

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

    def save_cassette(self, _path: Any, content: dict[str, Any], serializer: Any) -> None:
        """Whatever vcrpy has made of our entries, the file keeps them as it holds them now."""
        theirs = self._theirs(list(zip(content["requests"], content["responses"], strict=True)))
        old = self._saved()
        if self.outcomes != {"passed"} and self._would_replace_calls_that_ours_follow(old, theirs):
            return
        interactions = []
        for saved in old:  # so that ours keep their places
            if self._is_ours(saved):
                interactions.append(saved)
            elif theirs:
                interactions.append(theirs.pop(0))
        interactions += theirs
        requests = [request for request, _ in interactions]
        responses = [response for _, response in interactions]
        content = {**content, "requests": requests, "responses": responses}
        self._replace_file(content, serializer)

    def _would_replace_calls_that_ours_follow(self, old: list[Interaction], theirs: list[Interaction]) -> bool:
        """Gemini's calls stay when a test fails, and their requests may quote what another host answered."""
        loses_some = self.starts_afresh or len(theirs) < len(self._theirs(old))
        return loses_some and any(map(self._is_ours, old))

    def _replace_file(self, content: dict[str, Any], serializer: Any) -> None:
        """vcrpy empties a file before it writes to it, so a kill at that moment would lose our entries."""
        target = Path(os.path.realpath(self.path))
        next_version = target.with_name(f".vcrpy-{os.getpid()}.next")
        try:
            self._persister.save_cassette(str(next_version), content, serializer=serializer)
            if target.exists():
                shutil.copymode(target, next_version)
            next_version.replace(target)
        finally:
            next_version.unlink(missing_ok=True)

    def _is_ours(self, interaction: Interaction) -> bool:
        request, response = interaction
        return _OUR_NOTES in response or self.is_for_gemini(request.uri)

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


def _has_text(body: Any) -> bool:
    """Whether it may be a request as it was sent. What a filter leaves is empty, or a placeholder."""
    if isinstance(body, bytes):
        return b'":' in body
    if isinstance(body, str):
        return '":' in body
    return bool(body)


VCR_CASSETTE = pytest.StashKey[VcrCassette]()
