"""The model table, and how hard a request makes a model think."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from .request import Request
from .tables import table
from .wire import Json, without

Level = Literal["minimal", "low", "medium", "high", "xhigh"]
LEVELS: tuple[Level, ...] = get_args(Level)

_SNAPSHOT = re.compile(r"-(?:(?:preview|exp)(?:-\d+)*|\d{3})$")


class Model(Struct, frozen=True, forbid_unknown_fields=True):
    family: Literal["3", "2.5", "2.0"] = "3"
    default: Literal[Level, "dynamic", "off"] = "medium"
    levels: tuple[Level, ...] | None = None  # None: not known, so any passes
    budget: tuple[int, int] | None = None
    can_be_off: bool = True
    takes_thinking: bool = True
    ends_on_model: bool = True
    efforts: dict[str, Level | int] = {}
    alias: bool = False  # the model behind the name is not known, so only signatures we issued are required
    input_limit: int = 1048576
    output_limit: int = 65536


UNKNOWN = Model(alias=True)


class Models:
    """The bundled table under the user's additions. Raises ValueError for an addition that is not valid."""

    def __init__(self, additions: Iterable[Json] = ()) -> None:
        self._additions = {name.removeprefix("models/"): row for added in additions for name, row in added.items()}
        if self._additions:
            _ = self.known

    @cached_property
    def known(self) -> dict[str, Model]:
        rows = table("models") | self._additions
        return {name: _model(name, rows) for name in rows}

    def get(self, name: str) -> Model:
        return self.known.get(name) or self.known.get(_SNAPSHOT.sub("", name), UNKNOWN)


def _model(name: str, rows: Json) -> Model:
    fields: Json = {}
    seen: list[str] = []
    like: str | None = name
    while like is not None:
        if not isinstance(like, str) or like in seen or not isinstance(rows.get(like), dict):
            raise ValueError(f'model {name}: {like!r} is not a table of its own, such as ["gemini-3.8-flash"]')
        seen.append(like)
        fields = without(rows[like], "like") | fields
        like = rows[like].get("like")
    try:
        return msgspec.convert(fields, Model)
    except msgspec.ValidationError as error:
        split_at_dot = any(isinstance(value, dict) and key != "efforts" for key, value in fields.items())
        advice = "Put quotes round a name that has a dot." if split_at_dot else "docs/rules.md lists the fields."
        raise ValueError(f"model {name}: {error}. {advice}") from None


def asked(request: Request, model: Model) -> tuple[str | None, int | None]:
    """The level and budget that the request sets, once the model has read any `reasoning_effort`."""
    if request.effort is None:
        return request.level, request.budget
    meaning = 0 if request.effort == "none" else model.efforts.get(request.effort, request.effort)
    return (request.level, meaning) if isinstance(meaning, int) else (meaning, request.budget)


def thinking(request: Request, model: Model) -> tuple[Level | None, int | None]:
    """The level at which the model thinks (None when it does not), and the most tokens it may spend."""
    level, budget = asked(request, model)
    if model.family == "2.0" or not model.takes_thinking:
        return None, 0
    if budget == 0:
        return ("minimal" if model.family == "3" else None), 0
    if budget is not None and budget > 0:
        return ("low" if budget <= 1024 else "medium" if budget <= 8192 else "high"), budget
    if level in LEVELS:
        return level, None
    if model.default == "off":
        return (None, 0) if budget is None else ("medium", None)
    return ("medium" if model.default == "dynamic" else model.default), None
