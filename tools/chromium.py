"""Starting the Chromium that is installed, for the browser tests and the screenshot. No browser is downloaded."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # it can reach nothing but loopback
    "--no-proxy-server",
    "--disable-lcd-text",  # coloured fringes suit only one screen, and make a picture larger
)


@contextmanager
def chromium() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright  # here, since `make test` collects its users without the extra

    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        raise RuntimeError("Chromium is not on the PATH. Install it, or name its program in the variable CHROMIUM.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser:
        yield browser
