"""Providers, prompts and reply parsing. The only code that calls a model."""
