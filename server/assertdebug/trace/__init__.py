"""Recordings of failing runs, and what they say about where the fault is."""
