"""Google Cloud projects in resource names, as opposed to folders that are called `projects`."""

import re
from collections.abc import Iterator

from ..spans import Span
from ..urls import split_url
from .credentials import Recent

_SLASH = r"(?:\\*/|%2[fF])"
_NAME = re.compile(rf"projects{_SLASH}(?P<name>(?:[a-z0-9.-]++:)?[\w-]++)(?P<located>{_SLASH}locations{_SLASH})?")
_AFTER_API = re.compile(rf"(?:{_SLASH}v\d(?:(?:alpha|beta)\d*)?|googleapis\.com){_SLASH}\Z")
_INSIDE_PATH = re.compile(r"[\w/\\.~-]\Z")
_NUMBER = re.compile(r"\d{6,}")


class Projects:
    def __init__(self) -> None:
        self._known = Recent()

    def learn(self, url: str) -> None:
        if "projects" in url and (match := _NAME.search(split_url(url)[1])):
            self._known.add(match["name"])

    def find(self, text: str) -> Iterator[Span]:
        for match in _NAME.finditer(text):
            before = text[max(0, match.start() - 24) : match.start()]
            name = match["name"]
            is_resource = match["located"] or _NUMBER.fullmatch(name) or name in self._known
            if _AFTER_API.search(before) or (is_resource and not _INSIDE_PATH.search(before)):
                yield match.span("name")
