"""Stored interactions, through the SDK."""

import pytest

from gemini_cassettes import Bounded
from support import INTERACTIONS, MODEL, generate, interact, needs_sdk_3, sdk_client, send


@pytest.fixture
def client(server):
    client = sdk_client(server)
    yield client.interactions
    client.close()


def answer_to(call):
    return [{"type": "function_result", "call_id": call.id, "name": call.name, "result": "4 °C"}]


def test_chaining_get_and_delete(server, client):
    server.reply(calls=[{"name": "weather"}])
    server.reply(when={"result": "weather"}, text="Cold.")
    first = client.create(model=MODEL, input="Oslo?")
    assert (first.status, len(first.id)) == ("requires_action", 70)
    second = client.create(model=MODEL, input=answer_to(first.steps[-1]), previous_interaction_id=first.id)
    assert second.output_text == "Cold."
    assert second.usage.total_input_tokens > first.usage.total_input_tokens
    assert [step.type for step in client.get(first.id).steps] == ["user_input", "thought", "function_call"]
    assert client.get(first.id, include_input=True).input[0].content[0].text == "Oslo?"
    client.delete(first.id)
    assert send(server, f"{INTERACTIONS}/{first.id}").status == 404
    assert interact(server, previous_interaction_id=first.id).json["error"]["code"] == "not_found"
    assert send(server, f"{INTERACTIONS}/odd").message == "Invalid interaction name: interactions/odd"


def test_a_stateless_history_works(server, client):
    server.reply(calls=[{"name": "weather"}])
    server.reply(text="Cold.")
    opening = {"type": "user_input", "content": [{"type": "text", "text": "Oslo?"}]}
    first = client.create(model=MODEL, input=[opening], store=False)
    history = [opening, *(step.model_dump() for step in first.steps), *answer_to(first.steps[-1])]
    assert client.create(model=MODEL, input=history, store=False).output_text == "Cold."
    assert not server.requests[-1].warnings
    assert "id" not in interact(server, store=False).json
    events = interact(server, store=False, stream=True).events
    assert "id" not in events[0]["interaction"] | events[-1]["interaction"]


def test_a_background_run_is_polled_or_cancelled(server, client):
    server.reply(text="Found it.", polls=2)
    started = client.create(model=MODEL, input="Research", background=True)
    assert (started.status, started.steps) == ("in_progress", None)
    polls = [client.get(started.id) for _ in range(3)]
    assert [poll.status for poll in polls] == ["in_progress", "in_progress", "completed"]
    assert polls[-1].output_text == "Found it."
    assert send(server, f"{INTERACTIONS}/{started.id}/cancel", b"").status == 400
    other = client.create(agent="deep-research", input="Research", background=True)
    assert client.cancel(other.id).status == client.get(other.id).status == "cancelled"


def test_a_cut_stream_resumes_from_its_last_event(server, client):
    server.reply(text=["one ", "two ", "three"], fault="cut-resumable")
    before = list(client.create(model=MODEL, input="Count", stream=True))
    assert before[-1].event_type == "step.delta"
    after = list(client.get(before[0].interaction.id, stream=True, last_event_id=before[-1].event_id))
    deltas = [event.delta for event in before + after if event.event_type == "step.delta"]
    assert "".join(delta.text for delta in deltas if delta.type == "text") == "one two three"
    assert send(server, f"{INTERACTIONS}/{before[0].interaction.id}?last_event_id=event_1").status == 400


@needs_sdk_3
@pytest.mark.parametrize("store", [True, False])
def test_the_sdk_continues_by_itself(server, client, store):
    server.reply(when={"text": "long"}, text="First half, ", finish="CONTINUATION")
    server.reply(when={"text": "long"}, text="second half.")
    assert client.create(model=MODEL, input="Something long", store=store).output_text == "First half, second half."


def test_a_continuation_is_never_repeated_for_ever(server):
    server.reply(text="More", finish="CONTINUATION")
    token = generate(server).json["candidates"][0]["continuationToken"]
    assert "used up" in generate(server, continuationToken=token).message


@pytest.mark.parametrize("stream", [False, True])
def test_a_replayed_interaction_can_be_fetched_and_chained(server, upstream, client, tmp_path, stream):
    upstream.reply(calls=[{"name": "weather"}], id="v1_recorded")
    server.load(tmp_path / "c.yaml", record="once", upstream=upstream.url)
    interact(server, stream=stream)
    server.load(tmp_path / "c.yaml")
    server.reply(text="Cold.")
    interact(server, stream=stream)
    call = client.get("v1_recorded").steps[-1]
    assert (
        client.create(model=MODEL, input=answer_to(call), previous_interaction_id="v1_recorded").output_text == "Cold."
    )


def test_the_clock_is_fixed_unless_told_otherwise(server):
    server.reply(text="a")
    assert interact(server).json["created"] == "2027-01-01T00:00:00Z"
    server.configure(clock="2030-05-06T09:00:00+02:00")
    assert interact(server).json["created"] == "2030-05-06T07:00:00Z"


def test_what_is_kept_is_bounded_by_count_and_by_size():
    kept = Bounded(3, 100)
    for name in "abcd":
        kept.put(name, name, 10)
    assert list(kept) == ["b", "c", "d"]
    kept.put("large", "large", 85)
    assert list(kept) == ["d", "large"]
