"""What the library asks of a host's objects, whose classes differ from host to host."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol


class IR(Protocol):
    """A module, an operation or an op view."""

    @property
    def operation(self) -> Any: ...


class Context(Protocol):
    """An `ir.Context`."""

    allow_unregistered_dialects: bool

    def is_registered_operation(self, name: str, /) -> bool: ...
    def get_dialect_descriptor(self, name: str, /) -> Any: ...
    def load_all_available_dialects(self) -> None: ...
    def enable_multithreading(self, enable: bool, /) -> None: ...
    def attach_diagnostic_handler(self, handler: Callable[[Any], bool], /) -> Any: ...
    def __enter__(self) -> Any: ...
    def __exit__(self, kind: Any, error: Any, traceback: Any, /) -> None: ...


class Operation(IR, Protocol):
    """An `ir.Operation`. An op view is not one: its operands may hide any of these names."""

    name: str
    context: Context
    parent: Operation | None
    location: Any
    attributes: Any
    operands: Any
    results: Any
    regions: Any
    successors: Any
    opview: Any

    def verify(self) -> bool: ...
    def erase(self) -> None: ...
    def clone(self, ip: Any = None) -> Any: ...
    def walk(self, callback: Callable[[Any], Any], order: Any = ..., /) -> None: ...
    def print(self, **options: Any) -> None: ...
    def get_asm(self, **options: Any) -> Any: ...
    def write_bytecode(self, file: Any, version: int | None = None, /) -> None: ...
