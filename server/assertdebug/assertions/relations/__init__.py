"""What could be asserted of a function: from its hints, its docstring and the kinds of its values."""
