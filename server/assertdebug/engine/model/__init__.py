"""The model as a debugger."""
