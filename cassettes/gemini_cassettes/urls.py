"""Which URLs are calls to Gemini."""

import re

# Not urlsplit: recorders leave placeholders such as `[HOST]` or `<PORT>`, which it refuses.
_URL = re.compile(r"(?:[^/?#]*//(?P<host>[^/?#]*))?(?P<path>[^?#]*)")

# Proxies and masks hide the host, so these are the paths that no other provider uses.
_GEMINI_PATH = re.compile(
    r"""
      (?:[mM]odels|endpoints)/.+(?::|%3[aA])
        (?:generateContent|streamGenerateContent|countTokens|computeTokens|embedContent|batchEmbedContents)$
    | /v1(?:beta|alpha)/(?:models|tunedModels|files|batches|fileSearchStores|openai|auth_tokens)\b
    | /v1\w*/(?:interactions|cachedContents|models/gemini)\b
    | /upload/v1\w*/files\b
    | /publishers/google/models\b
    | /locations/[^/]+/(?:cachedContents|interactions|batchPredictionJobs|tuningJobs|endpoints/openapi)\b
    """,
    re.VERBOSE,
)


def split_url(url: str) -> tuple[str, str]:
    """The host, with any port, and the path."""
    parts = _URL.match(url)
    assert parts  # every part of the pattern is optional
    return parts["host"] or "", parts["path"]


def is_gemini_url(url: str) -> bool:
    """Whether a URL, or a bare path, belongs to the Developer API or to Gemini on Vertex."""
    host, path = split_url(url)
    return host.lower().partition(":")[0] == "generativelanguage.googleapis.com" or bool(_GEMINI_PATH.search(path))
