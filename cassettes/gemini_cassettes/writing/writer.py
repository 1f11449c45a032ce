"""Adding exchanges to a cassette, and changing the requests that it holds."""

import threading
from collections.abc import Iterable
from pathlib import Path

from ..documents import is_json
from ..exchange import CassetteError, Exchange
from .files import LockedCassette, writing
from .json_cassette import JsonCassette
from .side_file import SideFile, digest, exchange_of
from .yaml_cassette import YamlCassette


class CassetteWriter:
    """Records into one cassette, which it holds locked until `close`.

    What a killed run left behind is in the cassette by the time that the constructor returns.
    """

    def __init__(self, path: Path, *, rewrite: bool = False) -> None:
        self.path = path
        self._file = LockedCassette(path)
        self._side = SideFile(self._file.beside("pending"))
        self._side_lock = threading.Lock()  # never held for long, since `append` waits for it
        self._flush_lock = threading.Lock()
        self._closed = False
        try:
            with writing(path):
                if self._side.path.exists():
                    self._recover()
                self._side.rewrite = rewrite
                self._start()
        except BaseException:
            self._release()
            raise

    def append(self, exchange: Exchange) -> None:
        """Keep an exchange, already redacted, where a kill cannot lose it."""
        with self._side_lock, writing(self.path):
            if self._closed:
                raise CassetteError(f"{self.path}: the recorder has stopped")
            self._side.add(exchange)

    def flush(self) -> None:
        """Replace the cassette if anything is new. Other threads may append meanwhile."""
        with self._flush_lock:
            if not self._closed:
                self._save()

    def close(self) -> None:
        with self._flush_lock:
            with self._side_lock:
                if self._closed:
                    return
                self._closed = True
            try:
                self._save()
            finally:
                self._release()

    def _start(self) -> None:
        text, _ = self._file.read()
        self._cassette = _syntax(self.path, text)("" if self._side.rewrite else text)
        self._serialized = 0  # the number of the last exchange in `_cassette`

    def _recover(self) -> None:
        self._side.recover(self.path.read_bytes() if self.path.exists() else b"")
        self._start()
        self._save()
        self._side.path.unlink(missing_ok=True)

    def _save(self) -> None:
        with self._side_lock:
            records = list(self._side.unsaved)
        if not records:
            return
        for record in records:
            if record["number"] > self._serialized:  # a flush that failed has done some already
                self._cassette.add(exchange_of(record))
                self._serialized = record["number"]
        content = self._cassette.content()
        fingerprint = digest(content)
        try:
            with self._side_lock, writing(self.path):
                self._side.saving(self._serialized, fingerprint)
            self._file.replace(content)
        except CassetteError as error:
            raise CassetteError(f"{error}; the new exchanges wait in {self._side.path}") from error
        with self._side_lock, writing(self.path):
            self._side.saved(self._serialized)

    def _release(self) -> None:
        self._side.close()
        self._file.release()


def rewrite_requests(path: Path, changed: Iterable[Exchange]) -> None:
    """Give the exchanges at these indexes a whole new request, and add to their notes."""
    by_index = {exchange.index: exchange for exchange in changed}
    file = LockedCassette(path)
    try:
        text, cassette = file.read()
        if cassette is None:
            raise CassetteError(f"{path}: the file is missing or empty")
        if unknown := by_index.keys() - {exchange.index for exchange in cassette.exchanges}:
            raise CassetteError(f"{path}: exchange {min(unknown) + 1} is not a call to Gemini in this file")
        if by_index:
            file.replace(_syntax(path, text).with_requests(text, by_index).encode())
    finally:
        file.release()


def _syntax(path: Path, text: str) -> type[JsonCassette | YamlCassette]:
    wants_json = is_json(text) if text else path.suffix.lower() == ".json"
    return JsonCassette if wants_json else YamlCassette
