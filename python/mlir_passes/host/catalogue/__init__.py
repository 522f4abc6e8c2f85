"""What a host has registered, and what it tells about each pass."""

from .listing import describe, describe_all, entries

__all__ = ["describe", "describe_all", "entries"]
