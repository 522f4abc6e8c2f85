"""The `memref` dialect."""

from . import access, allocation, views

__all__ = ["access", "allocation", "views"]
