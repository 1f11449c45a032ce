"""What is removed from URLs, headers and bodies."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ..bodies import as_text
from ..exchange import CassetteError, Exchange
from ..spans import Edit, Span, merged, replaced
from . import credentials
from .json_strings import JSON_STRING, decoded, raw_spans
from .projects import Projects

PLACEHOLDER = "REDACTED"  # needs no escaping in JSON, YAML or a URL

_REQUEST_HEADERS = re.compile(r"content-type|x-goog-upload-(?:command|protocol|offset)")
_RESPONSE_HEADERS = re.compile(r"content-type|retry-after|location|x-goog-upload-.+")
_USER_INFO = re.compile(r"\A(\w+://)[^/?#]*@")

_OPENS_WITH_OBJECT = re.compile(r'\s*+(?:(?:event|id|retry|):.*+\s*+)*+(?:data:)?[\s\[]*+\{\s*+["}]')
_BASE64 = re.compile(r"(?:data:[\w/+.;=-]+;base64,)?[\w+/-]+=*", re.ASCII)
_SIGNATURE_KEYS = {"thoughtSignature", "thought_signature"}
_MEDIA_KEYS = {"bytesBase64Encoded", "imageBytes", "videoBytes", "b64_json"}
# A tool's arguments use these names too, so it takes a neighbouring field to make the value opaque.
_COMMON_KEYS = {"data", "signature"}
_NEIGHBOUR = re.compile(r'"(?:mime_?[tT]ype|format|thought\w*|image|audio|video|document)"')
_SIGNATURE_LENGTH = 32  # no neighbour is needed for a `signature` this long


class Redactor:
    """Removes the credentials that it has seen, Vertex projects, and whatever the user's patterns match."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = [_compiled(pattern) for pattern in patterns]
        if self._patterns:  # so that a pattern which matches part of a placeholder changes nothing
            self._patterns.append(re.compile(PLACEHOLDER))
        self._credentials = credentials.Credentials()
        self._projects = Projects()

    def learn(self, url: str, request_headers: Mapping[str, str]) -> None:
        """Remember a call's credentials and project, to remove them wherever else they turn up."""
        self._credentials.learn(url, request_headers)
        self._projects.learn(url)

    def exchange(self, exchange: Exchange) -> Exchange:
        """A copy that is safe to commit."""
        self._credentials.learn("", exchange.headers)
        self.learn(exchange.url, exchange.request_headers)
        return replace(
            exchange,
            url=self._url(exchange.url),
            request_body=exchange.request_body and self.body(exchange.request_body),
            body=self.body(exchange.body),
            request_headers=self._headers(exchange.request_headers, _REQUEST_HEADERS),
            headers=self._headers(exchange.headers, _RESPONSE_HEADERS),
            notes=dict(exchange.notes),
        )

    def body(self, data: bytes) -> bytes:
        """JSON and event streams stay parsable. A binary body loses only credentials."""
        self._credentials.learn_from_tools(data)
        text = as_text(data)
        if text is None:
            return self._without_credentials(data.decode("latin-1")).encode("latin-1")
        return self._redacted(text).encode()

    def text(self, text: str) -> str:
        """A URL, a log line or any other text. Here a `?key=` is hidden whatever its length."""
        keys = ((match.span("value"), PLACEHOLDER) for match in credentials.IN_QUERY.finditer(text))
        return self._redacted(replaced(text, keys))

    def _url(self, url: str) -> str:
        address, _, query = _USER_INFO.sub(r"\1", url).partition("?")
        kept = "&".join(pair for pair in query.split("&") if not credentials.IN_QUERY.match("?" + pair, 1))
        return self._redacted(f"{address}?{kept}" if kept else address)

    def _headers(self, headers: Mapping[str, str], wanted: re.Pattern[str]) -> dict[str, str]:
        return {
            name.lower(): self._url(value) if "://" in value or value[:1] == "/" else self._without_credentials(value)
            for name, value in headers.items()
            if wanted.fullmatch(name.lower())
        }

    def _without_credentials(self, text: str) -> str:
        return _hidden(text, merged(_find_all(self._credentials.within(text), text)))

    def _redacted(self, text: str) -> str:
        secrets = self._credentials.within(text)
        if not (secrets or self._patterns or "projects" in text):
            return text
        if _is_json_or_events(text):
            return replaced(text, self._edits_in_json(text, secrets))
        return _hidden(text, self._spans(text, secrets))

    def _spans(self, text: str, secrets: list[str]) -> list[Span]:
        matches = (match.span() for pattern in self._patterns for match in pattern.finditer(text))
        return merged([*_find_all(secrets, text), *self._projects.find(text), *matches])

    def _edits_in_json(self, text: str, secrets: list[str]) -> Iterator[Edit]:
        key, done = "", 0
        for string in JSON_STRING.finditer(text):
            yield from _edits_between_strings(text, (done, string.start()), secrets)
            raw, offset, done = string["raw"], string.start("raw"), string.end()
            value = decoded(raw)
            if string["colon"]:
                key, spans = value, merged(_find_all(secrets, value))
            elif _is_opaque(key, value, string) and value not in secrets:
                continue
            else:
                spans = self._spans(value, secrets)
            if spans:
                yield from (((offset + start, offset + end), PLACEHOLDER) for start, end in raw_spans(raw, spans))
        yield from _edits_between_strings(text, (done, len(text)), secrets)


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise CassetteError(f"the redaction pattern {pattern!r} is not a regular expression: {error}") from error


def _find_all(secrets: list[str], text: str) -> list[Span]:
    return [span for secret in secrets if len(text) >= len(secret) for span in credentials.find(secret, text)]


def _hidden(text: str, spans: list[Span]) -> str:
    return replaced(text, ((span, PLACEHOLDER) for span in spans))


def _is_json_or_events(text: str) -> bool:
    if _OPENS_WITH_OBJECT.match(text):  # it need not parse: a reply that was cut short has signatures to protect too
        return True
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return text.lstrip()[0] in '["'


def _edits_between_strings(text: str, gap: Span, secrets: list[str]) -> Iterator[Edit]:
    """Outside strings, a credential is in an event's comment, or is a number that must stay one."""
    between = text[gap[0] : gap[1]]
    for start, end in merged(_find_all(secrets, between)):
        yield (gap[0] + start, gap[0] + end), "1" if between[start:end].isdecimal() else PLACEHOLDER


def _is_opaque(key: str, value: str, string: re.Match[str]) -> bool:
    """Whether a value is a signature or base64 media, which one changed character would ruin."""
    if key in _COMMON_KEYS:
        before = string.string[max(0, string.start() - 200) : string.start()].rpartition("{")[2]
        after = string.string[string.end() : string.end() + 200].partition("}")[0]
        expected = _NEIGHBOUR.search(before + after) or (key == "signature" and len(value) >= _SIGNATURE_LENGTH)
    else:
        expected = key in _SIGNATURE_KEYS or key in _MEDIA_KEYS or value.startswith("data:")
    return bool(expected and _BASE64.fullmatch(value))
