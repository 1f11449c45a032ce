"""Plays an agent until it has sent the bytes in the first argument. Prints the transcript's milliseconds and MB."""

import json
import os
import sys
from http.client import HTTPConnection

from gemini_mock import MockServer

from ..inputs import Inputs
from ..measuring import Stopwatch, require
from ..processes import Usage
from ..traffic import HEADERS, UNARY, encode, message, parts_of


def play(server: MockServer, size: int) -> int:
    """The number of calls that it took."""
    inputs = Inputs(size)
    tools = [{"functionDeclarations": [{"name": "read_page"}]}]
    contents = [message("user", {"text": inputs.prose(50)})]
    connection = HTTPConnection(*server.address)
    sent = calls = 0
    while sent < size:
        server.reply(inputs.prose(20), calls=[{"name": "read_page", "args": {"title": inputs.name()}}])
        body = encode({"contents": contents, "tools": tools})
        connection.request("POST", UNARY, body, HEADERS)
        parts = parts_of(connection.getresponse().read())
        page = {"url": f"https://example.com/wiki?title={inputs.name()}", "text": inputs.prose(200)}
        result = {"name": "read_page", "id": parts[-1]["functionCall"]["id"], "response": page}
        contents += [message("model", *parts), message("user", {"functionResponse": result})]
        sent += len(body)
        calls += 1
    return calls


with MockServer() as server:
    calls = play(server, int(sys.argv[1]))
    usage = Usage(os.getpid())
    usage.forget_peak()
    before = usage.resident_mb()
    with Stopwatch() as watch:
        transcript = server.transcript(shortened=True)  # as a failed test shows it
    require(f"#{calls} result read_page" in transcript, f"the transcript stops short: {transcript[-500:]}")
    print(json.dumps([watch.ms, usage.peak_mb() - before]))
