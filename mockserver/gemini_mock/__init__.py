"""A record/replay mock server for Gemini. These names are the whole public API."""

from .engine.journal import Entry
from .errors import MockError
from .protocol.steps import Step
from .server import MockServer

__all__ = ["Entry", "MockError", "MockServer", "Step"]
