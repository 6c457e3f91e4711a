"""Screens small edits in warm workers, likeliest first."""
