"""Cassette files: reading, writing and redaction."""
