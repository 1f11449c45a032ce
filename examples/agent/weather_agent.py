"""An agent with one tool. Nothing here knows about gemini-mock."""

from datetime import date

from google import genai
from google.genai import types

MODEL = "gemini-3.8-flash"
MOST_TURNS = 5

_CELSIUS = {"Oslo": 4, "Rome": 17}
_GET_WEATHER = types.FunctionDeclaration(
    name="get_weather",
    description="The temperature in a city now.",
    parameters_json_schema={"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


class Unfinished(Exception):
    """The model stopped short of an answer."""


def get_weather(city: str) -> dict[str, object]:
    return {"celsius": _CELSIUS[city]} if city in _CELSIUS else {"error": f"no station in {city}"}


def run(question: str) -> str:
    history = [types.Content(role="user", parts=[types.Part(text=question)])]
    with genai.Client() as client:
        for _ in range(MOST_TURNS):
            parts = _next_turn(client, history)
            calls = [part.function_call for part in parts if part.function_call]
            if not calls:
                return "".join(part.text for part in parts if part.text and not part.thought)
            # The parts go back as they came: Gemini refuses a call that has lost its thought signature.
            history.append(types.Content(role="model", parts=parts))
            history.append(types.Content(role="user", parts=[_result_of(call) for call in calls]))
    raise Unfinished(f"no answer in {MOST_TURNS} turns")


def _next_turn(client: genai.Client, history: list[types.Content]) -> list[types.Part]:
    config = types.GenerateContentConfig(
        system_instruction=f"You report the weather. Today is {date.today()}.",
        tools=[types.Tool(function_declarations=[_GET_WEATHER])],
        thinking_config=types.ThinkingConfig(thinking_level="low", include_thoughts=True),
    )
    parts, finish = [], None
    for chunk in client.models.generate_content_stream(model=MODEL, contents=history, config=config):
        parts += chunk.parts or []
        finish = chunk.candidates[0].finish_reason if chunk.candidates else finish
    if finish != types.FinishReason.STOP:
        raise Unfinished(f"the reply ended with {finish}")
    return parts


def _result_of(call: types.FunctionCall) -> types.Part:
    response = types.FunctionResponse(id=call.id, name=call.name, response=get_weather(**call.args))
    return types.Part(function_response=response)
