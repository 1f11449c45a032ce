"""The least that `gemini-mock check` can grade. The argument is the size of the tool's result."""

import json
import os
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

LOOKUP = {"name": "lookup", "parameters": {"type": "object", "properties": {"key": {"type": "string"}}}}

base = urlsplit(os.environ["GEMINI_MOCK_URL"])
streams = os.environ["GEMINI_MOCK_STREAM"] == "1"
action = "streamGenerateContent" if streams else "generateContent"
history = []


def turn(parts: list[dict]) -> list[dict]:
    history.append({"role": "user", "parts": parts})
    body = json.dumps({"contents": history, "tools": [{"functionDeclarations": [LOOKUP]}]}).encode()
    connection = HTTPConnection(base.netloc, timeout=5)
    path = f"{base.path.rstrip('/')}/v1beta/models/{os.environ['GEMINI_MOCK_MODEL']}:{action}"
    connection.request("POST", path, body, {"content-type": "application/json"})
    reply = json.load(connection.getresponse())
    candidates = [each for chunk in (reply if streams else [reply]) for each in chunk["candidates"]]
    if not any(each.get("finishReason") == "STOP" for each in candidates):
        sys.exit("The answer is unfinished.")
    said = [part for each in candidates for part in each.get("content", {}).get("parts", [])]
    if said:
        history.append({"role": "model", "parts": said})
    return said


def result(call: dict) -> dict:
    identity = {name: call[name] for name in ("name", "id") if name in call}
    return {"functionResponse": {**identity, "response": {"result": "x" * int(sys.argv[1])}}}


for line in sys.stdin:
    asking = [{"text": line.rstrip("\n")}]
    while asking:
        said = turn(asking)
        asking = [result(part["functionCall"]) for part in said if "functionCall" in part]
    print("".join(part.get("text", "") for part in said if not part.get("thought")), flush=True)
