"""Repair by a model, which is shown the failing run block by block."""
