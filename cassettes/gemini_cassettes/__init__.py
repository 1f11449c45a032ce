"""Files of recorded Gemini traffic. Importing this loads no parser: see `redaction` and `writing` for recording."""

import os
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

from .exchange import Cassette, CassetteError, Exchange, ScriptFile
from .urls import is_gemini_url
from .working_files import beside

LIBRARY = Path(__file__).parent / "library"

__all__ = ["LIBRARY", "Cassette", "CassetteError", "Exchange", "ScriptFile", "is_gemini_url", "load", "recover"]


def load(paths: Iterable[str | PathLike[str]]) -> list[Cassette | ScriptFile]:
    """Read each file, and each cassette or script under each folder, in order."""
    from .loading import load_path

    return [loaded for path in paths for loaded in load_path(Path(path))]


def recover(path: Path) -> None:
    """Put into a cassette whatever a killed recorder left beside it. A live recorder's file is left alone."""
    if os.path.exists(beside(path, "pending")):  # noqa: PTH110 - Path.exists raises on a name that is too long
        from .writing import CassetteWriter

        with suppress(CassetteError):
            CassetteWriter(path).close()
