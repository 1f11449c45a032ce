"""Where a recorder keeps its lock, its side file and its draft."""

import os
from pathlib import Path


def beside(cassette: Path, role: str) -> Path:
    """Hidden, so that loading the folder passes over it."""
    target = Path(os.path.realpath(cassette))
    return target.parent / f".{target.name}.{role}"
