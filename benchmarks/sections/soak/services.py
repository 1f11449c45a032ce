"""What a client does with each service. It deletes what it creates, since each service holds only so much.

Each function takes a prompt that is used nowhere else, and the text that a script answers it with.
"""

import json
from urllib.parse import urlsplit

from websockets.asyncio.client import connect

from ... import traffic
from ...measuring import require
from ...traffic import EMBEDDING_MODEL, MODEL, UNARY, encode, message
from .connection import Connection

_PADDING = "Close the gate. " * 1200  # a cache has a minimum size


async def use_file(connection: Connection, namespace: str, prompt: str, answer: str) -> None:
    call, content = connection.call, prompt.encode()
    start = traffic.start_of_upload(len(content), "text/plain")
    await call(f"{namespace}/upload/v1beta/files", encode({"file": {"displayName": prompt}}), headers=start)
    url = urlsplit(connection.headers["x-goog-upload-url"])
    last_part = traffic.part_of_upload(0, is_last=True)
    file = json.loads(await call(f"{url.path}?{url.query}", content, headers=last_part, has=prompt))["file"]
    attachment = {"fileData": {"fileUri": file["uri"], "mimeType": "text/plain"}}
    await call(namespace + UNARY, traffic.prompt(prompt, attachment), has=answer)
    await call(f"{namespace}/v1beta/{file['name']}", method="DELETE")


async def use_cache(connection: Connection, namespace: str, prompt: str, answer: str) -> None:
    call = connection.call
    cache = {"model": f"models/{MODEL}", "displayName": prompt, "contents": [message("user", {"text": _PADDING})]}
    name = json.loads(await call(f"{namespace}/v1beta/cachedContents", encode(cache), has=prompt))["name"]
    question = {"cachedContent": name, "contents": [message("user", {"text": prompt})]}
    await call(namespace + UNARY, encode(question), has=answer)
    await call(f"{namespace}/v1beta/{name}", method="DELETE")


async def use_store(connection: Connection, namespace: str, prompt: str, answer: str) -> None:
    call = connection.call
    created = await call(f"{namespace}/v1beta/fileSearchStores", encode({"displayName": prompt}), has=prompt)
    path = f"{namespace}/v1beta/{json.loads(created)['name']}"
    await call(path, method="GET", has=prompt)
    await call(path, method="DELETE")


async def embed(connection: Connection, namespace: str, prompt: str, answer: str) -> None:
    path = f"{namespace}/v1beta/models/{EMBEDDING_MODEL}:embedContent"
    body = encode({"content": message("user", {"text": prompt}), "outputDimensionality": 128})
    first = await connection.call(path, body, has="values")
    require(await connection.call(path, body) == first, f"{prompt!r} got two vectors")


async def run_batch(connection: Connection, namespace: str, prompt: str, answer: str) -> None:
    call = connection.call
    created = await call(f"{namespace}/v1beta/models/{MODEL}:batchGenerateContent", traffic.inline_batch([prompt] * 3))
    path = f"{namespace}/v1beta/{json.loads(created)['name']}"
    await call(path, method="GET", has="RUNNING")
    await call(path, method="GET", has=answer)
    await call(path, method="DELETE")


async def talk_live(connection: Connection, namespace: str, prompt: str, answer: str) -> None:
    async with connect(f"ws://{connection.address}{namespace}{traffic.LIVE}", compression=None) as socket:
        await socket.send(traffic.LIVE_SETUP)
        await socket.send(traffic.live_text(prompt))
        connection.sent += 1
        messages = [json.loads(await socket.recv())]
        while not traffic.ends_turn(messages[-1]):
            messages.append(json.loads(await socket.recv()))
    require(traffic.spoken_in(messages) == answer, f"{prompt!r} was answered with {traffic.spoken_in(messages)!r}")


USES = (use_file, use_cache, use_store, embed, run_batch, talk_live)
