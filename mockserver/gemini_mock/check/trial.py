"""What happened in one run of the driver, in terms that hold on every API."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..engine.journal import PROBLEMS, Entry
from ..protocol.steps import Step
from ..protocol.variants import VARIANTS
from .driver import Ending
from .output import undecorated


def of_kind(kind: str, steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.kind == kind]


def first_rejected(entries: Sequence[Entry]) -> Entry | None:
    """Other routes do not count: a client may probe for one, and do without it."""
    return next((each for each in entries if each.outcome in PROBLEMS and _asks_for_reply(each)), None)


def _asks_for_reply(entry: Entry) -> bool:
    return entry.request.route.action == "generate"


@dataclass(frozen=True)
class Round:
    """One request for a reply, and that reply."""

    number: int
    entry: Entry
    history: list[Step]  # all that the model would see, with what `previous_interaction_id` brings back

    @property
    def said(self) -> list[Step]:
        return self.entry.reply.steps if self.entry.reply else []

    @property
    def calls(self) -> list[Step]:
        return of_kind("call", self.said)

    @property
    def chunks(self) -> list[str]:
        """The answer's text, as it was delivered."""
        if not self.entry.reply:
            return []
        delivered = VARIANTS[self.entry.variant or "plain"].reshape(self.entry.reply)
        return [piece for step in of_kind("text", delivered.steps) for piece in step.pieces]

    @property
    def mishap(self) -> str:
        """Why the reply was not a whole one, if it was not."""
        entry = self.entry
        if entry.status != 200 or not entry.reply:
            return f"HTTP {entry.status}"
        if entry.fault:
            return f"the fault `{entry.fault}`"
        if entry.reply.blocked:
            return "a blocked prompt"
        return "" if entry.reply.finish == "STOP" else f"the finish reason {entry.reply.finish}"

    @property
    def is_binding(self) -> bool:
        """Whether the client must keep the reply. It may discard one that is broken or empty."""
        return not self.mishap and bool(self.chunks or self.calls)

    @property
    def text(self) -> str:
        """All the plain text in the history."""
        return "\n".join([self.entry.system, *(step.text for step in of_kind("text", self.history))])


@dataclass(frozen=True)
class Trial:
    messages: Sequence[str]
    entries: Sequence[Entry]
    ending: Ending

    @cached_property
    def rounds(self) -> list[Round]:
        rounds: list[Round] = []
        stored: dict[str, list[Step]] = {}
        for entry in self.entries:
            if _asks_for_reply(entry):
                earlier = stored.get(entry.request.previous, [])
                known = {call.id for call in of_kind("call", earlier)}  # some clients chain and resend, too
                sent = [step for step in entry.conversation if step.kind != "call" or step.id not in known]
                rounds.append(Round(len(rounds) + 1, entry, [*earlier, *sent]))
                if entry.reply and entry.reply.id:
                    stored[entry.reply.id] = [*rounds[-1].history, *entry.reply.steps]
        return rounds

    @cached_property
    def printed(self) -> str:
        return undecorated(self.ending.stdout)

    @property
    def complaint(self) -> str:
        """The line of stderr that most likely says what went wrong."""
        lines = [line for line in undecorated(self.ending.stderr[-20_000:]).splitlines() if line.strip()]
        errors = [line for line in lines if not line[0].isspace() and ("Error" in line or "Exception" in line)]
        return (errors or lines or ["nothing on stderr"])[-1].strip()[:200]

    def sequels(self) -> Iterator[tuple[Round, Round]]:
        """Each binding reply, with each request that came after it."""
        for earlier in self.rounds:
            for later in self.rounds[earlier.number :] if earlier.is_binding else ():
                yield earlier, later
