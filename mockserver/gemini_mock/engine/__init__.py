"""Matching and state: from a call to its response, with no I/O once the files are loaded."""
