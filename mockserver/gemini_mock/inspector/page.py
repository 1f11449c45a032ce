"""The page itself. The server sends it with no data, and a report is the same page with its data after it."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent / "static"
_STYLE_LINK = re.compile(r'<link rel="stylesheet" href="([\w.]+)">')
_SCRIPT_LINK = re.compile(r'<script src="([\w.]+)"></script>')


class Page(NamedTuple):
    html: str
    policy: str


@cache
def page(is_served: bool) -> Page:
    """index.html, with the files that it names written into it. Only those may run, and nothing may be loaded."""
    hashes: dict[str, list[str]] = {"style": [], "script": []}

    def inline(tag: str, file_name: str) -> str:
        content = "\n" + (_FOLDER / file_name).read_text(encoding="utf-8")
        hashes[tag].append(f"'sha256-{b64encode(sha256(content.encode()).digest()).decode()}'")
        return f"<{tag}>{content}</{tag}>"

    html = (_FOLDER / "index.html").read_text(encoding="utf-8")
    html = _STYLE_LINK.sub(lambda found: inline("style", found[1]), html)
    html = _SCRIPT_LINK.sub(lambda found: inline("script", found[1]), html)
    directives = [
        "default-src 'none'",
        f"script-src {' '.join(hashes['script'])}",
        f"style-src {' '.join(hashes['style'])}",
        "img-src blob: data:",
        "media-src blob:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",  # so that no text can become markup, even by a mistake of ours
    ]
    if is_served:
        directives.append("connect-src 'self'")
    policy = "; ".join(directives)
    return Page(html.replace("{{policy}}", policy, 1), policy)
