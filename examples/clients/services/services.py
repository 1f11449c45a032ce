"""Upload, cache, embed and batch with google-genai for Python, asserted against replies.yaml."""

import io
import json
import os

from google import genai
from google.genai import types

assert os.environ["GOOGLE_GEMINI_BASE_URL"].startswith(os.environ["GEMINI_MOCK_URL"]), "run this under gemini-mock run"

MODEL = "gemini-3.8-flash"
HANDBOOK = b"We give refunds within 30 days.\n" * 1000
client = genai.Client(vertexai=False)


def upload(content: bytes, mime_type: str) -> types.File:
    return client.files.upload(file=io.BytesIO(content), config={"mime_type": mime_type})


def run_batch(source: str | list[dict[str, str]]) -> types.BatchJobDestination:
    job = client.batches.create(model=MODEL, src=source)
    while not job.done:
        job = client.batches.get(name=job.name)
    assert job.state == "JOB_STATE_SUCCEEDED"
    return job.dest


def similarity(first: types.ContentEmbedding, second: types.ContentEmbedding) -> float:
    return sum(a * b for a, b in zip(first.values, second.values, strict=True))


file = upload(HANDBOOK, "text/plain")
assert client.files.get(name=file.name).size_bytes == len(HANDBOOK)

cache = client.caches.create(model=MODEL, config={"contents": [file]})
reply = client.models.generate_content(
    model=MODEL, contents="Can I get a refund?", config={"cached_content": cache.name}
)
assert reply.text == "Within 30 days."
assert reply.usage_metadata.cached_content_token_count == cache.usage_metadata.total_token_count
client.caches.delete(name=cache.name)
client.files.delete(name=file.name)

texts = ["When do you give refunds?", "We give refunds within 30 days.", "The shop opens at nine."]
question, near, far = client.models.embed_content(model="gemini-embedding-001", contents=texts).embeddings
assert len(question.values) == 3072
assert similarity(question, near) > similarity(question, far)

inline = run_batch([{"contents": "The capital of Norway?"}, {"contents": "The capital of Peru?"}])
assert [each.response.text for each in inline.inlined_responses] == ["Oslo", "Lima"]

line = {"key": "peru", "request": {"contents": [{"parts": [{"text": "The capital of Peru?"}]}]}}
output = run_batch(upload(json.dumps(line).encode(), "application/jsonl").name)
result = json.loads(client.files.download(file=output.file_name))
assert (result["key"], result["response"]["candidates"][0]["content"]["parts"][0]["text"]) == ("peru", "Lima")

print("Python uploaded, cached, embedded and batched.")
