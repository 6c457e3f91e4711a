"""One conversation with a model about a failure: its diagnosis, its questions, its fixes and its review."""
