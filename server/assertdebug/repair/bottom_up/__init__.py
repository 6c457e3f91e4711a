"""Mends a function's callees and parts, leaves first."""
