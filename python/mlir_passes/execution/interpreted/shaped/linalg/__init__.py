"""The `linalg` dialect."""

from ...core.operation import operation
from .. import packing
from . import softmax, structured, winograd

__all__ = ["softmax", "structured", "winograd"]

operation("linalg.pack")(packing.pack)
operation("linalg.unpack")(packing.unpack)
