"""Telling whether files have changed since they were read, without reading them again."""

import os
import time
from collections.abc import Iterable
from operator import attrgetter
from os import PathLike

_SECOND = 10**9
# A file's times advance in steps, so a second write within one step leaves no trace.
_STEP = _SECOND // 20
_COARSE_STEP = 3 * _SECOND  # on a file system that keeps whole seconds, or every other one

_stamp_of = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino", "st_dev")


class Stamps:
    """The times, sizes and identities of some files and folders. Make it before reading any of them."""

    def __init__(self) -> None:
        self._began = time.time_ns()
        self._names: list[str] = []
        self._stamps: list[tuple[int, ...]] = []
        self._is_reliable = True

    def take(self, paths: Iterable[str | PathLike[str]]) -> None:
        for path in paths:
            try:
                status = os.stat(path)  # noqa: PTH116 - a folder's entries come as text
            except (OSError, ValueError):
                self._is_reliable = False
                continue
            self._names.append(os.fspath(path))
            self._stamps.append(_stamp_of(status))
            if self._is_too_new(status):
                self._is_reliable = False

    def include(self, other: "Stamps") -> None:
        self._names += other._names
        self._stamps += other._stamps
        if not other._is_reliable:
            self._is_reliable = False

    def are_unchanged(self) -> bool:
        """False if there is any doubt."""
        if not self._is_reliable:
            return False
        try:
            return list(map(_stamp_of, map(os.stat, self._names))) == self._stamps
        except OSError:
            return False

    def _is_too_new(self, status: os.stat_result) -> bool:
        changed = max(status.st_mtime_ns, status.st_ctime_ns)
        step = _STEP
        if changed % _SECOND == 0:
            step = _COARSE_STEP
        return changed + step > self._began
