"""Writes a function from its signature and docstring: divide, program, test, debug."""
