"""A host's own modules, and what they can do."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ..model.errors import quoted
from ..model.ir import IR, Operation

EXTENSION = "._mlir_libs._mlir"


def takes_keyword(method: Any, keyword: str) -> bool:
    """Whether a method of the bindings has this parameter. Only its docstring tells."""
    return f" {keyword}:" in (method.__doc__ or "")


class Bindings:
    """The modules of one host, and the record of its capabilities."""

    def __init__(self, package: str, ir: Any, passmanager: Any) -> None:
        self.package = package
        self.ir = ir
        self.passmanager = passmanager
        self.extension_path = str(sys.modules[package + EXTENSION].__file__)
        ours = (base for base in ir.Context.__mro__ if base.__module__.endswith(f"{EXTENSION}.ir"))
        self.context_class: Any = next(ours)
        """The extension's own class, from which `ir.Context` and vendors' contexts derive."""
        self.is_before_22 = hasattr(ir.Context, "_clear_live_operations_inside")
        """Whether the bindings still keep a map of live operations."""
        self.has_tree_printing = self.prints_ir_with("tree_printing_dir_path")
        """Whether IR printing takes options and a directory, which MLIR 19's does not."""
        self.has_own_python_passes = hasattr(passmanager, "ExternalPass")

    def can_enable(self, method: str) -> bool:
        """Whether the host's `PassManager` has this report, such as `enable_timing`."""
        return hasattr(self.passmanager.PassManager, method)

    def prints_ir_with(self, keyword: str) -> bool:
        """Whether `enable_ir_printing` has this parameter."""
        return takes_keyword(self.passmanager.PassManager.enable_ir_printing, keyword)

    def prints_module_scope(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> bool:
        """Whether `enable_ir_printing` would, with these arguments. That aborts with threads on."""
        asked = keywords.get("print_module_scope", any(arguments[2:3]))
        return bool(asked) or not self.has_tree_printing

    def invalidate_inside(self, op: Operation) -> None:
        """Drops the handles under `op`, before native code may erase what they refer to.

        Hosts before MLIR 22 map addresses to handles, and would reuse a stale one.
        """
        if self.is_before_22:
            self.context_class._clear_live_operations_inside(op.context, op)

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
