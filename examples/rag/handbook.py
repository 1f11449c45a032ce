"""Answers questions about one document. The whole text is cached, and the nearest paragraphs are quoted."""

from contextlib import ExitStack, suppress
from pathlib import Path

from google import genai
from google.genai import errors, types
from pydantic import BaseModel

MODEL = "gemini-3.8-flash"
EMBEDDING_MODEL = "gemini-embedding-001"
INSTRUCTION = "Answer from the handbook, and give the numbers of the paragraphs that you used."
MOST_TEXTS_IN_A_CALL = 100
PARAGRAPHS_QUOTED = 2


class Answer(BaseModel):
    text: str
    paragraphs: list[int]


class Handbook:
    """Use it as a context manager, so that the file and the cache are deleted."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._client = genai.Client()
        pieces = path.read_text(encoding="utf-8").split("\n\n")
        self._paragraphs = [piece.strip() for piece in pieces if piece.strip()]

    def __enter__(self) -> "Handbook":
        with ExitStack() as cleanup:
            self._file = self._client.files.upload(file=self._path, config={"mime_type": "text/plain"})
            cleanup.callback(self._client.files.delete, name=self._file.name)
            self._cache = self._new_cache()
            cleanup.callback(self._delete_cache)
            self._vectors = self._embed(self._paragraphs, "RETRIEVAL_DOCUMENT")
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def ask(self, question: str) -> Answer:
        quotes = [f"[{index + 1}] {self._paragraphs[index]}" for index in self._nearest(question)]
        config = types.GenerateContentConfig(
            cached_content=self._live_cache().name, response_mime_type="application/json", response_schema=Answer
        )
        reply = self._client.models.generate_content(
            model=MODEL, contents="\n".join([*quotes, question]), config=config
        )
        return Answer.model_validate_json(reply.text)

    def _nearest(self, question: str) -> list[int]:
        (asked,) = self._embed([question], "RETRIEVAL_QUERY")
        scores = [_similarity(asked, vector) for vector in self._vectors]
        ranking = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        return ranking[:PARAGRAPHS_QUOTED]

    def _embed(self, texts: list[str], task: str) -> list[list[float]]:
        vectors = []
        for start in range(0, len(texts), MOST_TEXTS_IN_A_CALL):
            some = texts[start : start + MOST_TEXTS_IN_A_CALL]
            reply = self._client.models.embed_content(model=EMBEDDING_MODEL, contents=some, config={"task_type": task})
            vectors += [embedding.values for embedding in reply.embeddings]
        return vectors

    def _new_cache(self) -> types.CachedContent:
        config = types.CreateCachedContentConfig(contents=[self._file], system_instruction=INSTRUCTION, ttl="600s")
        return self._client.caches.create(model=MODEL, config=config)

    def _live_cache(self) -> types.CachedContent:
        try:
            self._client.caches.get(name=self._cache.name)
        except errors.ClientError as error:
            if error.code != 403:  # which is what Gemini says of a cache that has expired
                raise
            self._cache = self._new_cache()
        return self._cache

    def _delete_cache(self) -> None:
        with suppress(errors.ClientError):  # it may have expired
            self._client.caches.delete(name=self._cache.name)


def _similarity(first: list[float], second: list[float]) -> float:
    """Whole vectors have length 1, so this is their cosine."""
    return sum(a * b for a, b in zip(first, second, strict=True))
