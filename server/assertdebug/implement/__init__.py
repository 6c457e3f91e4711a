"""Implement with assertions: a model writes a function from its docstring, and its tests."""
