"""The log from which a killed run is recovered: one JSON record a line.

{"number": 7, "method": ...}  an exchange; `rewrite` says that the cassette's older content is to go
{"upto": 7, "sha256": ...}    the cassette is about to be replaced by one with this hash, holding all up to 7
{"upto": 7}                   it was
"""

import hashlib
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any

import orjson

from ..exchange import Exchange

_AS_IS = ("method", "url", "status", "request_headers", "headers", "notes")
_BODIES = ("request_body", "body")


class SideFile:
    """Holds each exchange until the cassette does. The caller keeps threads apart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rewrite = False  # whether the unsaved exchanges are to replace the cassette
        self.unsaved: list[dict[str, Any]] = []
        self._number = 0
        self._file: FileIO | None = None

    def recover(self, cassette: bytes) -> None:
        """Take over what an earlier run left, less what the cassette already holds."""
        records = []
        for line in self.path.read_bytes().split(b"\n"):
            with suppress(orjson.JSONDecodeError):  # torn by a kill or a full disk
                records.append(orjson.loads(line))
        now = digest(cassette)
        saved = max((each.get("upto", 0) for each in records if each.get("sha256", now) == now), default=0)
        self.unsaved = [each for each in records if each.get("number", 0) > saved]
        self.rewrite = not saved and any(each["rewrite"] for each in self.unsaved)

    def add(self, exchange: Exchange) -> None:
        self._number += 1
        record = {name: getattr(exchange, name) for name in _AS_IS} | {"number": self._number, "rewrite": self.rewrite}
        for name in _BODIES:
            body = getattr(exchange, name)
            record[name] = None if body is None else body.decode("latin-1")
        line = orjson.dumps(record)
        self.unsaved.append(orjson.loads(line))  # a copy, and just what recovery would read
        self._write(line)

    def saving(self, upto: int, sha256: str) -> None:
        self._write(orjson.dumps({"upto": upto, "sha256": sha256}))

    def saved(self, upto: int) -> None:
        self.unsaved = [each for each in self.unsaved if each["number"] > upto]
        self.rewrite = False
        if self.unsaved:
            self._write(orjson.dumps({"upto": upto}))
        else:
            self.close()
            self.path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _write(self, line: bytes) -> None:
        if self._file is None:
            self._file = FileIO(self.path, "a")
        rest = memoryview(b"\n" + line)  # the break comes first, so that a torn record never spoils the next
        while rest:
            rest = rest[self._file.write(rest) :]


def exchange_of(record: dict[str, Any]) -> Exchange:
    bodies: dict[str, Any] = {
        name: None if record[name] is None else record[name].encode("latin-1") for name in _BODIES
    }
    return Exchange(**{name: record[name] for name in _AS_IS}, **bodies)


def digest(cassette: bytes) -> str:
    return hashlib.sha256(cassette).hexdigest()
