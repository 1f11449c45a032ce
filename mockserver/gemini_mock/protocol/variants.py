"""Other legal ways to deliver the same reply."""

import re
from collections.abc import Callable
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from .interactions.writing import argument_deltas
from .reply import Reply
from .routes import Api, Form
from .shaping import drop_summaries
from .signatures import SIGNATURE_BYTES
from .steps import Step, whole_pieces
from .wire import Json, without

_ALL: tuple[Api, ...] = ("generateContent", "interactions", "openai")
_MOST_WRITES = 64


class Variant(Struct, frozen=True):
    """A change to the steps, to the JSON documents or to the bytes, in that order of rendering."""

    name: str
    summary: str
    evidence: str
    apis: tuple[Api, ...]
    forms: tuple[Form, ...] = ("sse", "array")
    steps: Callable[[list[Step]], list[Step]] | None = None
    documents: Callable[[list[Json]], list[Json]] | None = None
    pieces: Callable[[list[bytes]], list[bytes]] | None = None
    separate_writes: bool = False
    signature_bytes: int = SIGNATURE_BYTES

    def reshape(self, reply: Reply) -> Reply:
        if not self.steps:
            return reply
        return replace(reply, candidates=[replace(each, steps=self.steps(each.steps)) for each in reply.candidates])


def _empty_summary(documents: list[Json]) -> list[Json]:
    for document in documents:
        for step in [*document.get("steps", ()), document.get("step", {})]:
            if step.get("type") == "thought":
                step["summary"] = []
    return documents


def _content_in_start(events: list[Json]) -> list[Json]:
    kept: list[Json] = []
    for event in events:
        delta = event.get("delta", {})
        step = kept[-1].get("step", {}) if kept else {}
        if event.get("step", {}).get("type") == "thought":
            event["step"]["signature"] = ""
        if step and delta.get("type") == "thought_summary" and "summary" not in step:
            step["summary"] = [delta["content"]]
        elif step and delta.get("type") == "text" and "content" not in step:
            step["content"] = [delta]
        elif event["event_type"] != "interaction.status_update":
            kept.append(event)
    return kept


def _created_without_status(events: list[Json]) -> list[Json]:
    del events[0]["interaction"]["status"]
    return events


def _split_arguments(events: list[Json]) -> list[Json]:
    split: list[Json] = []
    for event in events:
        if event.get("delta", {}).get("type") == "arguments_delta":
            split += [{**event, "delta": delta} for delta in argument_deltas(event["delta"]["arguments"], 3)]
        else:
            split.append(event)
    return split


def _partless_last_chunk(chunks: list[Json]) -> list[Json]:
    *earlier, last = chunks
    parts = [
        part for chunk in chunks for each in chunk.get("candidates", ()) for part in each["content"].get("parts", ())
    ]
    if not parts or any("functionCall" in part for part in parts):  # recordings show it after text only
        return chunks
    spoken = [
        {"content": each["content"], "index": each["index"]}
        for each in last["candidates"]
        if each["content"].get("parts", [{"text": ""}]) != [{"text": ""}] or not earlier
    ]
    silent = [{**each, "content": {"role": "model"}} for each in last["candidates"]]
    return [*earlier, *([{**last, "candidates": spoken}] if spoken else []), {**last, "candidates": silent}]


def _one_chunk(documents: list[Json]) -> list[Json]:
    for candidate in documents[-1].get("candidates", ()):
        own = [each for chunk in documents for each in chunk["candidates"] if each["index"] == candidate["index"]]
        parts: list[Json] = []
        for part in [part for each in own for part in each["content"].get("parts", ())]:
            if parts and part.get("text") == "" and parts[-1].keys() == {"text"}:
                parts[-1] = {**part, **parts[-1]}
            elif not parts or part != {"text": ""}:
                parts.append(part)
        if parts:
            candidate["content"] = {"parts": parts, "role": "model"}
    return documents[-1:] if "candidates" in documents[-1] else documents


def _usage_last(chunks: list[Json]) -> list[Json]:
    return [*({**chunk, "usageMetadata": {"trafficType": "ON_DEMAND"}} for chunk in chunks[:-1]), chunks[-1]]


def _rechunk(cut: Callable[[Step], list[object]]) -> Callable[[list[Step]], list[Step]]:
    return lambda steps: [replace(step, chunks=cut(step)) for step in steps]


def _characters(step: Step) -> list[object]:
    return [each for piece in step.pieces for each in (piece if type(piece) is str else [piece])]


def _change_calls(change: Callable[[Json], Json]) -> Callable[[list[Json]], list[Json]]:
    def documents(chunks: list[Json]) -> list[Json]:
        for candidate in [each for chunk in chunks for each in chunk.get("candidates", ())]:
            for part in candidate["content"].get("parts", ()):
                if "functionCall" in part:
                    part["functionCall"] = change(part["functionCall"])
        return chunks

    return documents


