"""One MLIR Python distribution."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from ..model.ir import IR
from .backends.base import Backend
from .backends.capi import CApiBackend
from .bindings import Bindings
from .internals.wording import Kind
from .probes import Probes


class Host(Bindings):
    """A loaded host: its bindings, the backend that drives it, and what is known about it."""

    def __repr__(self) -> str:
        return f"<MLIR host {self.package}>"

    @cached_property
    def backend(self) -> Backend:
        """Through the C API if the host exports it, else through the host's Python classes."""
        try:
            return CApiBackend(self)
        except LookupError:
            from .backends.portable import PortableBackend

            return PortableBackend(self)

    @cached_property
    def probes(self) -> Probes:
        """What the host can be asked about its passes."""
        return Probes(self, self.backend)

    def clone(self, value: IR) -> Any:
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

    def kind_of(self, name: str) -> Kind | None:
        """What the host has registered under this name."""
        return self.probes.kind_of(name)

    def restriction(self, name: str) -> str | None:
        """The one operation that a pass is restricted to, if the host tells."""
        return self.probes.restriction(name)
