"""The files that a request holds or refers to, in one form whatever the API."""

from typing import Any, NamedTuple

from .request import Request
from .routes import WITH_PARTS
from .signatures import canonical, decode
from .steps import Step
from .wire import as_list


class Attachment(NamedTuple):
    """It has either a `uri` or, if it was sent inline, `data`."""

    mime_type: str | None
    uri: str | None = None
    data: bytes | None = None

    def __repr__(self) -> str:
        place = self.uri or f"{len(self.data or b''):,} bytes"
        return f"<Attachment {self.mime_type} {place}>"


def attachments(request: Request) -> list[Attachment]:
    """In the order of the conversation, with those inside function results."""
    found = []
    for step in request.steps:
        for item in _items_of(step, request):
            attachment = _read(item)
            if attachment:
                found.append(attachment)
    return found


def _items_of(step: Step, request: Request) -> list[Any]:
    if step.kind in ("media", "other"):
        return [step.value]
    if step.kind != "result":
        return []
    if request.route.api in WITH_PARTS:
        return as_list((step.extra or {}).get("functionResponse", {}).get("parts"))
    if type(step.value) is list:  # a list of content. An object is the function's own data
        return [item for item in step.value if type(item) is dict and "type" in item]
    return []


def _read(item: Any) -> Attachment | None:
    if type(item) is not dict:
        return None
    for wrapper in ("inlineData", "fileData", "image_url", "input_audio", "file"):
        if type(item.get(wrapper)) is dict:
            item = item[wrapper]
            break
    mime_type = _text(item, "mime_type", "mimeType")
    audio_format = _text(item, "format")
    if audio_format and not mime_type:
        mime_type = f"audio/{audio_format}"
    uri = _text(item, "uri", "fileUri", "url", "image_url", "file_id")
    data = _text(item, "data", "file_data")
    for text in (uri, data):
        if text and text.startswith("data:"):
            header, _, data = text.removeprefix("data:").partition(",")
            mime_type, uri = header.removesuffix(";base64") or None, None
    if uri:
        return Attachment(mime_type, uri)
    if data:
        return Attachment(mime_type, data=decode(canonical(data)))
    return None


def _text(item: dict[str, Any], *names: str) -> str | None:
    for name in names:
        value = item.get(name)
        if type(value) is str and value:
            return value
    return None
