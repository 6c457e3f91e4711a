"""Rejects edits that pass for the wrong reasons, and says which of the rest the evidence singles out."""
