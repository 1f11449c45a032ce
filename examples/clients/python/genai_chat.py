"""google-genai on generateContent: the SDK's chat, with automatic function calling."""

import os
import sys

from google import genai
from google.genai import types

url = os.environ.get("GEMINI_MOCK_URL") or sys.exit("GEMINI_MOCK_URL is not set")
stream = os.environ.get("GEMINI_MOCK_STREAM") == "1"


def lookup(key: str = "") -> str:
    """Look up the value of a key."""
    return f"value of {key}"


client = genai.Client(vertexai=False, api_key="dummy", http_options=types.HttpOptions(base_url=url))
chat = client.chats.create(
    model=os.environ["GEMINI_MOCK_MODEL"],
    config=types.GenerateContentConfig(tools=[lookup], thinking_config=types.ThinkingConfig(include_thoughts=True)),
)

for line in sys.stdin:
    message = line.rstrip("\n")
    answer, finish = "", None
    for chunk in chat.send_message_stream(message) if stream else [chat.send_message(message)]:
        answer += chunk.text or ""
        # One stream spans the whole tool loop, so an earlier STOP says nothing about the answer.
        if chunk.candidates:
            finish = chunk.candidates[0].finish_reason
        elif chunk.prompt_feedback:
            finish = chunk.prompt_feedback.block_reason
    print(answer)
    if finish != types.FinishReason.STOP:
        sys.exit(f"unfinished answer: {finish}")
