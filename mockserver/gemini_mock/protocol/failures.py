"""Errors in Gemini's words, before an API has wrapped them in its envelope."""

from collections.abc import Sequence

from msgspec import Struct

from .routes import Route
from .tables import table
from .wire import Json

QUICK_RETRY = 0.001


class Failure(Struct, gc=False):
    status: int
    message: str
    code: str = ""  # the Interactions code, where the status does not imply it
    details: Sequence[Json] = ()
    retry_after: float = QUICK_RETRY
    front_door: bool = False

    def google_error(self) -> Json:
        error = {"code": self.status, "message": self.message, "status": self._names()[0]}
        return {"error": {**error, "details": self.details} if self.details else error}

    def interactions_error(self) -> Json:
        return {"error": {"message": self.message, "code": self.code or self._names()[1]}}

    def _names(self) -> Sequence[str]:
        names: Sequence[str] = table("errors")["statuses"].get(str(self.status), ("UNKNOWN", "api_error"))
        return names


class Refusal(Exception):
    """Raised where a reply cannot be produced and Gemini would send this error in its place."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def failure(error: str, route: Route, /, **values: object) -> Failure:
    """The error of that name in `errors.toml`."""
    row = table("errors")["messages"][error]
    text = row.get(route.api) or (route.vertex and row.get("vertex")) or row["message"]
    return Failure(
        row.get("status", 400),
        text.format(**values),
        row.get("code", ""),
        row.get("details", ()),
        front_door=row.get("front_door", False),
    )


def http_failure(
    status: int, route: Route, model: str, quota: str = "minute", retry_after: float = QUICK_RETRY
) -> Failure:
    """What Gemini typically says with this status."""
    errors = table("errors")
    delay = f"{retry_after:.9f}".rstrip("0").rstrip(".") + "s"
    result = Failure(status, "", retry_after=retry_after)
    if str(status) in errors["messages"]:
        result.message = failure(str(status), route, model=model, quota=quota, delay=delay).message
    else:
        result.message = result.google_error()["error"]["status"].replace("_", " ").capitalize() + "."
    if status == 429:
        violation = {"quotaId": errors["quotas"][quota], "quotaDimensions": {"location": "global", "model": model}}
        result.details = [
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
        ]
    return result


def retry_header(status: int, seconds: float = QUICK_RETRY) -> list[tuple[bytes, bytes]]:
    """SDKs that retry obey this header, so their back-off does not make a test sleep."""
    retried = status in (408, 409, 429) or status >= 500
    return [(b"retry-after-ms", b"%d" % max(1, round(seconds * 1000)))] if retried else []
