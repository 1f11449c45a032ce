"""Each rule, on each API where it applies: a request that breaks it, and its nearest legal neighbour."""

import base64
import copy

import pytest

from gemini_mock import MockError
from gemini_mock.rules import RULES
from support import CHAT, INTERACTIONS, MODEL, chat, generate, generate_path, interact, model, result, send, user

FOREIGN = base64.b64encode(b"from some real history, long ago").decode()
SKIP = "skip_thought_signature_validator"


class Talk:
    """A conversation on one API, in that API's own JSON, that can be bent before it is sent."""

    def __init__(self, server, api):
        self.server, self.api = server, api
        self.model, self.path, self.extra, self.headers = MODEL, None, {}, {}
        self.history = [self.pick(user("Hi"), {"type": "text", "text": "Hi"}, {"role": "user", "content": "Hi"})]

    def pick(self, generate_content, interactions, openai=None):
        return {"generateContent": generate_content, "interactions": interactions, "openai": openai}[self.api]

    def send(self):
        body = {self.pick("contents", "input", "messages"): self.history, "model": self.model, **self.extra}
        path = self.path or self.pick(generate_path(self.model), INTERACTIONS, CHAT)
        return send(self.server, path, body, headers=self.headers)

    def hear(self, **reply):
        """Get this reply, and add it to the history with a result for each call."""
        self.server.reply(**reply)
        said = self.send().json
        if self.api == "generateContent":
            self.history.append(said["candidates"][0]["content"])
            results = [result(id=p["functionCall"].get("id")) for p in self.history[-1]["parts"] if "functionCall" in p]
            self.history += [user(each) for each in results]
        elif self.api == "interactions":
            calls = [step["id"] for step in said["steps"] if step["type"] == "function_call"]
            self.history += said["steps"]
            self.history += [{"type": "function_result", "call_id": c, "name": "lookup", "result": "x"} for c in calls]
        else:
            self.history.append(said["choices"][0]["message"])
            calls = self.history[-1].get("tool_calls", [])
            self.history += [{"role": "tool", "tool_call_id": each["id"], "content": "x"} for each in calls]
        return self

    def loop(self, calls=1, **reply):
        return self.hear(calls=[{"name": "lookup"}] * calls, **reply)

    def say(self):
        self.history.append(copy.deepcopy(self.history[0]))
        return self

    def signed(self, node=None):
        """Each holder of a signature, with its key."""
        node = self.history if node is None else node
        for name, item in node.items() if isinstance(node, dict) else enumerate(node):
            if "ignature" in str(name):
                yield node, name
            elif isinstance(item, dict | list):
                yield from self.signed(item)

    def sign(self, change, which=0):
        holder, name = list(self.signed())[which]
        holder[name] = change(holder[name])
        return self

    def drop(self, start, stop=None):
        del self.history[start:stop]
        return self

    def on(self, model):
        self.model = model
        return self

    def set(self, **fields):
        self.extra |= fields
        return self

    def think(self, **settings):
        if self.api == "interactions":
            return self.set(generation_config=settings)
        google = {"extra_body": {"google": {"thinking_config": settings}}}
        return self.set(**self.pick({"generation_config": {"thinking_config": settings}}, None, google))

    def answer(self, **fields):
        last = self.history[-1]
        names = {"value": self.pick("response", "result")}
        (last["parts"][0]["functionResponse"] if "parts" in last else last).update(
            {names.get(name, name): value for name, value in fields.items()}
        )
        return self

    def add(self, *messages):
        self.history += messages
        return self

    def vertex(self):
        self.path = generate_path(self.model).replace("v1beta", "v1beta1/publishers/google")
        return self

    def agent(self, name):
        self.headers = {"user-agent": name}
        return self


def urlsafe(signature):
    return signature.replace("+", "-").replace("/", "_").rstrip("=")


def schema(**keywords):
    return [{"functionDeclarations": [{"name": "f", "parameters": {"properties": {"const": keywords}}}]}]


