"""The pytest plugin of gemini-mock."""
