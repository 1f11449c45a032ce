// Vercel's AI SDK, with its own tool loop. --interactions switches API.
import { createInterface } from "node:readline";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const { GEMINI_MOCK_URL: url, GEMINI_MOCK_MODEL: model, GEMINI_MOCK_STREAM: stream } = process.env;
if (!url) throw new Error("GEMINI_MOCK_URL is not set");

const google = createGoogleGenerativeAI({ apiKey: "dummy", baseURL: `${url}/v1beta` });
const api = process.argv.includes("--interactions")
  ? { model: google.interactions(model), providerOptions: { google: { thinkingSummaries: "auto" } } }
  : { model: google(model), providerOptions: { google: { thinkingConfig: { includeThoughts: true } } } };

const lookup = tool({
  description: "Look up the value of a key.",
  inputSchema: z.object({ key: z.string().optional() }),
  execute: async ({ key = "" }) => `value of ${key}`,
});

const messages = [];
for await (const content of createInterface({ input: process.stdin })) {
  messages.push({ role: "user", content });
  const request = { ...api, messages, tools: { lookup }, stopWhen: stepCountIs(20) };
  const result = stream === "1" ? streamText(request) : await generateText(request);
  // A stream reports errors as parts, and does not throw them.
  for await (const part of result.fullStream ?? []) {
    if (part.type === "error") throw part.error;
  }
  // Before version 7, the messages of every step were in response.messages.
  messages.push(...((await result.responseMessages) ?? (await result.response).messages));
  console.log(await result.text);
  const finish = await result.finishReason;
  if (finish !== "stop") throw new Error(`unfinished answer: ${finish}`);
}