def _without_empty_content(chunks: list[Json]) -> list[Json]:
    for candidate in chunks[-1].get("candidates", ()):
        if not candidate["content"]:
            del candidate["content"]
    return chunks


def _split_reads(pieces: list[bytes]) -> list[bytes]:
    """Cut inside characters and line ends, and in the middle of each event."""
    body = b"".join(pieces)
    inside_characters = [match.end() for match in re.finditer(rb"[\xc2-\xf4]", body)]
    inside_line_ends = [match.end() for match in re.finditer(rb"\r(?=\n)|\n(?=\r?\n)", body)]
    middles, offset = [], 0
    for piece in pieces:
        middles.append(offset + len(piece) // 2)
        offset += len(piece)
    cuts = {0, len(body)}
    for kind in (inside_characters, inside_line_ends, middles):
        cuts.update(kind[:: 1 + 3 * len(kind) // _MOST_WRITES])
    edges = sorted(cuts)
    return [body[start:end] for start, end in pairwise(edges)]


_ANY_FORM: tuple[Form, ...] = ("unary", "sse", "array")
_GUIDE = "Google's thinking guide"

PLAIN = Variant("plain", "The reply as Gemini usually sends it.", "Recordings.", _ALL, _ANY_FORM)
_TABLE = (
    PLAIN,
    Variant(
        "no-summary",
        "Thoughts have no summary, though one was asked for.",
        f"{_GUIDE}: a summary may be absent.",
        _ALL,
        _ANY_FORM,
        steps=drop_summaries,
    ),
    Variant(
        "empty-summary",
        "Thoughts have `summary: []`.",
        f"{_GUIDE}: a summary may be empty.",
        ("interactions",),
        _ANY_FORM,
        steps=drop_summaries,
        documents=_empty_summary,
    ),
    Variant(
        "content-in-start",
        "`step.start` already holds the first text or summary, and a blank signature. No status update.",
        f"{_GUIDE}: its sample stream.",
        ("interactions",),
        documents=_content_in_start,
    ),
    Variant(
        "keep-alive",
        "`: keep-alive` comments come before the first event.",
        "Recordings of Interactions streams.",
        ("interactions",),
        pieces=lambda pieces: [b": keep-alive\n\n", b": keep-alive\n\n", *pieces],
    ),
    Variant(
        "created-without-status",
        "`interaction.created` has no `status`.",
        "Recordings of Interactions streams.",
        ("interactions",),
        documents=_created_without_status,
    ),
    Variant(
        "split-arguments",
        "A call's arguments come in several `arguments_delta` events.",
        "Google's SDK documents `arguments_delta` as a piece of the JSON text.",
        ("interactions",),
        documents=_split_arguments,
    ),
    Variant(
        "partless-last-chunk",
        "After a text answer, the finish reason comes in a last chunk with no parts.",
        "Recordings of Gemini 2.5.",
        ("generateContent",),
        documents=_partless_last_chunk,
    ),
    Variant(
        "usage-last",
        "Only the last chunk has token counts.",
        "Recordings from Vertex.",
        ("generateContent",),
        documents=_usage_last,
    ),
    Variant(
        "no-call-ids",
        "Function calls have no `id`.",
        "Recordings of Gemini 2.5 and early Gemini 3.",
        ("generateContent",),
        _ANY_FORM,
        documents=_change_calls(lambda call: without(call, "id")),
    ),
    Variant(
        "absent-arguments",
        "A call with no arguments has no `args` key.",
        "A bug report from Vertex; Google's SDK marks the field optional.",
        ("generateContent",),
        _ANY_FORM,
        documents=_change_calls(lambda call: call if call.get("args") else without(call, "args")),
    ),
    Variant(
        "absent-content",
        "A candidate that was stopped before it said anything has no `content` key.",
        "A recording from Vertex.",
        ("generateContent",),
        _ANY_FORM,
        documents=_without_empty_content,
    ),
    Variant(
        "one-chunk",
        "Each text comes whole. On generateContent the entire reply is one chunk.",
        "Recordings of short replies.",
        _ALL,
        steps=_rechunk(whole_pieces),
        documents=_one_chunk,
    ),
    Variant(
        "per-character",
        "One chunk for each character.",
        "Recordings have chunks of one character; Google promises no size.",
        _ALL,
        steps=_rechunk(_characters),
    ),
    Variant(
        "long-signature",
        "Scripted signatures are 40,000 characters long. Recorded ones stay as they are.",
        "In recordings a signature grows with the reasoning; Google states no limit.",
        _ALL,
        _ANY_FORM,
        signature_bytes=29_999,
    ),
    Variant(
        "split-reads",
        "Writes end inside UTF-8 characters, line ends and events.",
        "HTTP promises no read boundaries, and recordings hold unescaped UTF-8.",
        _ALL,
        _ANY_FORM,
        pieces=_split_reads,
        separate_writes=True,
    ),
)
VARIANTS = {variant.name: variant for variant in _TABLE}
