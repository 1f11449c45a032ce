"""A structured-output request and a two-turn chat, as Python's SDK spells them. ask.mjs does the same."""

import os

from google import genai

MODEL = "gemini-3.8-flash"
SCHEMA = {
    "type": "object",
    "properties": {
        "city_name": {"type": "string"},
        "tags": {"type": "array", "items": {"type": "string"}, "min_items": 1},
    },
    "required": ["city_name"],
}

client = genai.Client(api_key="dummy", http_options={"base_url": os.environ["GEMINI_MOCK_URL"]})
config = {"response_mime_type": "application/json", "response_schema": SCHEMA, "temperature": 0}
print(client.models.generate_content(model=MODEL, contents="A city?", config=config).text)

config = {"system_instruction": "Be brief.", "thinking_config": {"include_thoughts": True, "thinking_level": "low"}}
chat = client.chats.create(model=MODEL, config=config)
for message in ("Hello", "Again"):
    print(chat.send_message(message).text)
