"""Rules about the model and its thinking settings."""

import re

from ..protocol.models import LEVELS, UNKNOWN, asked, thinking
from .base import Case, Finding, rule

_TABLE = "If Google has changed this, describe the model in a file of your own (`models`)."
_NOT_IN_A_NAME = re.compile(r"\s")


@rule(
    "model-name",
    "The model's name has white space in it.",
    "generateContent",
    evidence="A recording.",
    fix="Use the model's id, such as gemini-3.8-flash.",
)
def model_name(case: Case) -> Finding | None:
    if case.model is UNKNOWN and _NOT_IN_A_NAME.search(case.request.model):
        return case.found(f"{case.request.model!r} is not a model's id.", "model-name")
    return None


@rule(
    "unknown-model",
    "The model is not in the table, so its settings are not checked.",
    evidence="Gemini answers 404 if there is no such model.",
    fix="Check the spelling, or describe the model in a file of your own (`models`).",
    warns=True,
)
def unknown_model(case: Case) -> Finding | None:
    if case.model is UNKNOWN and case.request.model:
        return case.found(f"{case.request.model} is not in the model table.")
    return None


@rule(
    "thinking-unsupported",
    "Thinking is asked of a model that has none, such as a speech model.",
    evidence="A recording.",
    fix="Leave out the thinking settings for this model.",
)
def unsupported(case: Case) -> Finding | None:
    if not case.model.takes_thinking and (any(asked(case.request, case.model)) or case.request.summaries):
        return case.found(f"{case.request.model} does not think.", "thinking-unsupported")
    return None


@rule(
    "level-and-budget",
    "A thinking level and a budget are both set.",
    "generateContent",
    "openai",
    evidence="Real traffic.",
    fix="Set a level on Gemini 3, and a budget on 2.5.",
)
def level_and_budget(case: Case) -> Finding | None:
    level, budget = asked(case.request, case.model)
    if level and budget is not None:
        return case.found(f"The request sets level {level} and budget {budget}.", "level-and-budget")
    return None


@rule(
    "level-on-2.5",
    "A thinking level is set on Gemini 2.5.",
    "generateContent",
    "openai",
    evidence="Real traffic.",
    fix="Set `thinkingBudget` for this model.",
)
def level_on_budget_model(case: Case) -> Finding | None:
    if case.model.family == "2.5" and asked(case.request, case.model)[0]:
        return case.found(f"{case.request.model} takes a budget, not a level.", "no-levels")
    return None


@rule(
    "level-unsupported", "The model lacks that thinking level.", evidence="Google's docs, and real traffic.", fix=_TABLE
)
def level_unsupported(case: Case) -> Finding | None:
    level, levels = asked(case.request, case.model)[0], case.model.levels
    if not level or levels is None or level in levels:
        return None
    allowed = ", ".join(sorted(levels, key=LEVELS.index))
    explanation = f"{case.request.model} has the levels {allowed}, and not {level}."
    return case.found(explanation, "level-unsupported", level=level, upper=level.upper(), allowed=allowed)


@rule(
    "thinking-required",
    "Budget 0 on a model that cannot stop thinking.",
    "generateContent",
    "openai",
    evidence="Google's docs, and real traffic.",
    fix="Use the lowest level or budget that the model takes.",
)
def required(case: Case) -> Finding | None:
    if not case.model.can_be_off and asked(case.request, case.model)[1] == 0:
        return case.found(f"{case.request.model} cannot switch thinking off.", "thinking-required")
    return None


@rule(
    "budget-range",
    "The thinking budget is outside the model's range.",
    "generateContent",
    "openai",
    evidence="Google's docs; the text is quoted from real traffic.",
    fix=_TABLE,
)
def budget_range(case: Case) -> Finding | None:
    if case.model.budget is None:
        return None
    budget, (low, high) = asked(case.request, case.model)[1], case.model.budget
    if budget is None or budget in (0, -1) or low <= budget <= high:
        return None
    explanation = f"{case.request.model} takes a budget from {low} to {high}, or -1, and not {budget}."
    return case.found(explanation, "budget-range", budget=budget, low=low, high=high)


@rule(
    "summaries-without-thinking",
    "On Vertex, `includeThoughts` is set while thinking is off.",
    "generateContent",
    evidence="Quoted from real traffic on Vertex. The Developer API probably allows it, and so do we.",
    fix="Leave out `includeThoughts`, or switch thinking on.",
)
def summaries_without_thinking(case: Case) -> Finding | None:
    request = case.request
    if (
        request.summaries
        and request.route.vertex
        and case.model.family == "2.5"
        and not thinking(request, case.model)[0]
    ):
        return case.found("Summaries are asked for, but thinking is off.", "summaries-without-thinking")
    return None
