"""Finding the field that a refusal is about."""

import re
from collections.abc import Iterator
from typing import Any

from .call import Call

_PATH = re.compile(r"\b(?:[A-Za-z]\w*\.)*[A-Za-z]\w*\[\d+\](?:\[\d+\]|\.\w+)*|\b[a-z]\w+(?:\.[A-Za-z]\w+)+")
_NO_FIELD = re.compile(r"There is no field (\S+)\.(?: |$)")
_CONVERSATION = ("contents", "input", "messages")
_SETTINGS_DEPTH = 3

_THINKING = ("thinkinglevel", "thinkingbudget", "reasoningeffort")
# What the rules that give no path are about, by the start of their ids. The names have no case and no underscores.
_SUBJECTS = {
    ("model-", "no-model", "agent-as-model", "embed-model"): ("model",),
    ("level-", "thinking-", "budget-range"): (*_THINKING, "thinkingconfig"),
    ("summaries-",): ("includethoughts", "thinkingsummaries"),
    ("cache-gone", "cache-model"): ("cachedcontent",),
    ("unknown-interaction",): ("previousinteractionid",),
    ("background-required",): ("background", "agent"),
    ("store-required",): ("store",),
    ("modality-",): ("responsemodalities", "responseformat", "modalities"),
    ("safety-settings",): ("safetysettings",),
    ("function-undeclared",): ("allowedfunctionnames", "toolchoice"),
    ("function-twice", "tool-combination", "store-gone"): ("tools",),
    ("json-schema-",): ("responsejsonschema", "parametersjsonschema", "responseformat", "tools"),
    ("no-input", "empty-text", "empty-parts", "ends-on-model", "history-", "input-too-long"): _CONVERSATION,
}


def faulty_field(call: Call, explanation: str) -> str:
    """Its path, such as `contents[1].parts[0]`. It is empty if the refusal is about no one field."""
    document = call.request.document
    unknown = _NO_FIELD.search(explanation)
    if unknown:
        return unknown[1]
    if type(document) is not dict:
        return ""
    top_names = set(map(_plain, document))
    for path in _PATH.findall(explanation):
        if _plain(re.split(r"[.\[]", path)[0]) in top_names:  # a file's name or a host has dots too
            return str(path)

    paths = dict(_setting_paths(document, "", _SETTINGS_DEPTH))
    for starts, names in _SUBJECTS.items():
        if call.entry.rule.startswith(starts):
            return next((paths[name] for name in names if name in paths), "")
    # The other rules about settings name them in words, such as "The temperature is 2.5".
    if call.entry.rule.startswith(("setting-", "feature-")):
        named = [name for name in paths if name in _plain(explanation) and name not in ("model", *_CONVERSATION)]
        return paths.get(max(named, key=len, default=""), "")
    return ""


def _setting_paths(document: dict[str, Any], parent: str, depth: int) -> Iterator[tuple[str, str]]:
    """The plain name and the path of each field that is not in a list."""
    for name, value in document.items():
        yield _plain(name), parent + name
        if type(value) is dict and depth > 1:
            yield from _setting_paths(value, f"{parent}{name}.", depth - 1)


def _plain(text: str) -> str:
    return text.lower().replace("_", "").replace(" ", "")
