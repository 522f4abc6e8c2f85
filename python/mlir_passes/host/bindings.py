"""A host's own modules, and what they can do."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..model.errors import quoted
from ..model.interrupts import interrupt_safe
from ..model.ir import IR, Operation
from . import layout
from .elements import allow_dense_complex


def takes_keyword(method: Any, keyword: str) -> bool:
    """Whether a method of the bindings has this parameter. Only its docstring tells."""
    return f" {keyword}:" in (method.__doc__ or "")


@functools.cache
def _attachable_in(module: Any) -> list[type]:
    """The traits and interfaces of a native module, or of `None`, that Python can implement."""
    members = vars(module).values() if module else ()
    return [each for each in members if isinstance(each, type) and "attach" in vars(each)]


class Bindings:
    """The modules of one host, and the record of its capabilities."""

    def __init__(self, extension: Any) -> None:
        self.extension = extension
        """The native module, whose `ir` and `passmanager` hold the classes."""
        self.extension_path = layout.library_of(extension)
        self.package = layout.package_of(extension)
        self.ir = ir = self.module("ir")
        self.passmanager = passmanager = self.module("passmanager")
        self.context_class: Any = next(b for b in ir.Context.__mro__ if layout.extension_of(b))
        """The extension's own class, from which `ir.Context` and vendors' contexts derive."""
        self.is_before_22 = hasattr(ir.Context, "_clear_live_operations_inside")
        """Whether the bindings still keep a map of live operations."""
        self.may_loop_on_open_brackets = self.is_before_22
        """Whether parsing a list option with an open quote or bracket may never end."""
        self.has_tree_printing = self.prints_ir_with("tree_printing_dir_path")
        """Whether IR printing takes a directory, as it does since MLIR 20."""
        self.has_own_python_passes = hasattr(passmanager, "ExternalPass")
        self._attachable = _attachable_in(extension.ir)
        allow_dense_complex(extension, self.bare_context())
        if sys.version_info >= (3, 14):  # What stays entered would crash the process at exit.
            for scope in (self.context_class, ir.Location, ir.InsertionPoint):
                scope.__enter__ = interrupt_safe(scope.__enter__)

    def module(self, name: str) -> Any:
        """`<package>.<name>`, else the native module that it would wrap, else `None`."""
        try:
            return importlib.import_module(f"{self.package}.{name}")
        except ImportError:
            return getattr(self.extension, name, None)

    def imported_native(self, name: str) -> Any:
        """A module beside the extension, such as `_mlirDialectsIRDL`, if it has been imported."""
        return sys.modules.get(f"{self.extension.__name__.rpartition('.')[0]}.{name}")

    def may_call_python(self) -> bool:
        """Whether operations may have verifiers or interfaces that are written in Python.

        No host tells. They are attached to IRDL's operations, or else through a subclass.
        """
        if not self._attachable:
            return False
        if self.imported_native("_mlirDialectsIRDL"):
            return True
        kinds: list[Any] = _attachable_in(self.imported_native("_mlirDialectsTransform"))
        kinds = kinds + self._attachable
        return any(not layout.extension_of(sub) for kind in kinds for sub in kind.__subclasses__())

    def can_enable(self, method: str) -> bool:
        """Whether the host's `PassManager` has this report, such as `enable_timing`."""
        return hasattr(self.passmanager.PassManager, method)

    def prints_ir_with(self, keyword: str) -> bool:
        """Whether `enable_ir_printing` has this parameter."""
        return takes_keyword(self.passmanager.PassManager.enable_ir_printing, keyword)

    def prints_module_scope(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> bool:
        """Whether `enable_ir_printing` would, with these arguments. That aborts with threads on."""
        asked = keywords.get("print_module_scope", any(arguments[2:3]))
        return bool(asked) or not self.prints_ir_with("print_module_scope")

    def invalidate_inside(self, op: Operation) -> None:
        """Drops the handles under `op`, before native code may erase what they refer to.

        Hosts before MLIR 22 map addresses to handles, and would reuse a stale one.
        """
        if self.is_before_22:
            self.context_class._clear_live_operations_inside(op.context, op)

    def invalidate(self, handles: Iterable[Any]) -> None:
        """Makes these handles raise. Before MLIR 22, only `invalidate_inside` can."""
        for handle in () if self.is_before_22 else handles:
            handle._set_invalid()

    def context_of(self, value: Any) -> Any:
        """The context of a value, which MLIR 19's own property fails to return."""
        return value.type.context if self.is_before_22 else value.context

    def current_context(self) -> Any:
        """The context of the innermost `with` block, or `None`."""
        try:
            return self.ir.Context.current
        except ValueError:
            return None

    def bare_context(self) -> Any:
        """A context with no dialects, which is quick to make."""
        return self.context_class()

    def operation(self, value: IR) -> Operation:
        """The `ir.Operation` of a module, an operation or an op view."""
        if not isinstance(value, (self.ir.Module, self.ir.Operation, self.ir.OpView)):
            raise TypeError(f"expected a module, an operation or an op view, got {quoted(value)}")
        operation: Operation = value.operation
        return operation

    def location_of(self, value: Any) -> Any:
        """The location of an operation or a value, a location itself, or else `None`."""
        # An op view's own attributes may hide `location`, and MLIR 19's values have none.
        for holder in (getattr(value, "operation", None), value, getattr(value, "owner", None)):
            if isinstance(location := getattr(holder, "location", holder), self.ir.Location):
                return location
        return self.location_of(value.owner) if hasattr(value, "owner") else None
