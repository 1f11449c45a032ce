"""Changing stretches of a text while every other character stays as it was."""

from collections.abc import Iterable

Span = tuple[int, int]
Edit = tuple[Span, str]


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or touch joined and empty spans left out."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result


def replaced(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order and do not overlap."""
    pieces, done = [], 0
    for (start, end), new in edits:
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])
