"""The data files beside this module: whatever Google may change without notice."""

from functools import cache
from pathlib import Path

import msgspec

from .wire import Json

_FOLDER = Path(__file__).parent / "data"


@cache
def table(name: str) -> Json:
    """The contents of data/NAME.toml. Every caller shares them, so none may change them."""
    text = (_FOLDER / f"{name}.toml").read_text(encoding="utf-8")
    contents: Json = msgspec.toml.decode(text)
    return contents
