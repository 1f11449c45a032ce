"""The signatures that we have sent, and what they were on."""

from bisect import bisect_left

from msgspec import Struct

from ..bounded import MB, Bounded
from ..protocol.reply import Reply
from ..protocol.signatures import BYPASS, canonical, decode
from ..protocol.steps import Step

_MOST = 10_000
_SHORTEST_CUT = 3  # bytes; anything shorter says too little about where it came from


class Issue(Struct, gc=False):
    signature: str
    step_id: str  # of the call or built-in tool step that it vouches for, if that has one


class Ledger:
    def __init__(self) -> None:
        self._issues: Bounded[str, Issue] = Bounded(_MOST, 16 * MB)
        self._by_step: Bounded[tuple[str, str], str] = Bounded(_MOST, 16 * MB)
        self._counts: Bounded[int, int] = Bounded(_MOST)
        self._sorted: list[tuple[bytes, str]] | None = None
        self._decoded: dict[str, bytes] = {}

    def note(self, reply: Reply) -> None:
        for candidate in reply.candidates:
            call = next((step for step in candidate.steps if step.kind == "call"), None)
            count = 0
            for step in candidate.steps:
                if step.signature:
                    count += 1
                    owner = call if call and step.kind == "thought" else step  # a thought signs for the first call
                    self._issues.put(canonical(step.signature), Issue(step.signature, owner.id), len(step.signature))
                    if owner.id:
                        self._by_step.put((owner.kind, owner.id), step.signature, len(step.signature))
                    self._sorted = None
            look = _look(candidate.steps)
            earlier = self._counts.get(look)
            self._counts.put(look, count if earlier is None else min(count, earlier))

    def issue(self, spelled: str) -> Issue | None:
        return self._issues.get(spelled)

    def issued_on(self, step: Step) -> str | None:
        """The signature that we sent with a step of this id."""
        return self._by_step.get((step.kind, step.id)) if step.id else None

    def issued_count(self, steps: list[Step]) -> int:
        """How many signatures came with every reply of ours that looks like this turn. Good for warnings only."""
        return self._counts.get(_look(steps)) or 0

    def is_intact(self, signature: str) -> bool:
        spelled = canonical(signature)
        return spelled in BYPASS or self._issues.get(spelled) is not None

    def origin(self, raw: bytes) -> tuple[str, str] | None:
        """The signature of ours that these bytes are a damaged form of, and what was done to it."""
        inner = raw
        for _ in range(3):
            text = canonical(inner.decode("latin-1"))
            if issue := self._issues.get(text):
                return issue.signature, "base64-encoded again"
            inner = decode(text) or b""
        issued = self._in_order()
        at = bisect_left(issued, (raw, ""))
        if at < len(issued) and len(raw) >= _SHORTEST_CUT and issued[at][0].startswith(raw):
            return issued[at][1], "cut short"
        if at and raw.startswith(issued[at - 1][0]):
            return issued[at - 1][1], "extended"
        return None

    def _in_order(self) -> list[tuple[bytes, str]]:
        # Built only when a foreign signature turns up. In order, a cut one sits right before its origin.
        if self._sorted is None:
            known = self._decoded
            self._decoded = {text: known.get(text) or decode(text) or b"" for text in self._issues}
            self._sorted = sorted((raw, text) for text, raw in self._decoded.items() if len(raw) >= _SHORTEST_CUT)
        return self._sorted


def _look(steps: list[Step]) -> int:
    text = "".join([step.text for step in steps if step.kind == "text"])
    return hash((text, *[step.name or step.kind for step in steps if step.kind in ("call", "media", "tool_call")]))
