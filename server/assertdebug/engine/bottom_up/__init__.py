"""Bottom-up debugging: mends the callees and the parts of a function one at a time, leaves first."""
