"""Tries assertions and generated inputs on a function, and works out who is wrong when one breaks."""
