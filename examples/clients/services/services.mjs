// Upload, cache, embed and batch with google-genai for JavaScript, asserted against replies.yaml.
import assert from "node:assert/strict";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createPartFromUri, createUserContent, GoogleGenAI } from "@google/genai";

const mock = process.env.GEMINI_MOCK_URL;
assert(mock && process.env.GOOGLE_GEMINI_BASE_URL?.startsWith(mock), "run this under gemini-mock run");

const client = new GoogleGenAI({ vertexai: false });
const model = "gemini-3.8-flash";
const handbook = "We give refunds within 30 days.\n".repeat(1000);

function upload(content, mimeType) {
  return client.files.upload({ file: new Blob([content]), config: { mimeType } });
}

async function download(file) {
  const folder = await mkdtemp(join(tmpdir(), "batch-"));
  try {
    const downloadPath = join(folder, "results.jsonl");
    await client.files.download({ file, downloadPath });
    return await readFile(downloadPath, "utf8");
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function runBatch(src) {
  let job = await client.batches.create({ model, src });
  while (["JOB_STATE_PENDING", "JOB_STATE_RUNNING"].includes(job.state)) {
    job = await client.batches.get({ name: job.name });
  }
  assert.equal(job.state, "JOB_STATE_SUCCEEDED");
  return job.dest;
}

function similarity(first, second) {
  return first.values.reduce((sum, value, index) => sum + value * second.values[index], 0);
}

function textOf(response) {
  return response.candidates[0].content.parts[0].text;
}

const file = await upload(handbook, "text/plain");
assert.equal(Number((await client.files.get({ name: file.name })).sizeBytes), handbook.length);

const contents = [createUserContent(createPartFromUri(file.uri, file.mimeType))];
const cache = await client.caches.create({ model, config: { contents } });
const config = { cachedContent: cache.name };
const reply = await client.models.generateContent({ model, contents: "Can I get a refund?", config });
assert.equal(reply.text, "Within 30 days.");
assert.equal(reply.usageMetadata.cachedContentTokenCount, cache.usageMetadata.totalTokenCount);
await client.caches.delete({ name: cache.name });
await client.files.delete({ name: file.name });

const texts = ["When do you give refunds?", "We give refunds within 30 days.", "The shop opens at nine."];
const { embeddings } = await client.models.embedContent({ model: "gemini-embedding-001", contents: texts });
const [question, near, far] = embeddings;
assert.equal(question.values.length, 3072);
assert(similarity(question, near) > similarity(question, far));

const inline = await runBatch([{ contents: "The capital of Norway?" }, { contents: "The capital of Peru?" }]);
assert.deepEqual(inline.inlinedResponses.map((each) => textOf(each.response)), ["Oslo", "Lima"]);

const line = { key: "peru", request: { contents: [{ parts: [{ text: "The capital of Peru?" }] }] } };
const input = await upload(JSON.stringify(line), "application/jsonl");
const output = await runBatch(input.name);
const result = JSON.parse(await download(output.fileName));
assert.deepEqual([result.key, textOf(result.response)], ["peru", "Lima"]);

console.log("JavaScript uploaded, cached, embedded and batched.");
