"""The project as a run sees it, and every process that runs its code."""
