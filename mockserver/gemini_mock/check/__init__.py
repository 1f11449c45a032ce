"""Grades a client by running a driver through scenarios. docs/check.md has the contract."""
