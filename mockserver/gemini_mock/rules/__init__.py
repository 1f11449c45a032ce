"""What Gemini refuses. Each rule is a function over the neutral request; importing its module lists it."""

# In the order in which Gemini would notice: it parses, then validates settings, then reads the conversation.
from . import fields, thinking, conversation, signatures  # noqa: F401, I001
from .base import RULES, Case, Finding, Rule, judge
from .ledger import Ledger

# What a journal entry may name as its rule. The last three cannot be switched off.
REFUSALS = (*RULES, "malformed", "too-large", "api-key")

__all__ = ["REFUSALS", "RULES", "Case", "Finding", "Ledger", "Rule", "judge"]