def swap_signatures(talk):
    (first, name), (second, _) = talk.signed()
    first[name], second[name] = second[name], first[name]
    if talk.api == "interactions":  # there a signature's place is its thought, so put one on the call itself
        talk.history[2]["signature"] = first[name]
    return talk


def stored(talk):
    talk.server.reply(text="Earlier.", id="v1_known")
    talk.send()
    return talk


SEARCH = {"tools": [{"type": "google_search"}]}
NO_CONTENT = {"type": "user_input", "content": []}
CASES = {
    "legacy-sdk": (
        lambda t: t.agent("google-genai-sdk/1.73.1 gl-python/3.12"),
        lambda t: t.agent("google-genai-sdk/1.69.0 gl-go/go1.26"),
    ),
    "camel-case": (lambda t: t.think(thinkingLevel="low"), lambda t: t.think(thinking_level="low")),
    "misplaced-thinking": (
        lambda t: t.set(generation_config={"thinking_budget": 512}),
        lambda t: t.think(thinking_level="low"),
    ),
    "bad-enum": (lambda t: t.think(thinking_level="LOW"), lambda t: t.think(thinking_summaries="auto")),
    "schema-keyword": (
        lambda t: t.set(tools=schema(additionalProperties=False)),
        lambda t: t.set(tools=schema(type=1, nullable=True)),
    ),
    "unknown-field": (lambda t: t.set(tols=[1]), lambda t: t.set(labels={"tols": "1"})),
    "store-required": (lambda t: t.set(store=False, background=True), lambda t: t.set(store=False)),
    "unknown-interaction": (
        lambda t: stored(t).set(previous_interaction_id="v1_other"),
        lambda t: stored(t).set(previous_interaction_id="v1_known"),
    ),
    "model-name": (lambda t: t.on("bad model"), lambda t: t.on("gemini-2.5-flash")),
    "unknown-model": (lambda t: t.on("gemini-9").think(thinking_level="xhigh"), lambda t: t.on("gemini-flash-latest")),
    "thinking-unsupported": (
        lambda t: t.on("gemini-3.1-flash-tts-preview").think(thinking_level="low"),
        lambda t: t.on("gemini-3.1-flash-tts-preview"),
    ),
    "level-and-budget": (
        lambda t: t.think(thinking_level="low", thinking_budget=0),
        lambda t: t.think(thinking_budget=512),
    ),
    "level-on-2.5": (
        lambda t: t.on("gemini-2.5-pro").think(thinking_level="low"),
        lambda t: t.on("gemini-2.5-pro").think(thinking_budget=128),
    ),
    "level-unsupported": (
        lambda t: t.think(thinking_level="minimal"),
        lambda t: t.on("gemini-3.6-flash").think(thinking_level="minimal"),
    ),
    "thinking-required": (
        lambda t: t.on("gemini-3.1-pro-preview").think(thinking_budget=0),
        lambda t: t.on("gemini-3.1-pro-preview").think(thinking_budget=-1),
    ),
    "budget-range": (
        lambda t: t.on("gemini-2.5-flash-lite").think(thinking_budget=511),
        lambda t: t.on("gemini-2.5-flash-lite").think(thinking_budget=512),
    ),
    "summaries-without-thinking": (
        lambda t: t.on("gemini-2.5-flash").vertex().think(thinking_budget=0, include_thoughts=True),
        lambda t: t.on("gemini-2.5-flash").think(thinking_budget=0, include_thoughts=True),
    ),
    "no-input": (lambda t: t.drop(0), lambda t: t),
    "turn-list": (lambda t: t.add({"role": "user", "content": "Hi"}), lambda t: t.add({**NO_CONTENT, "content": "Hi"})),
    "invalid-role": (lambda t: t.add({**model("a"), "role": "assistant"}).say(), lambda t: t.add(model("a")).say()),
    "empty-parts": (
        lambda t: t.add(t.pick(model(), NO_CONTENT)).say(),
        lambda t: t.add(t.pick(model(""), {**NO_CONTENT, "type": "model_output"})).say(),
    ),
    "blank-part": (lambda t: t.add(model({})).say(), lambda t: t.add(model({"thoughtSignature": FOREIGN})).say()),
    "result-id": (lambda t: t.loop().answer(call_id=None), lambda t: t.loop()),
    "result-name": (lambda t: t.loop().answer(name=None), lambda t: t.loop().answer(name="not_the_calls")),
    "result-value": (lambda t: t.loop().answer(value=[1]), lambda t: t.loop().answer(value={"items": [1]})),
    "misplaced-call": (lambda t: t.loop().drop(0, 1), lambda t: t.hear(text="a").say().drop(0, 1)),
    "result-without-call": (lambda t: t.loop().drop(1, -1), lambda t: t.loop(2)),
    "result-count": (lambda t: t.loop(3).drop(-1), lambda t: t.loop(3)),
    "unanswered-call": (lambda t: t.loop().drop(-1).say(), lambda t: t.loop().say()),
    "ends-on-model": (lambda t: t.hear(text="a"), lambda t: t.on("gemini-3.5-flash").hear(text="a")),
    "signature-base64": (lambda t: t.loop().sign(lambda s: s + "#1"), lambda t: t.loop().sign(urlsafe)),
    "signature-missing": (lambda t: t.loop().loop().sign(lambda s: None, 1), lambda t: t.loop().sign(lambda s: SKIP)),
    "signature-damaged": (lambda t: t.loop().sign(lambda s: s[:200]), lambda t: t.loop().loop(2)),
    "tool-signature-missing": (
        lambda t: t.loop(**SEARCH).sign(lambda s: None, 1),
        lambda t: t.loop(**SEARCH),
    ),
    "old-signature-damaged": (lambda t: t.loop().sign(lambda s: s[:200]).say(), lambda t: t.loop().say()),
    "signature-lost": (lambda t: t.loop().sign(lambda s: None).say(), lambda t: t.hear(text="a").say()),
    "signature-moved": (lambda t: swap_signatures(t.loop().loop()), lambda t: t.loop().loop()),
}
EACH = [pytest.param(rule, api, id=f"{rule.id}-{api}") for rule in RULES.values() for api in rule.apis]


