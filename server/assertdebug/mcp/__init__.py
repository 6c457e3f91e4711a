"""The Model Context Protocol on standard input and output."""
