"""A reply or an error, as the response to one request."""

from .apis import CODECS
from .failures import Failure, retry_header
from .models import Model
from .reply import Reply
from .request import Request
from .routes import Api
from .variants import PLAIN, VARIANTS, Variant
from .wire import JSON, JSON_UTF8, SSE, Response, documents, json_response

_GAP = 0.002  # long enough for a client to read one write before the next


def variant_for(name: str | None, request: Request) -> Variant:
    """The named variant where it is legal, and the plain delivery elsewhere."""
    variant = VARIANTS[name] if name else PLAIN
    return variant if request.route.api in variant.apis and request.form in variant.forms else PLAIN


def render(reply: Reply, request: Request, model: Model, variant: Variant, *, event_ids: bool = False) -> Response:
    codec = CODECS[request.route.api]
    reply = variant.reshape(reply)
    if request.form == "unary":
        document = codec.unary(reply, request)
        return codec.document_response(variant.documents([document])[0] if variant.documents else document)
    frames = codec.events(reply, request, model)
    if variant.documents or event_ids:
        events = documents(b"".join(frames))
        events = variant.documents(events) if variant.documents else events
        if event_ids:
            events = [{"event_id": event_id(number), **event} for number, event in enumerate(events)]
        frames = [codec.frame(event) for event in events]
    if request.form == "array":
        items = [b",\r\n" + frame.removeprefix(b"data: ").rstrip() + b"\n" for frame in frames]
        items[0] = b"[" + items[0].removeprefix(b",\r\n")
        items[-1] += b"]"
        return Response(200, [(b"content-type", JSON_UTF8)], items)
    return Response(200, [(b"content-type", SSE)], [*frames, *codec.closing])


def event_id(number: int) -> str:
    return f"event_{number + 1}"


def vary_bytes(response: Response, variant: Variant) -> None:
    if variant.pieces:
        response.pieces = variant.pieces(response.pieces)
    if variant.separate_writes:
        response.interval = response.interval or _GAP


def render_failure(failure: Failure, request: Request) -> Response:
    """An error that Gemini itself would send."""
    response = CODECS[request.route.api].error(failure, request.form)
    response.headers += retry_header(failure.status, failure.retry_after)
    return response


def render_notice(api: Api, message: str, status: int = 400) -> Response:
    """An error of our own: always one JSON object, the only form whose message every SDK shows."""
    document = CODECS[api].error_document(Failure(status, f"gemini-mock: {message}"))
    response = json_response(document, status, JSON)
    response.headers += retry_header(status)
    return response
