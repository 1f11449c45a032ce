"""Where a test's cassette lives."""

import hashlib
import re
from pathlib import Path

import pytest

FOLDER = "cassettes"
SUFFIX = ".gemini.yaml"  # pytest-recording has the same folder, with plain `.yaml`
_LONGEST = 100


def variant_of(item: pytest.Item) -> str | None:
    callspec = getattr(item, "callspec", None)
    variant: str | None = callspec.params.get("_gemini_variant") if callspec else None
    return variant


def shared_id(item: pytest.Item) -> str:
    """The test's id without its variant, which is always the last parameter."""
    if variant := variant_of(item):
        return re.sub(rf"\[{variant}\]$|-{variant}(?=\]$)", "", item.nodeid)
    return item.nodeid


def default_cassette(item: pytest.Item) -> Path:
    names, bracket, parameters = shared_id(item).partition("::")[2].partition("[")
    return folder_of(item.path) / (file_stem(names.replace("::", "."), bracket + parameters) + SUFFIX)


def folder_of(module: Path) -> Path:
    return module.parent / FOLDER / module.stem


def file_stem(name: str, parameters: str) -> str:
    """Portable, and distinct even where the file system ignores case. A hash makes up for whatever is lost."""
    whole = name + parameters
    stem = re.sub(r"[^A-Za-z0-9_.\[\]=+,-]", "-", whole)[:_LONGEST]
    # Classes are capitalized by convention, so only the capitals of the function and its parameters count.
    own = name.rpartition(".")[2] + parameters
    if stem == whole and own == own.lower():
        return stem
    return f"{stem}-{short_hash(whole)}"


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:10]
