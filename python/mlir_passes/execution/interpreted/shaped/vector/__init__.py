"""The `vector` dialect."""

from . import arithmetic, masks, memory, printing, rearranging, transfers

__all__ = ["arithmetic", "masks", "memory", "printing", "rearranging", "transfers"]
