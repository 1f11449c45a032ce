"""A pydantic-ai agent. --interactions switches API."""

import os
import sys

from pydantic_ai import Agent
from pydantic_ai.providers.google import GoogleProvider

url = os.environ.get("GEMINI_MOCK_URL") or sys.exit("GEMINI_MOCK_URL is not set")
stream = os.environ.get("GEMINI_MOCK_STREAM") == "1"
os.environ["PYDANTIC_AI_NO_BANNER"] = "1"

if "--interactions" in sys.argv:
    from pydantic_ai.models.google_interactions import GoogleInteractionsModel as Model

    settings = {"google_interactions_thinking_summaries": "auto"}
else:
    from pydantic_ai.models.google import GoogleModel as Model

    settings = {"google_thinking_config": {"include_thoughts": True}}


def lookup(key: str = "") -> str:
    """Look up the value of a key."""
    return f"value of {key}"


async def drain(context, events):
    """A handler makes the agent stream. run_stream would too, but it ends the tool loop at the first text."""
    async for _ in events:
        pass


model = Model(os.environ["GEMINI_MOCK_MODEL"], provider=GoogleProvider(api_key="dummy", base_url=url))
agent = Agent(model, tools=[lookup], model_settings=settings)

history = []
for line in sys.stdin:
    result = agent.run_sync(line.rstrip("\n"), message_history=history, event_stream_handler=drain if stream else None)
    history = result.all_messages()
    print(result.output)
    if result.response.finish_reason != "stop":
        sys.exit(f"unfinished answer: {result.response.finish_reason}")
