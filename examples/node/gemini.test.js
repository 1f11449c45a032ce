import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { GoogleGenAI } from "@google/genai";
import { namespace } from "./namespace.js";

const model = "gemini-3.8-flash";
const tools = [{ functionDeclarations: [{ name: "get_weather" }] }];

describe("one server, many tests at once", { concurrency: true }, () => {
  test("a client with no settings finds the server", async () => {
    assert.ok(process.env.GEMINI_MOCK_URL, "run these tests with `npm test`");
    const response = await new GoogleGenAI({}).models.generateContent({ model, contents: "ping" });
    assert.equal(response.text, "pong");
  });

  // The two send the same question, and each must get its own replies.
  for (const city of ["Oslo", "Rome"]) {
    test(`a tool loop in the namespace ${city}`, async () => {
      const { client, reply, requests } = namespace(city);
      await reply({ calls: [{ name: "get_weather", args: { city } }] }, { text: `Cold in ${city}.` });

      const chat = client.chats.create({ model, config: { tools } });
      const [{ id, name, args }] = (await chat.sendMessage({ message: "Is it cold here?" })).functionCalls;
      const answer = await chat.sendMessage({ message: { functionResponse: { id, name, response: { celsius: 4 } } } });

      assert.deepEqual(args, { city });
      assert.equal(answer.text, `Cold in ${city}.`);
      assert.deepEqual(
        (await requests()).map((request) => request.outcome),
        ["scripted", "scripted"],
      );
    });
  }

  test("a streamed interaction", async () => {
    const { client, reply, requests } = namespace("stream");
    await reply({ thought: "A greeting.", text: ["Hel", "lo."] });

    const pieces = [];
    for await (const { delta } of await client.interactions.create({ model, input: "Hi", stream: true })) {
      if (delta?.type === "text") pieces.push(delta.text);
    }

    assert.deepEqual(pieces, ["Hel", "lo."]);
    assert.equal((await requests())[0].api, "interactions");
  });
});
