"""Finds the cases, and what they do on the unchanged code."""
