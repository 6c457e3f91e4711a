"""Refuses what edited and generated code must not do, and notices child processes."""
