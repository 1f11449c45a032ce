// A structured-output request and a two-turn chat, as JavaScript's SDK spells them. ask.py does the same.
import { GoogleGenAI } from "@google/genai";

const baseUrl = new URL(process.env.GEMINI_MOCK_URL).origin; // throws if it is not set
const client = new GoogleGenAI({ apiKey: "dummy", httpOptions: { baseUrl } });
const model = "gemini-3.8-flash";
const responseSchema = {
  type: "object",
  properties: { city_name: { type: "string" }, tags: { type: "array", items: { type: "string" }, minItems: "1" } },
  required: ["city_name"],
};

const config = { responseMimeType: "application/json", responseSchema, temperature: 0 };
console.log((await client.models.generateContent({ model, contents: "A city?", config })).text);

const thinkingConfig = { includeThoughts: true, thinkingLevel: "low" };
const chat = client.chats.create({ model, config: { systemInstruction: "Be brief.", thinkingConfig } });
for (const message of ["Hello", "Again"]) console.log((await chat.sendMessage({ message })).text);
