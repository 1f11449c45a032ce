"""Cassettes of ours that no test uses."""

from collections.abc import Iterable, Mapping, Set
from pathlib import Path

import pytest

from .naming import SUFFIX, folder_of


def tests_by_module(config: pytest.Config, collected: Iterable[pytest.Item]) -> dict[str, list[str]]:
    """Empty if pytest was asked to collect only part of a module."""
    if config.getoption("lf", False) or any("::" in argument for argument in config.args):
        return {}
    tests: dict[str, list[str]] = {}
    for item in collected:
        tests.setdefault(str(item.path), []).append(item.nodeid)
    return tests


def find(tests: Mapping[str, list[str]], passed: Set[str], used: Set[str]) -> list[str]:
    """Judges a module's folder only if all its tests passed, or if the module is gone."""
    folders = {folder_of(Path(module)) for module, ids in tests.items() if passed >= set(ids)}
    for parent in {folder.parent for folder in folders}:
        modules = {each.stem for each in parent.parent.iterdir() if each.is_file()}
        folders |= {folder for folder in parent.glob("*/") if folder.name not in modules}
    return sorted({str(path) for folder in folders for path in folder.glob("*" + SUFFIX)} - used)
