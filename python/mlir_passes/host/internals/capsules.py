"""The C pointer behind one of a host's Python objects."""

from __future__ import annotations

from typing import Any


def address_of(handle: Any) -> int:
    """The same for every handle of one operation, which `hash` is not on MLIR 19."""
    import ctypes

    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    capsule = handle._CAPIPtr
    name = name_of(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    return int(pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name))
