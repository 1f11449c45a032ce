"""The signatures that we have sent, and what they were on."""

from bisect import bisect_left, insort
from collections.abc import Iterable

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
        self._sorted: list[tuple[bytes, str]] | None = None  # built when the first foreign signature turns up

    def note(self, reply: Reply) -> None:
        for candidate in reply.candidates:
            call = next((step for step in candidate.steps if step.kind == "call"), None)
            count = 0
            for step in candidate.steps:
                if step.signature:
                    count += 1
                    owner = call if call and step.kind == "thought" else step  # a thought signs for the first call
                    self._note_signature(step.signature, owner)
            look = _look(candidate.steps)
            earlier = self._counts.get(look)
            self._counts.put(look, count if earlier is None else min(count, earlier))

    def _note_signature(self, signature: str, owner: Step) -> None:
        spelled = canonical(signature)
        self._issues.put(spelled, Issue(signature, owner.id), len(signature))
        if owner.id:
            self._by_step.put((owner.kind, owner.id), signature, len(signature))
        if self._sorted is not None and len(self._sorted) > 2 * len(self._issues):
            self._sorted = None  # most of it has been forgotten, or was noted twice
        elif self._sorted is not None:
            for entry in _decoded([spelled]):
                insort(self._sorted, entry)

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
        if self._sorted is None:
            self._sorted = sorted(_decoded(self._issues))
        issued = self._sorted  # in order, a cut signature sits right before its origin, and an extended one after
        at = bisect_left(issued, (raw, ""))
        if at < len(issued) and len(raw) >= _SHORTEST_CUT and issued[at][0].startswith(raw):
            return issued[at][1], "cut short"
        if at and raw.startswith(issued[at - 1][0]):
            return issued[at - 1][1], "extended"
        return None


def _decoded(signatures: Iterable[str]) -> list[tuple[bytes, str]]:
    return [(raw, text) for text in signatures if len(raw := decode(text) or b"") >= _SHORTEST_CUT]


def _look(steps: list[Step]) -> int:
    text = "".join([step.text for step in steps if step.kind == "text"])
    return hash((text, *[step.name or step.kind for step in steps if step.kind in ("call", "media", "tool_call")]))
