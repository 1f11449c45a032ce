"""A mock server for Gemini."""
