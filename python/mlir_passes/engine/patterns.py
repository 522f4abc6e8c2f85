"""Stored pickles of a `pattern_pass` name this module."""

from ..rewriting.pairs import Patterns

__all__ = ["Patterns"]
