"""Where two texts differ, word by word."""

import re
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

_WORD_OR_SIGN = re.compile(r"\w+\s*|\W\s*")
_LETTERS = re.compile(r"\w*")
_LETTERS_AND_SPACE = re.compile(r"\w*\s*")
_LONGEST_WORD = 30  # a longer run of letters is data, such as base64, and may be cut anywhere
# Aligning takes quadratic time, so past these limits all that lies between the first change and the last is one edit.
_MOST_CHARACTERS_ALIGNED = 50_000
_MOST_WORDS_ALIGNED = 5000
_SHORTEST_GAP = 12  # edits with fewer equal characters between them read better as one


class Edit(NamedTuple):
    """`old_text[edit.old]` became `new_text[edit.new]`. Either may be empty."""

    old: slice
    new: slice


def shared_ends(first: str, second: str) -> tuple[int, int]:
    """How many characters the two share at their start, and how many more at their end."""
    start = common_prefix_length(first, second)
    end = common_prefix_length(first[start:][::-1], second[start:][::-1])
    return start, end


def common_prefix_length(first: str, second: str) -> int:
    """By bisection, since a string may be megabytes of base64."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def edits_between(old: str, new: str) -> list[Edit]:
    start, end = shared_ends(old, new)
    start -= _rest_of_word(_LETTERS, old[:start][::-1])
    end -= _rest_of_word(_LETTERS_AND_SPACE, old[len(old) - end :])
    whole = Edit(slice(start, len(old) - end), slice(start, len(new) - end))
    old_middle, new_middle = old[whole.old], new[whole.new]
    if max(len(old_middle), len(new_middle)) > _MOST_CHARACTERS_ALIGNED:
        return [whole]
    old_words, new_words = _WORD_OR_SIGN.findall(old_middle), _WORD_OR_SIGN.findall(new_middle)
    if max(len(old_words), len(new_words)) > _MOST_WORDS_ALIGNED:
        return [whole]
    return _aligned(old_words, new_words, start)


def _rest_of_word(pattern: re.Pattern[str], text: str) -> int:
    """How much of the text's start an edit takes in, so that it holds whole words."""
    found = pattern.match(text, endpos=_LONGEST_WORD + 1)
    assert found
    if found.end() > _LONGEST_WORD:
        return 0
    return found.end()


def _aligned(old_words: list[str], new_words: list[str], start: int) -> list[Edit]:
    old_offsets = list(accumulate(map(len, old_words), initial=start))
    new_offsets = list(accumulate(map(len, new_words), initial=start))
    edits: list[Edit] = []
    for action, old_from, old_to, new_from, new_to in SequenceMatcher(None, old_words, new_words).get_opcodes():
        if action == "equal":
            continue
        old_start, new_start = old_offsets[old_from], new_offsets[new_from]
        if edits and old_start - edits[-1].old.stop < _SHORTEST_GAP:
            previous = edits.pop()
            old_start, new_start = previous.old.start, previous.new.start
        edits.append(Edit(slice(old_start, old_offsets[old_to]), slice(new_start, new_offsets[new_to])))
    return edits
