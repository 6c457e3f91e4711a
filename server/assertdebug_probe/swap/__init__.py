"""Puts another version of a function into a warm worker, and undoes what it did."""
