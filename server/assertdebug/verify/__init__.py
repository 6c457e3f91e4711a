"""The one judge of every patch: its tests, old against new, objections and ranking."""
