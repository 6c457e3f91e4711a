"""Finds assertions, tries them on real and generated calls, and writes them in or takes them out."""
