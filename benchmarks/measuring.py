"""Taking figures side by side, and refusing those of a run that went wrong."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median


class Failed(Exception):
    """A tool is missing or a reply was wrong, so there is no figure to give."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


@dataclass(frozen=True)
class Bench:
    folder: Path  # empty, and removed after the section
    quick: bool

    def medians(self, *measures: Callable[[], float], rounds: int) -> list[float]:
        return [median(samples) for samples in self.samples(*measures, rounds=rounds)]

    def samples(self, *measures: Callable, rounds: int) -> list[list]:
        """The measures take turns, in alternating order, so that a busy spell on the machine falls on all alike."""
        taken = [(measure, []) for measure in measures]
        for number in range(1 if self.quick else rounds):
            for measure, samples in reversed(taken) if number % 2 else taken:
                samples.append(measure())
        return [samples for _, samples in taken]


class Stopwatch:
    ms: float

    def __enter__(self) -> "Stopwatch":
        self._started = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.ms = (time.perf_counter() - self._started) * 1000
