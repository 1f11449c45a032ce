// @google/genai on Interactions, with the history kept by the server.
// The SDK has no tool loop or stream accumulator for this API, so both are written here.
import { createInterface } from "node:readline";
import { GoogleGenAI } from "@google/genai";

const { GEMINI_MOCK_URL: baseUrl, GEMINI_MOCK_MODEL: model } = process.env;
const stream = process.env.GEMINI_MOCK_STREAM === "1";
if (!baseUrl) throw new Error("GEMINI_MOCK_URL is not set");

const tools = [
  {
    type: "function",
    name: "lookup",
    description: "Look up the value of a key.",
    parameters: { type: "object", properties: { key: { type: "string" } } },
  },
];

function lookup({ id, name, arguments: args }) {
  return { type: "function_result", call_id: id, name, result: `value of ${args?.key ?? ""}` };
}

// Gives a stream the shape of a whole interaction.
async function assemble(events) {
  const steps = [];
  const sources = [];
  let text = "";
  let finished;
  for await (const { event_type: type, index, step, delta, interaction, error } of events) {
    if (type === "error") throw new Error(`error event: ${JSON.stringify(error)}`);
    if (type === "interaction.completed") finished = interaction;
    if (type === "step.start") steps[index] = step;
    if (step?.type === "model_output") text += (step.content ?? []).map((item) => item.text ?? "").join("");
    if (delta?.type === "text") text += delta.text;
    if (delta?.type === "arguments_delta") sources[index] = (sources[index] ?? "") + (delta.arguments ?? "");
  }
  if (!finished) throw new Error("unfinished answer: the stream ended early");
  sources.forEach((source, index) => {
    if (source) steps[index].arguments = JSON.parse(source);
  });
  return { ...finished, steps, output_text: text };
}

const client = new GoogleGenAI({ vertexai: false, apiKey: "dummy", httpOptions: { baseUrl } });
let interaction;

for await (const message of createInterface({ input: process.stdin })) {
  let input = message;
  do {
    const response = await client.interactions.create({
      model,
      input,
      tools,
      generation_config: { thinking_summaries: "auto" },
      previous_interaction_id: interaction?.id,
      stream,
    });
    interaction = stream ? await assemble(response) : response;
    input = (interaction.steps ?? []).filter((step) => step.type === "function_call").map(lookup);
  } while (interaction.status === "requires_action" && input.length > 0);
  console.log(interaction.output_text ?? "");
  if (interaction.status !== "completed") throw new Error(`unfinished answer: ${interaction.status}`);
}
