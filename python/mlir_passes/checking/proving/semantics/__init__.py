"""Proving through what users write in Python."""
