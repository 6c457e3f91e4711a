"""Splits a long function into helpers by editing its text."""
