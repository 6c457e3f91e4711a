"""Runs in the user's interpreter. Standard library only, plus their pytest and our debugpy."""
