"""Removing secrets from traffic before it is written anywhere."""

from .redactor import PLACEHOLDER, Redactor

__all__ = ["PLACEHOLDER", "Redactor"]
