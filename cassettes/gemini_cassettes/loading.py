"""From files and folders to cassettes and scripts."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import resemblance
from .bodies import BodyDecoder
from .documents import is_json, parse, read_text
from .exchange import Cassette, CassetteError, Exchange, Unparsable
from .folders import is_named_like_data, listing_of
from .formats import FORMATS, format_of
from .formats.common import Format, NoReply, lost_its_reply, required
from .script_file import SCRIPT_KEY, ScriptFile, is_script

_GLANCE_CHARACTERS = 2**16


class _Unrelated(CassetteError):
    """A file was parsed, and is nothing like a cassette or a script."""


def load_path(path: Path) -> list[Cassette | ScriptFile]:
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long or forbidden
        return [load_text(read_text(path), path)]
    found = [load_unless_unrelated(file) for file, _ in listing_of(path).files]
    return [loaded for loaded in found if loaded is not None]


def load_text(text: str, path: Path) -> Cassette | ScriptFile:
    # A YAML script has a reader of its own, so it is told by its opening, and parsed once.
    if not is_json(text) and resemblance.first_key(text) == SCRIPT_KEY:
        script = _yaml_script(text, path)
        if script:
            return script
    document = parse(text, path)
    if is_script(document):
        return _script(document, text, path)
    format = format_of(document)
    if format is None:
        raise _refusal(document, text, path)
    return _cassette(format, document, text, path)


def load_unless_unrelated(path: Path) -> Cassette | ScriptFile | None:
    """A file that nobody named is an error only if it looks meant for us."""
    if path.suffix.lower() == ".har":
        return load_text(read_text(path), path)
    if not is_named_like_data(path) and not resemblance.opens_like_ours(_glance(path)):
        return None
    try:
        return load_text(read_text(path), path)
    except _Unrelated:
        return None
    except Unparsable:
        if resemblance.is_broken_file_of_ours(_glance(path)):
            raise
        return None


def _glance(path: Path) -> str:
    """The ASCII at the start of a file, so that a cassette in the wrong encoding is reported and not skipped."""
    try:
        with path.open(encoding="ascii", errors="ignore") as file:
            return file.read(_GLANCE_CHARACTERS).replace("\0", "")
    except OSError as error:
        raise CassetteError(f"{path}: cannot be read: {error.strerror}") from error


def _script(document: dict[str, Any], text: str, path: Path) -> ScriptFile:
    if is_json(text):
        return ScriptFile(path, text, document, reply_lines={})
    script = _yaml_script(text, path)  # one with another key before `replies`
    if script is None:
        raise CassetteError(f"{path}: `{SCRIPT_KEY}` must be a plain top-level key")
    return script


def _yaml_script(text: str, path: Path) -> ScriptFile | None:
    from .yaml_script import read_yaml_script  # here, since plain cassettes load without PyYAML

    return read_yaml_script(text, path)


def _refusal(document: Any, text: str, path: Path) -> CassetteError:
    mistake = resemblance.mistake_in(document)
    if mistake:
        return CassetteError(f"{_place(path, text, mistake.steps)}: {mistake.problem}")
    if not text.strip():
        return _Unrelated(f"{path}: the file is empty")
    names = ", ".join(sorted(format.name for format in FORMATS))
    return _Unrelated(f"{path}: not a cassette ({names}) or a script (a top-level `{SCRIPT_KEY}` key)")


def _cassette(format: Format, document: Any, text: str, path: Path) -> Cassette:
    cassette = Cassette(path, format.name, [])
    decoder = BodyDecoder()
    for index, entry in enumerate(_entries(format, document, text, path)):
        try:
            exchange = _exchange(format, entry, decoder)
        except NoReply as reason:
            cassette.notices.append(f"{path} (exchange {index + 1}) is passed over, because {reason}.")
            continue
        except (ValueError, CassetteError) as error:
            place = _place(path, text, (*format.keys, index))
            raise CassetteError(f"{place}: exchange {index + 1}: {error}") from error
        if exchange is not None:
            exchange.path, exchange.index = path, index
            cassette.exchanges.append(exchange)
    return cassette


def _entries(format: Format, document: Any, text: str, path: Path) -> list[Any]:
    if format.closing_key and format.closing_key not in document:
        last_line = text.rstrip().count("\n") + 1
        raise CassetteError(f"{path}:{last_line}: cut short: a {format.name} cassette ends with `{format.closing_key}`")
    _refuse_repeated_key(format.keys[0], text, path)
    entries = document
    for key in format.keys:
        entries = entries[key]
    if not isinstance(entries, list):
        place = _place(path, text, format.keys)
        raise CassetteError(f"{place}: `{format.keys[-1]}` is not a list; the file may be cut short")
    return entries


def _refuse_repeated_key(key: str, text: str, path: Path) -> None:
    """Of two YAML cassettes that were joined end to end, a parser would keep only the second."""
    if is_json(text):
        return
    last = text.rfind(f"\n{key}:")
    if last < 0:
        return
    if text.startswith(f"{key}:") or text.find(f"\n{key}:") < last:
        line = text.count("\n", 0, last) + 2
        raise CassetteError(f"{path}:{line}: `{key}` is given twice; put all the calls under one")


def _exchange(format: Format, entry: Any, decoder: BodyDecoder) -> Exchange | None:
    exchange = format.read(required(entry, "request", dict), required(entry, "response", dict))
    if exchange is None:
        return None
    if lost_its_reply(exchange, format):
        raise NoReply("the body of its reply was not saved")
    decoder.decode(exchange)
    return exchange


def _place(path: Path, text: str, steps: Sequence[str | int]) -> str:
    from .lines import place  # here, since plain cassettes load without PyYAML

    return place(path, text, steps)
