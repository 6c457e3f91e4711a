"""Small edits that undo the slips programmers make. Each is a span of text, with a title and a cost."""
