"""Decompose: splits a function, and offers the result once it has been seen to behave as before."""
