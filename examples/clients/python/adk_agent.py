"""An ADK agent, with its history in the runner's memory. --interactions switches API."""

import asyncio
import os
import sys

from google.adk.agents import Agent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from google.genai import types

url = os.environ.get("GEMINI_MOCK_URL") or sys.exit("GEMINI_MOCK_URL is not set")
stream = os.environ.get("GEMINI_MOCK_STREAM") == "1"


def lookup(key: str = "") -> str:
    """Look up the value of a key."""
    return f"value of {key}"


async def main():
    model = Gemini(
        model=os.environ["GEMINI_MOCK_MODEL"],
        base_url=url,
        client_kwargs={"vertexai": False, "api_key": "dummy"},
        use_interactions_api="--interactions" in sys.argv,
    )
    thinking = types.GenerateContentConfig(thinking_config=types.ThinkingConfig(include_thoughts=True))
    runner = InMemoryRunner(Agent(name="driver", model=model, tools=[lookup], generate_content_config=thinking))
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="user")
    config = RunConfig(streaming_mode=StreamingMode.SSE if stream else StreamingMode.NONE)

    for line in sys.stdin:
        message = types.UserContent(line.rstrip("\n"))
        answer, finish, error = "", None, None
        async for event in runner.run_async(
            user_id="user", session_id=session.id, new_message=message, run_config=config
        ):
            error = error or event.error_code
            finish = event.finish_reason
            if event.is_final_response() and event.content:
                answer += "".join(part.text for part in event.content.parts or [] if part.text and not part.thought)
        print(answer)
        if error or finish != types.FinishReason.STOP:
            return f"unfinished answer: {error or finish}"
    return None


sys.exit(asyncio.run(main()))
