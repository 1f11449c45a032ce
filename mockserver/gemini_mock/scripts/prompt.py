"""The part of a request that a script's `when` looks at."""

from ..protocol.request import Request
from ..protocol.steps import Step


class Prompt:
    __slots__ = ("model", "results", "text", "tools")

    def __init__(self, request: Request, newest: list[Step]) -> None:
        self.model, self.tools = request.model, request.tools
        texts = [step.text for step in newest if step.kind == "text"]
        self.text = "".join(texts).casefold() if texts else None
        self.results = [step.name for step in newest if step.kind == "result"]
