"""Large requests to the model."""

import base64
import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ... import servers, traffic
from ...inputs import Inputs
from ...measuring import Bench, require
from ...processes import tail
from ...traffic import UNARY, message
from .trials import MB, Trial, Work, in_server, scripted_server

_TOOLS = [{"functionDeclarations": [{"name": "lookup"}]}]
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"  # the rules refuse an image that does not start as one
_CALL = {"when": {"text": "Look up"}, "calls": [{"name": "lookup", "args": {"key": "fox"}}]}


@contextmanager
def _history(bench: Bench, turns: int, foreign: bool) -> Iterator[Trial]:
    with scripted_server(bench, _CALL) as server:
        # Asked for one by one: playing the conversation through would take quadratic time.
        calls = [_issue(server, turn) for turn in range(turns)]
        if foreign:
            calls = [_foreign(call, turn) for turn, call in enumerate(calls)]
        body = _conversation(calls)
        yield in_server(server, partial(server.ask, 0, body=body))
        del calls[-1]["thoughtSignature"]
        server.post(UNARY, _conversation(calls), status=400)  # proves that the rules read to the end


def _issue(server: servers.Server, turn: int) -> dict:
    body = traffic.encode({"contents": [message("user", {"text": f"Look up {turn}."})], "tools": _TOOLS})
    return traffic.parts_of(server.post(UNARY, body)[0])[0]


def _foreign(call: dict, turn: int) -> dict:
    signature = base64.b64encode(random.Random(turn).randbytes(300)).decode()
    return {"functionCall": {**call["functionCall"], "id": f"foreign-{turn}"}, "thoughtSignature": signature}


def _conversation(calls: list[dict]) -> bytes:
    contents = [message("user", {"text": traffic.question(0)})]
    for call in calls:
        result = {"name": "lookup", "id": call["functionCall"]["id"], "response": {"result": "It jumped."}}
        contents += [message("model", call), message("user", {"functionResponse": result})]
    return traffic.encode({"contents": contents, "tools": _TOOLS})


def _with_image(mb: int) -> bytes:
    data = base64.b64encode(_PNG_SIGNATURE + random.Random(0).randbytes(mb * MB // 4 * 3)).decode()
    return traffic.prompt(traffic.question(0), {"inlineData": {"mimeType": "image/png", "data": data}})


@contextmanager
def _image(bench: Bench, mb: int) -> Iterator[Trial]:
    with scripted_server(bench) as server:
        yield in_server(server, partial(server.ask, 0, body=_with_image(mb)))


@contextmanager
def _too_large(bench: Bench, mb: int) -> Iterator[Trial]:
    with scripted_server(bench) as server:
        yield in_server(server, partial(server.post, UNARY, _with_image(mb), status=413))


@contextmanager
def _miss(bench: Bench, count: int) -> Iterator[Trial]:
    unknown = iter(range(count, 2 * count))  # a new miss each time, and as near to one recording as to the next
    with servers.gemini_mock(traffic.write_cassette(bench.folder / f"{count}.json", count)) as server:
        yield in_server(server, lambda: server.post(UNARY, traffic.request(next(unknown)), status=400))
        require("missed" in server.log.read_text(), f"that was no miss: {tail(server.log)}")


@contextmanager
def _tools(bench: Bench, count: int) -> Iterator[Trial]:
    """The tools are new each time, so that no verdict on them can be remembered."""
    inputs = Inputs(count)

    def request(tools: list[dict]) -> bytes:
        return traffic.encode({"contents": [message("user", {"text": traffic.question(0)})], "tools": tools})

    with scripted_server(bench) as server:
        yield in_server(server, lambda: server.ask(0, body=request(inputs.tools(count))))
        tools = inputs.tools(count)
        tools[0]["functionDeclarations"][-1]["name"] = "not a name"
        server.post(UNARY, request(tools), status=400)  # proves that the rules read to the end


@contextmanager
def _auto(bench: Bench, fields: int) -> Iterator[Trial]:
    """The schema is new each time."""
    inputs = Inputs(fields)

    def send() -> tuple[bytes, float]:
        schema = inputs.schema(fields)
        config = {"responseMimeType": "application/json", "responseJsonSchema": schema}
        body = traffic.encode({"contents": [message("user", {"text": "Fill it in."})], "generationConfig": config})
        reply, ms = server.post(UNARY, body)
        records = json.loads(traffic.text_of(reply))
        require(sum(map(len, records.values())) == fields, f"`auto` left fields out: {reply[:500]!r}")
        return reply, ms

    with scripted_server(bench, {"when": {"text": "Fill it in."}, "auto": True}) as server:
        yield in_server(server, send)


WORKS = (
    Work("Tool history, our signatures", (200, 2000), "turns", partial(_history, foreign=False), rounds=7),
    Work("Tool history, foreign signatures", (200, 2000), "turns", partial(_history, foreign=True), rounds=7),
    Work("Validating tools", (200, 2000), "tools", _tools),
    Work("`auto`", (200, 2000), "fields", _auto),
    Work("Inline image", (2, 20, 100), "MB", _image),
    Work("Inline image, refused with 413", (200,), "MB", _too_large),
    Work("A miss", (5000, 50_000), "exchanges", _miss, rounds=7),
)
