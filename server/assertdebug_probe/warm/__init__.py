"""A process that imports the project's libraries once, and forks probes. It never loads the project's own code."""
