"""Follows a case into the Python processes that it starts."""
