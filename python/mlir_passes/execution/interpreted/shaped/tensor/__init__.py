"""The `tensor` dialect."""

from . import basics, reshaping, slices

__all__ = ["basics", "reshaping", "slices"]
