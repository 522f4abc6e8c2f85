"""One MLIR Python distribution."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from ..model.errors import PassFailure, quoted
from .backends.base import Backend
from .failures import failure_class
from .probes import Probes

EXTENSION = "._mlir_libs._mlir"


class Host:
    """A loaded host: its modules, the backend that drives it, and what is known about it."""

    def __init__(self, package: str, ir: Any, passmanager: Any) -> None:
        self.package = package
        self.ir = ir
        self.passmanager = passmanager
        self.extension_path = str(sys.modules[package + EXTENSION].__file__)
        self.probes = Probes(self)

    def __repr__(self) -> str:
        return f"<MLIR host {self.package}>"

    @cached_property
    def backend(self) -> Backend:
        """Through the C API if the host exports it, else through the host's Python classes."""
        from .backends.capi import CApiBackend

        try:
            return CApiBackend(self)
        except LookupError:
            from .backends.portable import PortableBackend

            return PortableBackend(self)

    @cached_property
    def failure_class(self) -> type[PassFailure]:
        """The `PassFailure` that is also this host's `ir.MLIRError`."""
        return failure_class(self)

    @cached_property
    def has_tree_printing(self) -> bool:
        """Whether IR printing takes options and a directory, which MLIR 19's does not."""
        documentation = self.passmanager.PassManager.enable_ir_printing.__doc__
        return "tree_printing_dir_path" in (documentation or "")

    def prints_module_scope(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> bool:
        """Whether `enable_ir_printing` would, with these arguments. That aborts with threads on."""
        asked = keywords.get("print_module_scope", any(arguments[2:3]))
        return bool(asked) or not self.has_tree_printing

    @cached_property
    def is_before_22(self) -> bool:
        """Whether the bindings still keep a map of live operations."""
        return hasattr(self.ir.Context, "_clear_live_operations_inside")

    def invalidate_inside(self, op: Any) -> None:
        """Drops the handles under `op`, before native code may erase what they refer to.

        Hosts before MLIR 22 map addresses to handles, and would reuse a stale one.
        """
        if self.is_before_22:
            op.context._clear_live_operations_inside(op)

    def current_context(self) -> Any:
        """The context of the innermost `with` block, or `None`."""
        try:
            return self.ir.Context.current
        except ValueError:
            return None

    @cached_property
    def context_class(self) -> Any:
        """The extension's own class, from which `ir.Context` and vendors' contexts derive."""
        bases = self.ir.Context.__mro__
        return next(base for base in bases if base.__module__.endswith(f"{EXTENSION}.ir"))

    def bare_context(self) -> Any:
        """A context with no dialects, which is quick to make."""
        return self.context_class()

    def operation(self, value: Any) -> Any:
        """The `ir.Operation` of a module, an operation or an op view."""
        if not isinstance(value, (self.ir.Module, self.ir.Operation, self.ir.OpView)):
            raise TypeError(f"expected a module, an operation or an op view, got {quoted(value)}")
        return value.operation

    def clone(self, value: Any) -> Any:
        """A copy that owns itself: an `ir.Module` for a module, else a detached operation."""
        op = self.operation(value)
        if op.name != "builtin.module":
            return op.clone(ip=False)
        module = self.ir.Module.create(op.location)
        for index in range(len(op.attributes)):
            named = op.attributes[index]
            module.operation.attributes[named.name] = named.attr
        children = [child.operation for child in op.regions[0].blocks[0].operations]
        if any(len(child.results) for child in children):
            # They may use each other. A module cannot adopt an operation, so it takes the contents.
            copy = self.operation(op.clone(ip=False))
            for child in list(copy.regions[0].blocks[0].operations):
                module.body.append(child)
        else:
            # One by one, the table of cloned values stays small enough for the processor's cache.
            end = self.ir.InsertionPoint(module.body)
            for child in children:
                child.clone(ip=end)
        return module

    def fingerprint(self, value: Any, *, is_clone: bool = False) -> int:
        """A hash of the bytecode, which holds locations too, without the order of a value's uses.

        Bytecode records that order, and a pass that tries something and rolls it back disturbs it.
        Cloning puts it straight, which `is_clone` says has just been done.
        """
        op = self.operation(value)
        return self.backend.fingerprint(op if is_clone else op.clone(ip=False).operation)

    def kind_of(self, name: str) -> Literal["pass", "pipeline"] | None:
        """What the host has registered under this name."""
        return self.probes.kind_of(name)

    def restriction(self, name: str) -> str | None:
        """The one operation that a pass is restricted to, if the host tells."""
        return self.probes.restriction(name)
