"""Calls the function with no test around it, and tries assertions on snapshots of those calls."""
