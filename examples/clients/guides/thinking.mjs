// Each kind of sample in Google's thinking guides, in JavaScript, asserted against replies.yaml.
import assert from "node:assert/strict";
import { GoogleGenAI, ThinkingLevel } from "@google/genai";

const mock = process.env.GEMINI_MOCK_URL;
assert(mock && process.env.GOOGLE_GEMINI_BASE_URL?.startsWith(mock), "run this under gemini-mock run");

// As in the guides, the address and the key come from the environment.
const client = new GoogleGenAI({ vertexai: false });
const model = "gemini-3.8-flash";
const question = "Why is the sky blue?";
const SUMMARY = "Rayleigh scattering is the cause.";
const ANSWER = "Air scatters blue light most.";

function expect(sample, actual, expected) {
  assert.deepEqual(actual, expected, `${sample}: got ${JSON.stringify(actual)}`);
  console.log(`ok  ${sample}`);
}

const join = (items = []) => items.map((item) => item.text ?? "").join("");

async function split(chunks) {
  const parts = [];
  for await (const chunk of chunks) parts.push(...chunk.candidates[0].content.parts);
  return [join(parts.filter((part) => part.thought)), join(parts.filter((part) => !part.thought))];
}

const request = (thinkingConfig) => ({ model, contents: question, config: { thinkingConfig } });
const { models } = client;

expect("generateContent: basic", (await models.generateContent({ model, contents: question })).text, ANSWER);
const summarised = request({ includeThoughts: true });
expect("generateContent: summaries", await split([await models.generateContent(summarised)]), [SUMMARY, ANSWER]);
expect("generateContent: streamed", await split(await models.generateContentStream(summarised)), [SUMMARY, ANSWER]);

const low = await models.generateContent(request({ thinkingLevel: ThinkingLevel.LOW }));
expect("generateContent: level", [low.text, low.usageMetadata.thoughtsTokenCount], [ANSWER, 40]);
const { promptTokenCount, candidatesTokenCount, totalTokenCount } = low.usageMetadata;
expect("generateContent: usage", promptTokenCount + candidatesTokenCount + 40, totalTokenCount);

for (const thinkingBudget of [1024, 0, -1]) {
  const reply = await models.generateContent({ ...request({ thinkingBudget }), model: "gemini-2.5-flash" });
  const thought = reply.usageMetadata.thoughtsTokenCount > 0;
  expect(`generateContent: budget ${thinkingBudget}`, [reply.text, thought], [ANSWER, thinkingBudget !== 0]);
}

const interact = (options) => client.interactions.create({ model, input: question, ...options });

expect("Interactions: basic", (await interact()).output_text, ANSWER);
const { steps } = await interact({ generation_config: { thinking_summaries: "auto" } });
expect("Interactions: summaries", steps.map((step) => join(step.summary ?? step.content)), [SUMMARY, ANSWER]);

const streamed = ["", ""];
for await (const { delta } of await interact({ generation_config: { thinking_summaries: "auto" }, stream: true })) {
  if (delta?.type === "thought_summary") streamed[0] += delta.content.text;
  if (delta?.type === "text") streamed[1] += delta.text;
}
expect("Interactions: streamed", streamed, [SUMMARY, ANSWER]);

const { output_text: text, usage } = await interact({ generation_config: { thinking_level: "low" } });
expect("Interactions: level", [text, usage.total_thought_tokens], [ANSWER, 40]);
expect("Interactions: usage", usage.total_input_tokens + usage.total_output_tokens + 40, usage.total_tokens);
