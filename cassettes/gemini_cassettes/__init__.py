"""Files of recorded Gemini traffic. Importing this loads no parser: see `redaction` and `writing` for recording."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from .exchange import Cassette, CassetteError, Exchange, ScriptFile
from .urls import is_gemini_url

LIBRARY = Path(__file__).parent / "library"

__all__ = ["LIBRARY", "Cassette", "CassetteError", "Exchange", "ScriptFile", "is_gemini_url", "load"]


def load(paths: Iterable[str | PathLike[str]]) -> list[Cassette | ScriptFile]:
    """Read each file, and each cassette or script under each folder, in order."""
    from .loading import load_path

    return [loaded for path in paths for loaded in load_path(Path(path))]
