"""Stored pickles of a `pattern_pass` name this module."""

from ..rewriting.greedy.step import Patterns

__all__ = ["Patterns"]
