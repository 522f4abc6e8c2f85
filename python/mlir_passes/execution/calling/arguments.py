"""From a caller's values to the parameters of an `llvm.func`."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _native
from ..value_types import ValueType
from .arrays import Array, laid_out, memory, strides_in_place
from .conversions import as_array, as_scalar
from .storage import is_stored_as_it_is, loaded, stored

_PYTHON_TYPES = {"?": bool, **dict.fromkeys("bhilqBHILQ", int), **dict.fromkeys("efd", float)}
"""For the codes that NumPy and `struct` share, the Python type that needs no conversion."""


class Scalar:
    """A scalar argument. `label` names it in an error."""

    def __init__(self, kind: ValueType, label: str) -> None:
        self._kind, self._label = kind, label
        code = kind.dtype.char
        is_plain = kind.dtype.isbuiltin == 1 and is_stored_as_it_is(kind)
        self._plain = _PYTHON_TYPES.get(code) if is_plain else None
        # Only in its standard sizes does `struct` refuse a float that overflows.
        self._code = f"={code}" if self._plain is float else code

    def fields(self, value: Any, held: list[Any], is_shared: bool) -> list[Any]:
        """Its bytes."""
        if type(value) is self._plain:
            try:
                return [struct.pack(self._code, value)]
            except (struct.error, OverflowError):
                pass
        return [as_scalar(self._kind, value, self._label)]


class Copy:
    """What the function gets in place of a memref that it cannot use where it is."""

    def __init__(self, kind: ValueType, original: Array, copy: Array, label: str) -> None:
        self._kind, self._original, self._copy, self._label = kind, original, copy, label
        self._before = copy.tobytes()

    def write_back(self, memrefs: Sequence[Any]) -> None:
        """Makes what the function wrote appear in the caller's array, one of `memrefs`."""
        original, is_written = self._original, self._copy.tobytes() != self._before
        if is_written and not original.flags.writeable:
            raise ValueError(f"{self._label} is a read-only array, and the function wrote to it")
        if stored(self._kind, original).tobytes() != self._before or (
            is_written and sum(np.shares_memory(original, other) for other in memrefs) > 1
        ):
            raise ValueError(
                f"{self._label} had to be copied, so the function could not see that it overlaps "
                "another argument, and wrote to one of them; pass writable, contiguous arrays"
            )
        if is_written:
            original[...] = loaded(self._kind, self._copy)


class Shaped:
    """A tensor or memref argument. `label` names it in an error."""

    def __init__(self, kind: ValueType, label: str) -> None:
        self._kind, self._label = kind, label
        # The last array that was used where it was: its layout, and its descriptor's constants.
        self._usual: tuple[object, int, list[int]] = None, 0, []

    def fields(self, value: Any, held: list[Any], is_shared: bool) -> list[Any]:
        """Its descriptor. What that points to goes into `held`, which must outlive the call.

        A tensor that `is_shared` with a memref argument could be written through that.
        """
        layout, before, constants = self._usual
        # The allocation is given as null, so that freeing an argument does nothing.
        if type(value) is np.ndarray and not is_shared and _layout(value) == layout:
            descriptor = [0, _native.buffer_address(value) - before, *constants]
        else:
            descriptor = [0, *self._checked(value, held, is_shared)]
        if self._kind.shape is not None:
            return descriptor
        held.append(np.array(descriptor, np.int64))
        return [(len(descriptor) - 3) // 2, _native.buffer_address(held[-1])]

    def _checked(self, value: Any, held: list[Any], is_shared: bool) -> list[int]:
        kind, is_memref = self._kind, self._kind.kind == "memref"
        array = as_array(kind, value, self._label, in_place=is_memref)
        is_safe = array.flags.writeable if is_memref else kind.is_read_only and not is_shared
        strides = strides_in_place(kind, array) if is_safe and is_stored_as_it_is(kind) else None
        if strides is None:
            (allocation, *descriptor), copy = laid_out(kind, stored(kind, array))
            held.append(memory(0, 0, allocation))
            if is_memref:
                held.append(Copy(kind, array, copy, self._label))
            return descriptor
        held.append(array)
        offset = kind.offset or 0
        before, constants = offset * array.itemsize, [offset, *array.shape, *strides]
        if not kind.has_spare_bits:  # Otherwise the values have to be looked at each time.
            self._usual = _layout(array), before, constants
        return [_native.buffer_address(array) - before, *constants]


def _layout(array: Array) -> object:
    """All that the checks depend on."""
    return array.dtype, array.shape, array.strides, array.flags.num
