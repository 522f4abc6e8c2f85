"""The state of a running program, apart from its values."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ....model.ir import IR
from ...calling.arrays import layout_strides, span
from ..errors import LimitExceeded, Undefined
from .memory import Allocation, Buffer, MemRef
from .types import Type
from .values import ORIGIN

Watch = Callable[[Any, list[Any]], Sequence[Any] | None]

_STEPS_BETWEEN_CHECKS = 2000
_ADDRESS_BITS = 36
_ELEMENTS_A_STEP = 1000
_MOST_ELEMENTS_UNDER_A_LIMIT = 1 << 28


class Runtime:
    """Globals, the stack, output, the origins of poison, and what is left of a call's limits."""

    def __init__(
        self,
        symbols: Mapping[str, Callable[..., Any]],
        watch: Watch | None,
        module: IR | None = None,
    ) -> None:
        self.module = module
        """It has to outlive the handles of its operations, which only the collector frees."""
        self.symbols, self.watch = symbols, watch
        self.globals: dict[Any, Any] = {}
        """By the operation that defines each. An entry is made on first use."""
        self.exposed: dict[int, Buffer] = {}
        """The buffers that an address may lead back to, by that of their start."""
        self.stack: list[Allocation] = []
        self.depth = self._addresses = 0
        self.shared: dict[str, Any] = {}
        """For what a dialect keeps track of while it is translated."""
        self.printed: list[str] | None = None
        """If it is `None`, the program prints to `sys.stdout`."""
        self._origins: list[tuple[object, str]] = [(None, "")]
        self.limit(None, None)

    def origin(self, source: object, reason: str) -> int:
        """A number for poison that `source` makes. `reason` goes on from "which"."""
        self._origins.append((source, reason))
        return len(self._origins) - 1

    def explain(self, origin: int) -> str:
        """Says where poison arose."""
        return "poison from {}, which {}".format(*self._origins[origin])

    def print(self, text: str) -> None:
        """Writes to the program's standard output."""
        if self.printed is None:
            sys.stdout.write(text)
        else:
            self.printed.append(text)

    def limit(self, seconds: float | None, steps: int | None) -> None:
        """Starts the count for a call."""
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._most_steps, self._spent = math.inf if steps is None else steps, 0
        self._limits = seconds, steps
        self.is_interrupted = False
        self.fuel = self._granted = int(min(self._most_steps - self._spent, _STEPS_BETWEEN_CHECKS))
        """Whoever runs operations subtracts their number, and calls `refuel` below zero."""

    @property
    def steps(self) -> int:
        """The operations that the call has run. A large array counts as several."""
        return self._spent + self._granted - self.fuel

    def refuel(self) -> None:
        """Raises if the call has reached a limit."""
        self._spent = self.steps
        self.fuel = self._granted = int(min(self._most_steps - self._spent, _STEPS_BETWEEN_CHECKS))
        if self.is_interrupted:
            raise KeyboardInterrupt
        if self._spent > self._most_steps:
            raise LimitExceeded(f"the call did not end within {self._limits[1]} operations")
        if time.monotonic() > self._deadline:
            raise LimitExceeded(f"the call did not end within {self._limits[0]:g} s")

    def reserve(self, shape: Sequence[int]) -> None:
        """Checks a shape that the program computed, before an array is made of it."""
        if min(shape, default=0) < 0:
            raise Undefined(f"has a negative size, in the shape {list(shape)}")
        most = sys.maxsize >> 5 if self._limits == (None, None) else _MOST_ELEMENTS_UNDER_A_LIMIT
        if math.prod(size or 1 for size in shape) > most:
            raise MemoryError(f"there is no room for an array of the shape {list(shape)}")
        self.fuel -= math.prod(shape) // _ELEMENTS_A_STEP
        if self.fuel < 0:
            self.refuel()

    def allocate(
        self, type: Type, shape: Sequence[int], source: str = "heap", origin: int = 0
    ) -> MemRef:
        """New memory that holds poison of this origin, or else zeros, in a layout of the type."""
        self.reserve(shape)
        offset, strides = type.offset or 0, layout_strides(type, shape)  # type: ignore[arg-type]
        before, length = span(shape, strides)
        offset = max(offset, before)
        row = (offset - before + length, *type.lanes)
        self.reserve(row)
        origins = np.full(row, origin, ORIGIN) if origin else None
        allocation = Allocation(source)
        if source == "stack":
            self.stack.append(allocation)
        buffer = Buffer(allocation, type.element, np.zeros(row, type.element.dtype), origins)
        return MemRef(buffer, offset, shape, strides)

    def address(self, allocation: Allocation) -> int:
        """A made-up address, which has any alignment and lies far from all others."""
        if allocation.address is None:
            self._addresses += 1
            allocation.address = self._addresses << _ADDRESS_BITS
        return allocation.address

    @staticmethod
    def base_of(address: int) -> int:
        """The address of the allocation that another address lies in, or near."""
        return address + (1 << _ADDRESS_BITS - 1) >> _ADDRESS_BITS << _ADDRESS_BITS

    def unwind(self, height: int, cause: object) -> None:
        """Frees what was put on the stack since it had this height."""
        while len(self.stack) > height:
            self.stack.pop().end = cause
