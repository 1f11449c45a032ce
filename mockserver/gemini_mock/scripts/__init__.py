"""Replies written by hand: their schema, how they are read, and how one becomes a reply to a request."""
