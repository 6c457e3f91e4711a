"""Reads Python text: targets, basic blocks, call graph and minimal edits. Runs nothing."""
