"""Where answers come from, and in which order. To add a source, write its module and list it here."""

from ..engine.context import Sources
from ..options import Options
from . import (
    accept,
    api_key,
    converted,
    derived,
    emulated,
    miss,
    replay,
    routes,
    scripts,
    synthetic,
    unproven,
    upstream,
)

_BEFORE_RULES = (
    routes,  # a path that is not Gemini's
    api_key,  # a key other than the option's
    replay,  # a recording of this request. Gemini answered it, so no rule may object
)

_OFFLINE = (
    unproven,  # a recording whose request this backend never saw: it was accepted later, or went to the other one
    converted,  # a recording of this request, streamed if this is not and the reverse
    scripts,
    derived,  # under `derive`, a recording of this conversation with other settings
    synthetic,  # under `bundled`, the bundled library
    emulated,  # the services
    accept,  # under `accept`, a recording whose request is stale
    miss,
)

_WHILE_RECORDING = (
    unproven,
    scripts,
    synthetic,
    emulated,  # only for what the upstream cannot know, such as a scripted interaction
    upstream,
)


def sources_for(options: Options) -> Sources:
    before_rules = [source for source in _BEFORE_RULES if source is not api_key or options.api_key is not None]
    if options.record == "none":
        return Sources(before_rules, _OFFLINE)
    return Sources(before_rules, _WHILE_RECORDING)
