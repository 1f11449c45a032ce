"""A vcrpy cassette in JSON."""

import base64
import json
from typing import Any

from ..bodies import as_text
from ..exchange import Exchange
from ..formats.vcrpy import BASE64_NOTES, NOTES_KEY
from .entries import entry_of, merged_notes, request_fields

_LIST = '\n    "interactions": ['  # only the top-level key is indented like this
_ITEM_INDENT = "\n        "


class JsonCassette:
    def __init__(self, text: str) -> None:
        document: dict[str, Any] = json.loads(text) if text else {"version": 1, "interactions": []}
        self._items = [_item(entry) for entry in document["interactions"]]
        self._head, _, self._tail = _dumps({**document, "interactions": []}).encode().partition(_LIST.encode())

    def add(self, exchange: Exchange) -> None:
        entry = entry_of(exchange)
        notes = entry["response"][NOTES_KEY]
        entry["request"]["body"] = _body(exchange.request_body, "request", notes)
        entry["response"]["body"]["string"] = _body(exchange.body, "response", notes)
        self._items.append(_item(entry))

    def content(self) -> bytes:
        return b"".join([self._head, _LIST.encode(), b",".join(self._items), b"\n    ", self._tail, b"\n"])

    @staticmethod
    def with_requests(text: str, changed: dict[int, Exchange]) -> str:
        document = json.loads(text)
        for index, exchange in changed.items():
            request, response = (document["interactions"][index][side] for side in ("request", "response"))
            notes = response[NOTES_KEY] = merged_notes(response, exchange)
            notes.pop(BASE64_NOTES["request"], None)
            fields = request_fields(request, exchange)
            if "body" in fields:
                fields["body"] = _body(fields["body"], "request", notes)
                request.pop("parsed_body", None)
            request.update(fields)
        return _dumps(document) + "\n"


def _body(body: bytes | None, side: str, notes: dict[str, Any]) -> str | None:
    if body is None:
        return None
    if (text := as_text(body)) is not None:
        return text
    notes[BASE64_NOTES[side]] = True
    return base64.b64encode(body).decode()


def _item(entry: dict[str, Any]) -> bytes:
    return ("\n" + _dumps(entry)).replace("\n", _ITEM_INDENT).encode()


def _dumps(value: Any) -> str:
    return json.dumps(value, indent=4, ensure_ascii=False)
