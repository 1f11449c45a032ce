"""Every kind of request at once. Each reply must show that it is for the request that asked."""

import asyncio
import json
import random
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import count

from ... import traffic
from ...measuring import Bench, require
from ...servers import Server
from ...traffic import MODEL, STREAM, UNARY, encode
from . import services
from .connection import Connection, connect

REQUESTS, QUICK_REQUESTS = 2_000_000, 30_000  # in a whole run, every store reaches its limit in the first half
_CONNECTIONS = 32
_RECORDED = 200
_TOPICS = 20
_NAMESPACES = ("", "/ns/red", "/ns/green")
_INTERACTIONS = "/v1beta/interactions"

_recording = cache(traffic.reply)


def arguments(bench: Bench) -> list[object]:
    files = {"unary.json": UNARY, "stream.json": STREAM}
    return [traffic.write_cassette(bench.folder / name, _RECORDED, path) for name, path in files.items()]


class Client:
    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self._call = connection.call
        self._random = random.Random(name)
        self._tokens = (f"t{name}x{number}x" for number in count())

    async def do_something(self) -> str:
        (act,) = self._random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        await act(self, self._random.choice(_NAMESPACES), next(self._tokens))
        return act.__name__.replace("_", " ")

    async def hits(self, namespace: str, token: str) -> None:
        number, path = self._random.randrange(_RECORDED), self._random.choice((UNARY, STREAM))
        body = await self._call(namespace + path, traffic.request(number))
        require(body == _recording(number, path), f"not recording {number}: {body[:500]!r}")

    async def scripted(self, namespace: str, token: str) -> None:
        topic, path = self._random.randrange(_TOPICS), self._random.choice((UNARY, STREAM))
        body = await self._call(namespace + path, traffic.prompt(f"Topic {topic}: {token}"))
        require(traffic.text_of(body) == _said(namespace, topic), f"not topic {topic} of {namespace!r}: {body[:500]!r}")

    async def stored_interactions(self, namespace: str, token: str) -> None:
        first = await self._interact(namespace, token)
        second = await self._interact(namespace, f"{token} again", previous_interaction_id=first)
        await self._call(f"{namespace}{_INTERACTIONS}/{first}", method="GET", has=token)
        elsewhere = _NAMESPACES[_NAMESPACES.index(namespace) - 1]
        await self._call(f"{elsewhere}{_INTERACTIONS}/{first}", method="GET", status=404)
        await self._call(f"{namespace}{_INTERACTIONS}/{second}", method="DELETE")  # the first is left to pile up

    async def services_and_live(self, namespace: str, token: str) -> None:
        """Always in one namespace, so that what it remembers of deleted things fills up in the first half."""
        namespace = _NAMESPACES[1]
        topic, use = self._random.randrange(_TOPICS), self._random.choice(services.USES)
        await use(self._connection, namespace, f"Topic {topic}: {token}", _said(namespace, topic))

    async def misses(self, namespace: str, token: str) -> None:
        await self._call(namespace + UNARY, traffic.prompt(token), status=400, has=token)

    async def refusals(self, namespace: str, token: str) -> None:
        body = encode({"model": MODEL, "input": "Topic 0:", "generation_config": {"thinking_level": token}})
        await self._call(namespace + _INTERACTIONS, body, status=400, has=f"'{token}' is not supported")

    async def malformed(self, namespace: str, token: str) -> None:
        whole = traffic.prompt(token)
        cut, mistyped = whole[: self._random.randrange(1, len(whole))], encode({"contents": 7, "input": 7})
        body = self._random.choice((cut, mistyped, b"\xff" + self._random.randbytes(40), b"[" * 500))
        await self._call(namespace + self._random.choice((UNARY, STREAM, _INTERACTIONS)), body, status=400, has="error")

    async def new_namespaces(self, namespace: str, token: str) -> None:
        """As a suite in another language does for each of its tests."""
        await self._call(f"/ns/{token}/__mock/replies", encode({"replies": [{"text": token}]}))
        await self._call(f"/ns/{token}{UNARY}", traffic.prompt("Hello"), has=token)
        await self._call(f"/ns/{token}/__mock/reset")

    async def _interact(self, namespace: str, token: str, **fields: str) -> str:
        topic = self._random.randrange(_TOPICS)
        body = encode({"model": MODEL, "input": f"Topic {topic}: {token}", **fields})
        return json.loads(await self._call(namespace + _INTERACTIONS, body, has=_said(namespace, topic)))["id"]


_WEIGHTS = {
    Client.hits: 40,
    Client.scripted: 20,
    Client.stored_interactions: 10,
    Client.services_and_live: 40,
    Client.misses: 4,
    Client.refusals: 6,
    Client.malformed: 6,
    Client.new_namespaces: 2,
}


def _said(namespace: str, topic: int) -> str:
    return f"On topic {topic}, in '{namespace}'."


async def run(bench: Bench, server: Server, note_memory: Callable[[], None]) -> str:
    async with connect(server) as connection:
        for namespace in _NAMESPACES:
            replies = [
                {"when": {"text": f"Topic {topic}:"}, "text": _said(namespace, topic), "times": "always"}
                for topic in range(_TOPICS)
            ]
            await connection.call(f"{namespace}/__mock/replies", encode({"replies": replies, "embeddings": True}))
    total = QUICK_REQUESTS if bench.quick else REQUESTS
    sent: Counter[str] = Counter()

    async def work(name: str, until: int) -> None:
        async with connect(server) as connection:
            client = Client(connection, name)
            while sent.total() < until:
                before = connection.sent
                kind = await client.do_something()
                sent[kind] += connection.sent - before

    for tenth in range(1, 11):
        await asyncio.gather(*(work(f"{tenth}x{each}", total * tenth // 10) for each in range(_CONNECTIONS)))
        note_memory()
    kinds = ", ".join(f"{kind} {number:,}" for kind, number in sent.most_common())
    return f"{sent.total():,} mixed requests on {_CONNECTIONS} connections: {kinds}."
