"""Collects and runs tests, doctests and examples."""
