"""A Live session with google-genai for Python, asserted against replies.yaml."""

import asyncio
import os
import sys

from google import genai

if not os.environ.get("GEMINI_MOCK_URL"):
    sys.exit("run this under gemini-mock run --tls")

WEATHER = {
    "name": "get_weather",
    "behavior": "BLOCKING",
    "parameters": {"type": "OBJECT", "properties": {"city": {"type": "STRING"}}},
}
CONFIG = {
    "response_modalities": ["AUDIO"],
    "output_audio_transcription": {},
    "tools": [{"function_declarations": [WEATHER]}],
}


async def ask(session, text):
    await session.send_realtime_input(text=text)
    words, audio = "", b""
    async for message in session.receive():
        if message.tool_call:
            [call] = message.tool_call.function_calls
            assert call.args == {"city": "Oslo"}
            result = {"id": call.id, "name": call.name, "response": {"sky": "snow"}}
            await session.send_tool_response(function_responses=[result])
        if message.server_content and message.server_content.output_transcription:
            words += message.server_content.output_transcription.text
        audio += message.data or b""
    assert audio
    return words


async def main():
    client = genai.Client(vertexai=False)
    async with client.aio.live.connect(model="gemini-3.8-live", config=CONFIG) as session:
        assert await ask(session, "What is the weather?") == "It is snowing in Oslo."
        assert await ask(session, "Thanks.") == "You are welcome."


asyncio.run(main())
