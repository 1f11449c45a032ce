"""A cassette on disk: its lock, and replacing it in one step."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .. import limits
from ..documents import read_text
from ..exchange import Cassette, CassetteError
from ..formats import vcrpy
from ..loading import load_text
from ..working_files import beside


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CassetteError(f"{path}: cannot be written: {error.strerror or error}") from error


class LockedCassette:
    """The sole right to change a cassette, from construction until `release`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._target = Path(os.path.realpath(path))  # a link stays a link, and shares its target's lock
        self._lock = FileLock(self.beside("lock"), thread_local=False)
        with writing(path):
            if self._target.exists() and not (self._target.is_file() and os.access(self._target, os.W_OK)):
                raise CassetteError(f"{path}: cannot be written: it is read-only, or not a file")
            self._target.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(blocking=False)
            except Timeout as error:
                raise CassetteError(f"{path}: another recorder is writing to this file") from error

    def beside(self, role: str) -> Path:
        return beside(self._target, role)

    def read(self) -> tuple[str, Cassette | None]:
        """The text and its exchanges, which are None if there is nothing yet. Refuses what is not ours to change."""
        text = read_text(self.path) if self._target.exists() else ""
        if not text.strip():
            return "", None
        loaded = load_text(text, self.path)
        if not isinstance(loaded, Cassette) or loaded.format != vcrpy.FORMAT.name:
            kind = f"{loaded.format} cassette" if isinstance(loaded, Cassette) else "script"
            raise CassetteError(f"{self.path}: this is a {kind}, which is never overwritten: record into another file")
        return text, loaded

    def replace(self, content: bytes) -> None:
        if len(content) > limits.FILE_BYTES:
            raise CassetteError(f"{self.path}: would pass the limit of {limits.FILE_BYTES // limits.MB} MB")
        draft = self.beside("draft")
        with writing(self.path):
            try:
                with draft.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                if self._target.exists():
                    shutil.copymode(self._target, draft)
                draft.replace(self._target)
            finally:
                draft.unlink(missing_ok=True)

    def release(self) -> None:
        # Removed while still held: filelock starts again if the file that it has just locked is gone.
        # Windows refuses this, and there filelock removes the file itself.
        with suppress(OSError):
            self.beside("lock").unlink()
        self._lock.release()
