"""Uploads, embeddings and batches. Each is sent as the SDKs send it, but with a plain client whose time is slight."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

from ... import traffic
from ...inputs import Inputs
from ...measuring import Bench, Stopwatch, require
from ...servers import Server
from ...traffic import EMBEDDING_MODEL, MODEL, encode, message
from .trials import MB, Trial, Work, in_server, scripted_server

_UPLOAD_CHUNK = 8 * MB  # as in google-genai
_TEXTS_IN_CALL = 100  # Gemini's limit
_WORDS_IN_TEXT = 100


def _upload(server: Server, content: bytes, mime_type: str) -> tuple[bytes, float]:
    start = traffic.start_of_upload(len(content), mime_type)
    with Stopwatch() as watch:
        _, headers = server.request("POST", "/upload/v1beta/files", encode({"file": {}}), start)
        url = urlsplit(headers["x-goog-upload-url"])
        for offset in range(0, len(content), _UPLOAD_CHUNK):
            end = offset + _UPLOAD_CHUNK
            part = traffic.part_of_upload(offset, is_last=end >= len(content))
            reply, _ = server.request("POST", f"{url.path}?{url.query}", content[offset:end], part)
    require(json.loads(reply)["file"]["sizeBytes"] == str(len(content)), f"the upload is not whole: {reply!r}")
    return reply, watch.ms


@contextmanager
def _one_upload(bench: Bench, mb: int) -> Iterator[Trial]:
    content = random.Random(0).randbytes(MB) * mb
    with scripted_server(bench) as server:
        yield in_server(server, partial(_upload, server, content, "application/pdf"))


@contextmanager
def _many_uploads(bench: Bench, count: int) -> Iterator[Trial]:
    content = Inputs(count).prose(1500).encode()

    def send() -> tuple[bytes, float]:
        return b"", sum(_upload(server, content, "text/plain")[1] for _ in range(count))

    with scripted_server(bench) as server:
        yield in_server(server, send)


def _embed(server: Server, inputs: Inputs, words: int) -> tuple[bytes, float]:
    contents = [message("user", {"text": inputs.prose(words)}) for _ in range(_TEXTS_IN_CALL)]
    requests = [{"model": f"models/{EMBEDDING_MODEL}", "content": content} for content in contents]
    reply, ms = server.post(f"/v1beta/models/{EMBEDDING_MODEL}:batchEmbedContents", encode({"requests": requests}))
    sizes = [len(embedding["values"]) for embedding in json.loads(reply)["embeddings"]]
    require(sizes == [3072] * _TEXTS_IN_CALL, f"not a whole vector for each text: {reply[:500]!r}")
    return reply, ms


@contextmanager
def _many_texts(bench: Bench, count: int) -> Iterator[Trial]:
    inputs = Inputs(count)

    def send() -> tuple[bytes, float]:
        return b"", sum(_embed(server, inputs, _WORDS_IN_TEXT)[1] for _ in range(count // _TEXTS_IN_CALL))

    with scripted_server(bench) as server:
        yield in_server(server, send)


@contextmanager
def _long_texts(bench: Bench, words: int) -> Iterator[Trial]:
    with scripted_server(bench) as server:
        yield in_server(server, partial(_embed, server, Inputs(words), words))


@contextmanager
def _batch(bench: Bench, count: int) -> Iterator[Trial]:
    """From creating an inline job to having its results."""
    inputs = Inputs(count)

    def send() -> tuple[bytes, float]:
        body = traffic.inline_batch([inputs.prose(50) for _ in range(count)])
        with Stopwatch() as watch:
            created, _ = server.post(f"/v1beta/models/{MODEL}:batchGenerateContent", body)
            path = f"/v1beta/{json.loads(created)['name']}"
            server.request("GET", path)
            results, _ = server.request("GET", path)
        require(results.count(traffic.answer(0).encode()) >= count, f"results are missing: {results[:500]!r}")
        server.request("DELETE", path)
        return results, watch.ms

    with scripted_server(bench) as server:
        yield in_server(server, send)


WORKS = (
    Work("One upload", (20, 200), "MB", _one_upload),
    Work("Uploads of 10 KB", (100, 1000), "files", _many_uploads, rounds=1),
    Work("Embedding texts of 100 words", (100, 1000), "texts", _many_texts, rounds=1),
    Work("Embedding 100 texts", (100, 1000), "words each", _long_texts),
    Work("A batch", (1000, 10_000), "requests", _batch, rounds=1),
)
