"""Saves an example as an ordinary test of the project."""
