"""A streamed tool loop on each API, through the SDK."""

from support import LOOKUP, MODEL


def content_loop(client):
    def lookup(key: str) -> str:
        return key * 2

    chunks = client.models.generate_content_stream(model=MODEL, contents="Hi", config={"tools": [lookup]})
    return "".join(part.text or "" for chunk in chunks for part in chunk.parts)


def interactions_loop(client):
    options = {"model": MODEL, "tools": [{"type": "function", **LOOKUP}], "stream": True}
    events = list(client.interactions.create(input="Hi", **options))
    call = [event.step for event in events if event.event_type == "step.start"][-1]
    answer = [{"type": "function_result", "call_id": call.id, "name": call.name, "result": "aa"}]
    events = client.interactions.create(input=answer, previous_interaction_id=events[0].interaction.id, **options)
    return "".join(e.delta.text for e in events if e.event_type == "step.delta" and e.delta.type == "text")
