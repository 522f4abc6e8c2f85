"""Building the conditions under which a buffer is owned, and the operations that heed them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...host import host_of
from ...host.changing.links import address
from ...ir.queries import producer
from ...ir.types import has_layout
from ..building.text import emit

_VIEWS = "cast", "subview", "expand_shape", "collapse_shape", "reinterpret_cast", "reshape"


@dataclass(frozen=True)
class Flag:
    """A condition that is known now, or is an `i1`. Its operators build only what is needed."""

    value: Any

    @property
    def may_hold(self) -> bool:
        """Whether it is anything but false."""
        return self.value is not False

    def _combine(self, other: Flag, name: str, neutral: bool) -> Flag:
        for first, second in (self, other), (other, self):
            if isinstance(first.value, bool):
                return second if first.value is neutral else first
        create = host_of(self.value).ir.Operation.create
        return Flag(create(name, [self.value.type], [self.value, other.value]).result)

    def __and__(self, other: Flag) -> Flag:
        return self._combine(other, "arith.andi", True)

    def __or__(self, other: Flag) -> Flag:
        return self._combine(other, "arith.ori", False)

    def __invert__(self) -> Flag:
        if isinstance(self.value, bool):
            return Flag(not self.value)
        text = "%true = arith.constant true %result = arith.xori %flag, %true : i1"
        return Flag(emit(text, "i1", flag=self.value))


def _underlying(buffer: Any) -> Any:
    while view := producer(buffer, *(f"memref.{name}" for name in _VIEWS)):
        buffer = view.operands[0]
    return buffer


def is_same(first: Any, second: Any) -> Flag:
    """Whether two buffers are views of one allocation."""
    if address(_underlying(first)) == address(_underlying(second)):
        return Flag(True)
    text = f"""
        %here = memref.extract_aligned_pointer_as_index %first : {first.type} -> index
        %there = memref.extract_aligned_pointer_as_index %second : {second.type} -> index
        %result = arith.cmpi eq, %here, %there : index"""
    return Flag(emit(text, "i1", first=first, second=second))


def new_cell(buffer: Any) -> Any:
    """A place on the stack for the flag of `buffer`, which is false at first."""
    text = """
        %result = memref.alloca() : memref<i32>
        %false = arith.constant 0 : i32
        memref.store %false, %result[] : memref<i32>"""
    return emit(text, "memref<i32>", buffer=buffer)


def load(cell: Any) -> Flag:
    """The flag in a cell."""
    text = "%bits = memref.load %cell[] : memref<i32> %result = arith.trunci %bits : i32 to i1"
    return Flag(emit(text, "i1", cell=cell))


def store(flag: Flag, cell: Any) -> None:
    """Puts a flag into a cell."""
    put = "memref.store %bits, %cell[] : memref<i32>"
    if isinstance(flag.value, bool):
        emit(f"%bits = arith.constant {flag.value:d} : i32 {put}", cell=cell)
    else:
        emit(f"%bits = arith.extui %flag : i1 to i32 {put}", cell=cell, flag=flag.value)


def free(buffer: Any, flag: Flag) -> None:
    """Frees the allocation that `buffer` is a view of, if `flag` holds."""
    ir, kind = host_of(buffer).ir, buffer.type
    if not flag.may_hold:
        return
    if has_layout(kind) and not producer(buffer, "memref.alloc"):
        base = ir.MemRefType.get([], kind.element_type, None, kind.memory_space)
        parts = [base, *[ir.IndexType.get()] * (1 + 2 * kind.rank)]
        buffer = ir.Operation.create("memref.extract_strided_metadata", parts, [buffer]).results[0]
    if flag.value is True:
        ir.Operation.create("memref.dealloc", operands=[buffer])
    else:
        text = f"scf.if %flag {{ memref.dealloc %buffer : {buffer.type} }}"
        emit(text, buffer=buffer, flag=flag.value)


def owned_or_copy(buffer: Any, flag: Flag) -> Any:
    """`buffer` if `flag` holds, and else a new copy of it."""
    kind = buffer.type
    copy = f"bufferization.clone %buffer : {kind} to {kind}"
    if isinstance(flag.value, bool):
        return buffer if flag.value else emit(f"%result = {copy}", kind, buffer=buffer)
    text = f"""
        %result = scf.if %flag -> {kind} {{
          scf.yield %buffer : {kind}
        }} else {{
          %copy = {copy}
          scf.yield %copy : {kind}
        }}"""
    return emit(text, kind, buffer=buffer, flag=flag.value)
