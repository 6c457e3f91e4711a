"""Makes imports see the server's texts in place of the files."""
