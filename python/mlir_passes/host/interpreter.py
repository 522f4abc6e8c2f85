"""The host's interpreter of the transform dialect.

It is called through the C API. The bindings' `apply_named_sequence` flattens every diagnostic into
one string, and drops or prints the remarks.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .changing.freeing import Snapshot
from .changing.links import address

if TYPE_CHECKING:
    from ..model.ir import Operation
    from .host import Host


def has_interpreter(host: Host) -> bool:
    """Whether the host was built with it."""
    import ctypes

    return hasattr(ctypes.PyDLL(host.extension_path), "mlirTransformApplyNamedSequence")


def interpret(host: Host, payload: Operation, entry: Operation, schedule: Operation) -> bool:
    """Applies `entry`, a sequence in the module `schedule`, and returns whether that succeeded.

    It keeps the GIL, which transform operations that are written in Python count on.
    """
    import ctypes

    library = ctypes.PyDLL(host.extension_path)
    handle = ctypes.c_void_p  # MLIR's handles are structs of one pointer, and are passed as one.

    def call(name: str, result: Any, *pointers: int) -> Any:
        return ctypes.PYFUNCTYPE(result, *[handle] * len(pointers))((name, library))(*pointers)

    operations = [address(op) for op in (payload, entry, schedule)]
    options = call("mlirTransformOptionsCreate", handle)
    try:
        with Snapshot(host, payload):
            applied = call("mlirTransformApplyNamedSequence", ctypes.c_int8, *operations, options)
        return bool(applied)
    finally:
        call("mlirTransformOptionsDestroy", None, options)
