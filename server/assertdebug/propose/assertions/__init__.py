"""Suggests assertions, vets their text, and writes them into a function or takes them out. Runs nothing."""
