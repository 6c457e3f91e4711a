"""The wording and Markdown that the front ends share."""
