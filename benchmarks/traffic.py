"""Synthetic questions and answers, and files that hold them. The peers' interpreter imports this too."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

MODEL = "gemini-3.8-flash"
EMBEDDING_MODEL = "gemini-embedding-001"
UNARY = f"/v1beta/models/{MODEL}:generateContent"
STREAM = f"/v1beta/models/{MODEL}:streamGenerateContent?alt=sse"
LIVE_MODEL = "gemini-3.8-live"
LIVE = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
LIVE_SETUP = json.dumps({"setup": {"model": f"models/{LIVE_MODEL}", "outputAudioTranscription": {}}})
HEADERS = {"content-type": "application/json", "x-goog-api-key": "a-dummy-key-for-loopback"}

EVENTS = 50
_CHUNK = 36  # characters, so that a unary reply comes to 2 KB
_FILLER = "The quick brown fox jumps over the lazy dog. " * EVENTS


def question(number: int) -> str:
    """Of fixed width, so that none is a substring of another: that is how aimock matches."""
    return f"Question {number:06}: what did the fox do?"


def number_in(body: bytes) -> int:
    return int(re.search(rb"Question (\d+)", body)[1])


def answer(number: int) -> str:
    """Its first and last chunks name the question, for load.lua to check."""
    opening, closing = f"Answer {number:06}: ", f" End {number:06}."
    return opening + _FILLER[: EVENTS * _CHUNK - len(opening) - len(closing)] + closing


def chunks(number: int) -> list[str]:
    text = answer(number)
    return [text[at : at + _CHUNK] for at in range(0, len(text), _CHUNK)]


def encode(document: Any) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def message(role: str, *parts: dict) -> dict:
    return {"role": role, "parts": list(parts)}


def prompt(text: str, *attachments: dict) -> bytes:
    return encode({"contents": [message("user", {"text": text}, *attachments)]})


def request(number: int) -> bytes:
    return prompt(question(number))


def reply(number: int, path: str = UNARY) -> bytes:
    """In aimock's own shape, so that a replay sends as many bytes as it does."""
    if path == UNARY:
        return _document(answer(number), is_last=True)
    documents = [_document(text, is_last=at == EVENTS) for at, text in enumerate(chunks(number), 1)]
    return b"".join(b"data: %b\n\n" % document for document in documents)


def _document(text: str, is_last: bool) -> bytes:
    candidate = {"content": message("model", {"text": text}), "index": 0}
    if not is_last:
        return encode({"candidates": [candidate]})
    usage = {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0}
    return encode({"candidates": [{**candidate, "finishReason": "STOP"}], "usageMetadata": usage})


def parts_of(body: bytes) -> list[dict]:
    """From a unary reply or a stream."""
    documents = re.findall(rb"^data: (.*)", body, re.MULTILINE) or [body]
    return [part for each in documents for part in json.loads(each)["candidates"][0]["content"]["parts"]]


def text_of(body: bytes) -> str:
    return "".join(part.get("text", "") for part in parts_of(body))


def start_of_upload(size: int, mime_type: str) -> dict[str, str]:
    """The headers that start a resumable upload."""
    return {
        "x-goog-upload-protocol": "resumable",
        "x-goog-upload-command": "start",
        "x-goog-upload-header-content-length": str(size),
        "x-goog-upload-header-content-type": mime_type,
    }


def part_of_upload(offset: int, is_last: bool) -> dict[str, str]:
    """The headers that go with its bytes."""
    command = "upload"
    if is_last:
        command += ", finalize"
    return {"x-goog-upload-command": command, "x-goog-upload-offset": str(offset)}


def inline_batch(prompts: list[str]) -> bytes:
    requests = [{"request": {"contents": [message("user", {"text": text})]}} for text in prompts]
    return encode({"batch": {"inputConfig": {"requests": {"requests": requests}}}})


def live_text(text: str) -> bytes:
    return encode({"realtimeInput": {"text": text}})


def ends_turn(live_message: dict) -> bool:
    return "turnComplete" in live_message.get("serverContent", {})


def spoken_in(live_messages: list[dict]) -> str:
    contents = [each.get("serverContent", {}) for each in live_messages]
    return "".join(content.get("outputTranscription", {}).get("text", "") for content in contents)


def exchange(number: int, path: str = UNARY, body: bytes = b"") -> dict:
    """As a cassette holds it. Its reply is the usual one for its number, unless a `body` is given."""
    content_type = "application/json" if path == UNARY else "text/event-stream"
    return {
        "request": {
            "method": "POST",
            "uri": f"https://generativelanguage.googleapis.com{path}",
            "headers": {"content-type": ["application/json"]},
            "body": request(number).decode(),
        },
        "response": {
            "status": {"code": 200, "message": "OK"},
            "headers": {"content-type": [content_type]},
            "body": {"string": (body or reply(number, path)).decode()},
        },
    }


def write_cassette(file: Path, count: int, path: str = UNARY, first: int = 0) -> Path:
    exchanges = [exchange(number, path) for number in range(first, first + count)]
    return write(file, {"interactions": exchanges, "version": 1})


def write_script(file: Path, *replies: dict) -> Path:
    return write(file, {"replies": [{**each, "times": "always"} for each in replies]})


def write_aimock_fixtures(file: Path, count: int) -> Path:
    fixtures = [
        {"match": {"userMessage": question(number)}, "response": {"content": answer(number)}, "chunkSize": _CHUNK}
        for number in range(count)
    ]
    return write(file, {"fixtures": fixtures})


def write_llmposter_fixtures(file: Path, count: int) -> Path:
    fixtures = [
        {"match": {"user_message": question(number)}, "response": {"content": answer(number)}}
        for number in range(count)
    ]
    return write(file, {"fixtures": fixtures})


def write(file: Path, document: dict) -> Path:
    is_json = file.suffix == ".json"
    file.write_bytes(encode(document) if is_json else yaml.dump(document, Dumper=yaml.CSafeDumper).encode())
    return file
