"""Picks the table and the parser for a route, and walks the body once."""

from collections.abc import Collection
from typing import Any

from ...protocol.routes import WITH_PARTS, Route
from .chat import check_chat_values
from .interactions import InteractionsWalk
from .protobuf import ProtobufWalk
from .report import Violations
from .shapes import Fields, load_fields
from .violations import Violation


def find_violations(route: Route, body: Any, allowed: Collection[str], root: str = "") -> list[Violation]:
    """`root` is the type of the body: one of its table's `roots`. The routes that hold a conversation imply theirs."""
    if route.api == "openai" and not route.resource.startswith("/openai/"):
        return []  # Vertex has an endpoint of its own, which ignores what it does not know
    fields = fields_for(route)
    report = Violations(route, allowed)
    if type(body) is not dict:
        report.add(Violation("not-an-object", None, value=body, expected="struct"))
    elif route.api == "interactions":
        InteractionsWalk(fields, report).message(root or "CreateInteraction", body, None)
    elif route.api == "openai":
        ProtobufWalk(fields, report).message(root or "ChatCompletionRequest", body, None)
        check_chat_values(body, report)
    elif route.api == "live":
        ProtobufWalk(fields, report).message("BidiGenerateContentClientMessage", body, None)
    elif route.action == "count":
        ProtobufWalk(fields, report).message(root or "CountTokensRequest", body, None)
    else:
        ProtobufWalk(fields, report).message(root or "GenerateContentRequest", body, None)
    return report.violations


def fields_for(route: Route) -> Fields:
    if route.api not in WITH_PARTS:
        return load_fields(route.api)
    if route.vertex:
        return load_fields("vertex")
    return load_fields("developer")
