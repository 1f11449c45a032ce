"""Changes to the process that can be undone out of order.

A session fixture may be set up after us and outlive us, so unlike `monkeypatch` this leaves alone what someone else
has changed since.
"""

import os
from collections.abc import Callable
from typing import Any

Original = Callable[..., Any]


class Patches:
    def __init__(self) -> None:
        self._before: dict[str, str | None] = {}
        self._ours: set[tuple[str, str]] = set()  # every value that we set, since a test may put back an earlier one
        self._functions: list[tuple[object, str, object, object]] = []
        self._cleanups: list[Callable[[], None]] = []
        self._undone = False

    def set_variables(self, variables: dict[str, str]) -> None:
        for name, value in variables.items():
            self._before.setdefault(name, os.environ.get(name))
            self._ours.add((name, value))
            os.environ[name] = value

    def wrap(self, owner: object, name: str, wrapper: Callable[..., Any]) -> None:
        """Have `wrapper` called in place of that function, with the original as its first argument."""
        original = getattr(owner, name)

        def wrapped(*arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            if self._undone:  # someone else has kept a reference to us
                return original(*arguments, **keywords)
            return wrapper(original, *arguments, **keywords)

        wrapped.__wrapped__ = original  # type: ignore[attr-defined]
        self._functions.append((owner, name, original, wrapped))
        setattr(owner, name, wrapped)

    def on_undo(self, cleanup: Callable[[], None]) -> None:
        self._cleanups.append(cleanup)

    def undo(self) -> None:
        if self._undone:
            return
        self._undone = True
        for cleanup in self._cleanups:
            cleanup()
        for owner, name, original, ours in reversed(self._functions):
            if getattr(owner, name) is ours:
                setattr(owner, name, original)
        # In reverse, because on Windows NO_PROXY and no_proxy are one variable.
        for name, before in reversed(self._before.items()):
            if (name, os.environ.get(name)) not in self._ours:
                continue
            if before is None:
                del os.environ[name]
            else:
                os.environ[name] = before
