"""Values as text and as digests. None of the user's code runs."""
