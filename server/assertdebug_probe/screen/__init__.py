"""Runs the cases on many versions of a function, and watches its values."""
