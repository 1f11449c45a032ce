"""A dictionary that forgets its oldest entries, so that a long run has flat memory."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")

MB = 2**20


class Bounded(Generic[K, V]):
    def __init__(self, most_items: int, most_bytes: int = 64 * MB) -> None:
        self._items: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._most_items = most_items
        self._room = most_bytes

    def put(self, key: K, value: V, size: int = 0) -> None:
        """The newest entry is always kept, however large."""
        items = self._items
        if key in items:
            self.discard(key)
        items[key] = value, size
        self._room -= size
        while len(items) > self._most_items or (self._room < 0 and len(items) > 1):
            self._room += items.popitem(last=False)[1][1]

    def get(self, key: K) -> V | None:
        found = self._items.get(key)
        return found[0] if found else None

    def discard(self, key: K) -> None:
        self._room += self._items.pop(key, (None, 0))[1]

    def drain(self) -> list[V]:
        """Take out all the values, oldest first."""
        taken = list(self._items.values())
        self._items.clear()
        self._room += sum(size for _, size in taken)
        return [value for value, _ in taken]

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[K]:
        return iter(self._items)
