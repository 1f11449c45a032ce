// A Live session with google-genai for JavaScript, asserted against replies.yaml.
import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";
import { GoogleGenAI } from "@google/genai";

const mock = process.env.GEMINI_MOCK_URL;
assert(mock && process.env.GOOGLE_GEMINI_BASE_URL?.startsWith(mock), "run this under gemini-mock run");

const parameters = { type: "OBJECT", properties: { city: { type: "STRING" } } };
const weather = { name: "get_weather", behavior: "BLOCKING", parameters };
const server = new EventEmitter();
const messages = on(server, "message");
let isDone = false;

const session = await new GoogleGenAI({ vertexai: false }).live.connect({
  model: "gemini-3.8-live",
  config: { responseModalities: ["AUDIO"], outputAudioTranscription: {}, tools: [{ functionDeclarations: [weather] }] },
  callbacks: {
    onmessage: (message) => server.emit("message", message),
    onclose: (event) => assert(isDone, `closed with ${event.code} ${event.reason}`),
  },
});

async function ask(text) {
  session.sendRealtimeInput({ text });
  let words = "";
  let hasAudio = false;
  while (true) {
    const [message] = (await messages.next()).value;
    for (const call of message.toolCall?.functionCalls ?? []) {
      assert.deepEqual(call.args, { city: "Oslo" });
      session.sendToolResponse({ functionResponses: [{ id: call.id, name: call.name, response: { sky: "snow" } }] });
    }
    words += message.serverContent?.outputTranscription?.text ?? "";
    hasAudio ||= Boolean(message.data);
    if (message.serverContent?.turnComplete) {
      assert(hasAudio);
      return words;
    }
  }
}

assert.equal(await ask("What is the weather?"), "It is snowing in Oslo.");
assert.equal(await ask("Thanks."), "You are welcome.");
isDone = true;
session.close();
