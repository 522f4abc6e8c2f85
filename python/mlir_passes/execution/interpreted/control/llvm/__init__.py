"""The `llvm` dialect's common operations on numbers, memory and control."""

from . import aggregates, calls, memory, numbers

__all__ = ["aggregates", "calls", "memory", "numbers"]
