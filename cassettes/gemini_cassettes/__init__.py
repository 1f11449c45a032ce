"""Files of recorded Gemini traffic. Importing this loads no parser: see `redaction` and `writing` for recording."""

from pathlib import Path

from .exchange import Cassette, CassetteError, Exchange, ScriptFile
from .loading import load
from .urls import is_gemini_url

LIBRARY = Path(__file__).parent / "library"

__all__ = ["LIBRARY", "Cassette", "CassetteError", "Exchange", "ScriptFile", "is_gemini_url", "load"]
