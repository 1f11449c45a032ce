"""LiteLLM on generateContent, with its own stream accumulator."""

import json
import os
import sys

# LiteLLM downloads these tables when it is imported, and reads a .env file unless it is in production mode.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
os.environ["LITELLM_MODE"] = "PRODUCTION"

import litellm

url = os.environ.get("GEMINI_MOCK_URL") or sys.exit("GEMINI_MOCK_URL is not set")
stream = os.environ.get("GEMINI_MOCK_STREAM") == "1"

litellm.telemetry = False
litellm.suppress_debug_info = True  # It would print help links among the answers.

LOOKUP = {
    "name": "lookup",
    "description": "Look up the value of a key.",
    "parameters": {"type": "object", "properties": {"key": {"type": "string"}}},
}


def complete(messages):
    response = litellm.completion(
        model=f"gemini/{os.environ['GEMINI_MOCK_MODEL']}",
        api_base=f"{url}/v1beta",
        api_key="dummy",
        messages=messages,
        tools=[{"type": "function", "function": LOOKUP}],
        reasoning_effort="medium",  # Any effort turns summaries on.
        allowed_openai_params=["reasoning_effort"],  # The model may be newer than this release's table.
        stream=stream,
    )
    if stream:
        response = litellm.stream_chunk_builder(list(response))
    return response.choices[0]


messages = []
for line in sys.stdin:
    messages.append({"role": "user", "content": line.rstrip("\n")})
    while True:
        choice = complete(messages)
        messages.append(choice.message)
        if choice.finish_reason != "tool_calls" or not choice.message.tool_calls:
            break
        for call in choice.message.tool_calls:
            key = json.loads(call.function.arguments or "{}").get("key", "")
            messages.append({"role": "tool", "tool_call_id": call.id, "content": f"value of {key}"})
    print(choice.message.content or "")
    if choice.finish_reason != "stop":
        sys.exit(f"unfinished answer: {choice.finish_reason}")
