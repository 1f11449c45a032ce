// @google/genai on generateContent: the SDK's chat, with automatic function calling.
import { createInterface } from "node:readline";
import { GoogleGenAI } from "@google/genai";

const { GEMINI_MOCK_URL: baseUrl, GEMINI_MOCK_MODEL: model, GEMINI_MOCK_STREAM: stream } = process.env;
if (!baseUrl) throw new Error("GEMINI_MOCK_URL is not set");

const lookup = {
  tool: async () => ({
    functionDeclarations: [
      {
        name: "lookup",
        description: "Look up the value of a key.",
        parametersJsonSchema: { type: "object", properties: { key: { type: "string" } } },
      },
    ],
  }),
  callTool: async (calls) =>
    calls.map(({ id, name, args }) => ({
      functionResponse: { id, name, response: { result: `value of ${args?.key ?? ""}` } },
    })),
};

const client = new GoogleGenAI({ vertexai: false, apiKey: "dummy", httpOptions: { baseUrl } });
const chat = client.chats.create({ model, config: { tools: [lookup], thinkingConfig: { includeThoughts: true } } });

for await (const message of createInterface({ input: process.stdin })) {
  const chunks = stream === "1" ? await chat.sendMessageStream({ message }) : [await chat.sendMessage({ message })];
  let answer = "";
  let finish;
  for await (const chunk of chunks) {
    answer += chunk.text ?? "";
    // One stream spans the whole tool loop, so an earlier STOP says nothing about the answer.
    if (chunk.candidates?.length) finish = chunk.candidates[0].finishReason;
    else if (chunk.promptFeedback) finish = chunk.promptFeedback.blockReason;
  }
  console.log(answer);
  if (finish !== "STOP") throw new Error(`unfinished answer: ${finish}`);
}
