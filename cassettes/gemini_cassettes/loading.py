"""From files and folders to cassettes and scripts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from .bodies import BodyDecoder
from .documents import parse, read_text
from .exchange import Cassette, CassetteError, Exchange, ScriptFile
from .formats import FORMATS, format_of
from .formats.common import Format, required

_SCRIPT_KEY = "replies"
_DATA_SUFFIXES = (".yaml", ".yml", ".json", ".har")
_PASSED_OVER = (".unaccepted.yaml", ".bak", ".orig", "~")  # the recorder's own working files are hidden
_GLANCE_CHARACTERS = 2**16

# What gives away a cassette or script that cannot be parsed. HAR's `log` alone is too common a key to count.
_KEYS = [(_SCRIPT_KEY,), *(each.keys for each in FORMATS)]
_YAML_KEY = "[\"']?(?:{})[\"']? *:".format("|".join(keys[0] for keys in _KEYS if len(keys) == 1))
_JSON_KEYS = "|".join('"(?s:.*?)"'.join(keys) for keys in _KEYS)
_OPENING = (
    rf"(?:(?:#.*|---.*|version:.*| *)\n)*+ *{_YAML_KEY}"
    rf'|\s*+\{{(?:\s*+"\w+"\s*:[^,{{\[]*,)*+\s*"(?:{_JSON_KEYS})"\s*:'
)


def load_path(path: Path) -> list[Cassette | ScriptFile]:
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long or forbidden
        return list(filter(None, map(_load_found, _files_under(path))))
    return [load_text(read_text(path), path)]


def load_text(text: str, path: Path) -> Cassette | ScriptFile:
    if loaded := _recognize(text, path):
        return loaded
    if not text.strip():
        raise CassetteError(f"{path}: the file is empty")
    names = ", ".join(sorted(each.name for each in FORMATS))
    raise CassetteError(f"{path}: not a cassette ({names}) or a script (a top-level `{_SCRIPT_KEY}` key)")


def _files_under(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> NoReturn:
        raise CassetteError(f"{error.filename}: cannot be read: {error.strerror}") from error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        wanted = (name for name in names if not name.startswith(".") and not name.lower().endswith(_PASSED_OVER))
        found += [Path(parent, name) for name in wanted]
    return sorted(path for path in found if path.is_file())


def _load_found(path: Path) -> Cassette | ScriptFile | None:
    """A file that nobody named is an error only if it is broken and looks meant for us."""
    if not path.name.lower().endswith(_DATA_SUFFIXES) and not re.match(_OPENING, _glance(path)):
        return None
    try:
        return _recognize(read_text(path), path)
    except CassetteError:
        start = _glance(path)
        if path.suffix.lower() == ".har" or re.match(_OPENING, start) or re.search(f"(?m)^{_YAML_KEY}", start):
            raise
        return None


def _glance(path: Path) -> str:
    """The ASCII at the start of a file, so that a cassette in the wrong encoding is reported and not skipped."""
    try:
        with path.open(encoding="ascii", errors="ignore") as file:
            return file.read(_GLANCE_CHARACTERS).replace("\0", "")
    except OSError as error:
        raise CassetteError(f"{path}: cannot be read: {error.strerror}") from error


def _recognize(text: str, path: Path) -> Cassette | ScriptFile | None:
    document = parse(text, path)
    if isinstance(document, dict) and _SCRIPT_KEY in document:
        return ScriptFile(path, text)
    if not (format := format_of(document)):
        return None
    if format.closing_key and format.closing_key not in document:
        last_line = text.rstrip().count("\n") + 1
        raise CassetteError(f"{path}:{last_line}: cut short: a {format.name} cassette ends with `{format.closing_key}`")
    return Cassette(path, format.name, list(_exchanges(format, document, text, path)))


def _exchanges(format: Format, document: Any, text: str, path: Path) -> Iterator[Exchange]:
    entries = document
    for key in format.keys:
        entries = entries[key]
    if not isinstance(entries, list):
        raise CassetteError(f"{path}: `{format.keys[-1]}` is not a list; the file may be cut short")
    decoder = BodyDecoder()
    for index, entry in enumerate(entries):
        try:
            if exchange := format.read(required(entry, "request", dict), required(entry, "response", dict)):
                decoder.decode(exchange)
                exchange.path, exchange.index = path, index
                yield exchange
        except ValueError as error:
            from .yaml_reader import line_of

            line = line_of(text, format.keys, index)
            place = f"{path}:{line}" if line else path
            raise CassetteError(f"{place}: exchange {index + 1}: {error}") from error
