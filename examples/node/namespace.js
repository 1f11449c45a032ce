// A namespace of the server that `gemini-mock run` started: its own replies, play counts and journal.
import { GoogleGenAI } from "@google/genai";

export function namespace(name) {
  if (!process.env.GEMINI_MOCK_URL) throw new Error("GEMINI_MOCK_URL is not set: run these tests with `npm test`");
  const baseUrl = `${process.env.GEMINI_MOCK_URL}/ns/${name}`;

  async function control(route, options) {
    const response = await fetch(`${baseUrl}/__mock/${route}`, options);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  return {
    client: new GoogleGenAI({ vertexai: false, httpOptions: { baseUrl } }),
    requests: () => control("requests"),
    reply: (...replies) =>
      control("replies", {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ replies }),
      }),
  };
}
