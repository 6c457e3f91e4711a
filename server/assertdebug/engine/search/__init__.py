"""Finds where the fault is likely to be, and searches small edits for one that mends it."""
