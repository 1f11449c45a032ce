"""A LangChain agent, with its history in a checkpointer.

--interactions switches API. --rest is for langchain-google-genai 3.x, which would otherwise speak gRPC.
"""

import os
import sys

from langchain.agents import create_agent
from langchain_google_genai import ChatGoogleGenerativeAI
from langgraph.checkpoint.memory import InMemorySaver

url = os.environ.get("GEMINI_MOCK_URL") or sys.exit("GEMINI_MOCK_URL is not set")
stream = os.environ.get("GEMINI_MOCK_STREAM") == "1"
os.environ["LANGSMITH_TRACING_V2"] = "false"  # This spelling overrides the other three.


def lookup(key: str = "") -> str:
    """Look up the value of a key."""
    return f"value of {key}"


if "--rest" in sys.argv:
    options = {"transport": "rest", "client_options": {"api_endpoint": url}}
else:
    options = {"base_url": url, "vertexai": False, "use_interactions_api": "--interactions" in sys.argv}
model = ChatGoogleGenerativeAI(model=os.environ["GEMINI_MOCK_MODEL"], api_key="dummy", include_thoughts=True, **options)
agent = create_agent(model, [lookup], checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": "check"}}

for line in sys.stdin:
    turn = {"messages": [{"role": "user", "content": line.rstrip("\n")}]}
    if stream:
        list(agent.stream(turn, thread, stream_mode="messages"))  # This mode makes the model stream.
    else:
        agent.invoke(turn, thread)
    answer = agent.get_state(thread).values["messages"][-1]
    print(answer.text)
    finish = answer.response_metadata.get("finish_reason")
    status = answer.response_metadata.get("status", "completed")  # Only Interactions has one.
    if (finish, status) != ("STOP", "completed"):
        sys.exit(f"unfinished answer: {answer.response_metadata}")
