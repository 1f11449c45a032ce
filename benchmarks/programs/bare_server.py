"""The floor, and the upstream to record from: answers each question by its number, and parses nothing."""

import sys
from functools import cache

import uvicorn

from .. import traffic

_reply = cache(traffic.reply)


async def app(scope, receive, send) -> None:
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message["body"], message["more_body"]
    reply = _reply(traffic.number_in(body))
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(reply))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": reply})


uvicorn.run(app, port=int(sys.argv[-1]), lifespan="off", log_level="warning", timeout_keep_alive=3600)
