"""Suggests assertions, inputs, edits and decompositions. Never judges them."""