def outcome(server, talk):
    server.reply(text="Fine.")
    return talk.send(), server.requests[-1]


@pytest.mark.parametrize(("rule", "api"), EACH)
def test_a_request_that_breaks_the_rule(server, rule, api):
    talk = CASES[rule.id][0](Talk(server, api))
    answer, entry = outcome(server, talk)
    if rule.warns:
        assert (answer.status, rule.id in entry.warnings) == (200, True)
        server.configure(strict=True)
        assert talk.send().status == 400
    else:
        assert (answer.status // 100, entry.outcome, entry.rule) == (4, "refused", rule.id)
        assert "gemini-mock" not in answer.message
        assert rule.fix in entry.explanation
    server.configure(disable_rules=rule.id)
    talk.send()
    assert rule.id not in (server.requests[-1].rule, *server.requests[-1].warnings)


@pytest.mark.parametrize(("rule", "api"), EACH)
def test_its_legal_neighbour(server, rule, api):
    answer, entry = outcome(server, CASES[rule.id][1](Talk(server, api)))
    assert (answer.status, entry.warnings) == (200, {})


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("api", ["generateContent", "interactions", "openai"])
@pytest.mark.parametrize(
    ("change", "how"),
    [
        (lambda s: base64.b64encode(base64.b64decode(s)[:100]).decode(), "cut short"),
        (lambda s: base64.b64encode(base64.b64decode(s) + b"more").decode(), "extended"),
        (encoded, "encoded again"),
        (lambda s: encoded(encoded(urlsafe(s))), "encoded again"),
        (lambda s: FOREIGN, "replaced"),
        (lambda s: encoded(SKIP), None),
        (lambda s: "context_engineering_is_the_way_to_go", None),
    ],
)
def test_kinds_of_damage(server, api, change, how):
    answer, entry = outcome(server, Talk(server, api).loop().sign(change))
    assert answer.status == 200 if how is None else answer.message == "Corrupted thought signature."
    assert (how or "") in entry.explanation


@pytest.mark.parametrize("api", ["generateContent", "interactions"])
def test_a_real_history_from_elsewhere_passes(server, api):
    talk = Talk(server, api).loop().sign(lambda s: FOREIGN)
    server.reset()
    assert outcome(server, talk)[0].status == 200


@pytest.mark.parametrize("name", ["gemini-flash-latest", "gemini-9"])
def test_an_alias_requires_only_the_signatures_that_we_issued(server, name):
    talk = Talk(server, "generateContent").on(name).loop().sign(lambda s: None)
    assert "`default_api:lookup` , position 2." in outcome(server, talk)[0].message
    server.reset()
    assert outcome(server, talk)[0].status == 200


def test_gemini_2_5_only_warns_of_a_lost_signature(server):
    tools = [{"functionDeclarations": [{"name": "lookup"}]}]
    talk = Talk(server, "generateContent").on("gemini-2.5-flash").set(tools=tools).loop().sign(lambda s: None)
    assert list(outcome(server, talk)[1].warnings) == ["signature-lost"]


def test_a_dropped_thought_step_gets_geminis_words_and_our_explanation(server):
    answer, entry = outcome(server, Talk(server, "interactions").loop().drop(1, 2).set(stream=True))
    assert (answer.status, answer.body[:13]) == (400, b"event: error\n")
    assert answer.message == "Request contains an invalid argument."
    assert "call to lookup at input[1] came back with no signed thought" in entry.explanation


def test_a_stored_result_must_answer_a_pending_call(server):
    server.reply(calls=[{"name": "lookup", "id": "a"}, {"name": "lookup", "id": "b"}], id="v1_x")
    server.reply(text="Fine.")
    interact(server)

    def answer(*ids):
        results = [{"type": "function_result", "call_id": each, "name": "lookup", "result": "x"} for each in ids]
        return interact(server, results, previous_interaction_id="v1_x").status

    assert (answer("b", "a"), answer("a", "c")) == (200, 400)


def test_a_refused_stream_is_plain_json_labelled_as_events(server):
    answer = generate(server, [], stream=True)
    assert (answer.status, answer.headers["content-type"]) == (400, "text/event-stream")
    assert answer.json["error"]["status"] == "INVALID_ARGUMENT"
    assert chat(server, [], stream=True).json[0]["error"]["code"] == 400


def test_reasoning_effort_follows_the_model(server):
    server.reply(text="a")
    asked = [
        (MODEL, "minimal"),
        ("gemini-3.1-pro-preview", "minimal"),
        ("gemini-2.5-pro", "none"),
        ("gemini-2.5-pro", "low"),
    ]
    assert [chat(server, model=name, reasoning_effort=effort).status for name, effort in asked] == [400, 200, 400, 200]


def test_keys(server):
    server.load(api_key="right")
    server.reply(text="a")
    body = {"contents": [user("Hi")]}
    assert generate(server).json["error"]["status"] == "PERMISSION_DENIED"
    wrong = send(server, generate_path() + "?key=wrong-key", body)
    assert wrong.json["error"]["details"][0]["reason"] == "API_KEY_INVALID"
    assert send(server, INTERACTIONS, {}, headers={"x-goog-api-key": "wrong-key"}).json[0] == wrong.json
    assert b"wrong-key" not in wrong.body + send(server, "/__mock/requests").body
    for headers in ({"x-goog-api-key": "right"}, {"authorization": "Bearer right"}):
        assert send(server, generate_path(), body, headers=headers).status == 200


def test_users_can_add_a_model(server, tmp_path):
    path = tmp_path / "models.toml"
    path.write_text('["gemini-9.1"]\nlike = "gemini-3.8-flash"\nlevels = ["high"]\n')
    server.load(models=path)
    assert "Allowed values are: high." in interact(server, model="gemini-9.1", config={"thinking_level": "low"}).message
    path.write_text('[gemini-9.1]\nlevels = ["high"]\n')
    with pytest.raises(MockError, match=r"models.toml: model gemini-9.*Put quotes"):
        server.load(models=path)
