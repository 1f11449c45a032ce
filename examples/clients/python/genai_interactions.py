"""google-genai on Interactions, with the history kept by the server.

The SDK has no tool loop or stream accumulator for this API, so both are written here.
"""

import json
import os
import sys

from google import genai

url = os.environ.get("GEMINI_MOCK_URL") or sys.exit("GEMINI_MOCK_URL is not set")
stream = os.environ.get("GEMINI_MOCK_STREAM") == "1"

LOOKUP = {
    "type": "function",
    "name": "lookup",
    "description": "Look up the value of a key.",
    "parameters": {"type": "object", "properties": {"key": {"type": "string"}}},
}


def lookup(call):
    value = f"value of {call.arguments.get('key', '')}"
    return {"type": "function_result", "call_id": call.id, "name": call.name, "result": value}


def read_stream(events):
    """Return the finished interaction, its text and its function calls."""
    interaction, text, calls, arguments = None, "", {}, {}
    for event in events:
        match event.event_type:
            case "step.start" if event.step.type == "model_output":
                text += "".join(item.text for item in event.step.content or [] if item.type == "text")
            case "step.start" if event.step.type == "function_call":
                calls[event.index] = event.step
            case "step.delta" if event.delta.type == "text":
                text += event.delta.text
            case "step.delta" if event.delta.type == "arguments_delta":
                arguments[event.index] = arguments.get(event.index, "") + (event.delta.arguments or "")
            case "interaction.completed":
                interaction = event.interaction
            case "error":
                sys.exit(f"error event: {event.error}")
    if interaction is None:
        sys.exit("unfinished answer: the stream ended early")
    for index, source in arguments.items():
        if source:
            calls[index].arguments = json.loads(source)
    return interaction, text, list(calls.values())


def read_whole(interaction):
    calls = [step for step in interaction.steps or [] if step.type == "function_call"]
    return interaction, interaction.output_text or "", calls


client = genai.Client(vertexai=False, api_key="dummy", http_options={"base_url": url})
previous = {}

for line in sys.stdin:
    pending = line.rstrip("\n")
    while True:
        response = client.interactions.create(
            model=os.environ["GEMINI_MOCK_MODEL"],
            input=pending,
            tools=[LOOKUP],
            generation_config={"thinking_summaries": "auto"},
            stream=stream,
            **previous,
        )
        interaction, answer, calls = read_stream(response) if stream else read_whole(response)
        previous = {"previous_interaction_id": interaction.id}
        if interaction.status != "requires_action" or not calls:
            break
        pending = [lookup(call) for call in calls]
    print(answer)
    if interaction.status != "completed":
        sys.exit(f"unfinished answer: {interaction.status}")
