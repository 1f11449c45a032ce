"""The data files beside this module: whatever Google may change without notice."""

from functools import cache
from pathlib import Path

from .wire import Json


@cache
def table(name: str) -> Json:
    import tomllib  # a replay needs no table, so start-up does not pay for the parser

    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))
