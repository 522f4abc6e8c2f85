"""Stored pickles of a `pattern_pass` name this module."""

from ..rewriting.pattern_pass import Patterns

__all__ = ["Patterns"]
