"""Child processes and the debugpy session. The only code that starts a process."""
