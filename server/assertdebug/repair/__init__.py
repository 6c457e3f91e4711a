"""Seeks fixes: by search, then from a model, then function by function."""
