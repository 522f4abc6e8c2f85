"""Moved to `mlir_passes.testing.split`."""

from ...testing.split import Chunk

__all__ = ["Chunk"]
