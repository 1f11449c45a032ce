"""Passing calls on to the live API, and saving them. Loaded only when the user asks to record or verify."""
