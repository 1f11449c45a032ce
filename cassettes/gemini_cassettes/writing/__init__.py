"""Writing vcrpy cassettes, so that neither a kill nor a full disk loses an exchange."""

from .writer import CassetteWriter, rewrite_requests

__all__ = ["CassetteWriter", "rewrite_requests"]
