// The application under test. It knows nothing of the mock.
import { GoogleGenAI } from "@google/genai";

const client = new GoogleGenAI({});
const model = "gemini-3.8-flash";

/** It swallows every error, so a test cannot tell a miss from its result. */
export async function summarize(text: string): Promise<string> {
  try {
    const response = await client.models.generateContent({ model, contents: `Summarize: ${text}` });
    return response.text ?? text;
  } catch {
    return text;
  }
}

export async function askAboutWeather(question: string): Promise<string | undefined> {
  const chat = client.chats.create({ model, config: { tools: [{ functionDeclarations: [{ name: "get_weather" }] }] } });
  let response = await chat.sendMessage({ message: question });
  while (response.functionCalls?.length) {
    const message = response.functionCalls.map(({ id, name }) => ({
      functionResponse: { id, name, response: { celsius: 4 } },
    }));
    response = await chat.sendMessage({ message });
  }
  return response.text;
}

export async function* greet(): AsyncGenerator<string> {
  for await (const event of await client.interactions.create({ model, input: "Hi", stream: true })) {
    if (event.event_type === "step.delta" && event.delta.type === "text") yield event.delta.text;
  }
}
