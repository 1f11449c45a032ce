"""Repeating part of a pattern over a text of any length."""


def any_number_of(unit: str, name: str) -> str:
    """A pattern like `(?:unit)*`. It adds a group called `name`, which is of no use to the caller.

    A plain repeat keeps over a hundred bytes for each unit, in case it has to go back. A lookahead forgets them when
    it ends, so one takes the units a thousand at a time. Python 3.11 has `*+` for this, but 3.10 does not.
    """
    return f"(?:(?=(?P<{name}>(?:{unit}){{1,1000}}))(?P={name}))*"
