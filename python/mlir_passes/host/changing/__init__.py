"""Changing the IR from Python: its links, the methods that do it, and folding."""
