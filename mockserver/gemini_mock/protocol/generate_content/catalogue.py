"""The routes that describe models and count tokens."""

from ..models import Model, Models
from ..request import Request
from ..wire import Json


def count_tokens(request: Request) -> Json:
    tokens = request.tokens
    return {"totalTokens": tokens, "promptTokensDetails": [{"modality": "TEXT", "tokenCount": tokens}]}


def describe(name: str, model: Model) -> Json:
    title = name.replace("-", " ").title()
    return {
        "name": f"models/{name}",
        "version": "001",
        "displayName": title,
        "description": f"{title}, as gemini-mock emulates it.",
        "inputTokenLimit": model.input_limit,
        "outputTokenLimit": model.output_limit,
        "supportedGenerationMethods": ["generateContent", "countTokens"],
        "temperature": 1,
        "topP": 0.95,
        "topK": 64,
        "maxTemperature": 2,
        **({"thinking": True} if model.family != "2.0" and model.takes_thinking else {}),
    }


def list_models(request: Request, models: Models) -> Json:
    query = dict(request.route.query)
    names = list(models.known)
    token, size = query.get("pageToken"), query.get("pageSize", "")
    start = names.index(token) if token in names else 0
    end = start + (int(size[:9]) if size.isdecimal() and int(size[:9]) else 50)
    listed = "publisherModels" if request.route.vertex else "models"
    page: Json = {listed: [describe(name, models.known[name]) for name in names[start:end]]}
    if end < len(names):
        page["nextPageToken"] = names[end]
    return page
