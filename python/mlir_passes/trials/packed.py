"""IR on its way to another context."""

from __future__ import annotations

import contextlib
import io
from typing import Any, NamedTuple

from ..host import Host, host_of
from ..model.ir import IR


class Packed(NamedTuple):
    """An operation as bytecode."""

    bytecode: bytes
    is_module: bool

    @classmethod
    def of(cls, op: IR) -> Packed:
        """Packs a module or any other operation."""
        operation, bytecode = host_of(op).operation(op), io.BytesIO()
        operation.write_bytecode(bytecode)
        return cls(bytecode.getvalue(), operation.name == "builtin.module")

    def unpack(self, host: Host, context: Any) -> Any:
        """A module, or an operation that owns itself."""
        # Only a module can be read from bytes. It wraps any other operation.
        module = host.ir.Module.parse(self.bytecode, context=context)
        return module if self.is_module else module.body.operations[0].detach_from_parent()

    def unpack_anyhow(self, host: Host, context: Any) -> Any:
        """`unpack`, into a context of our own that may lack a dialect."""
        with contextlib.suppress(host.ir.MLIRError):
            return self.unpack(host, context)
        # A dialect that the caller loaded at run time, as with IRDL, works as an unregistered one.
        context.allow_unregistered_dialects = True
        try:
            return self.unpack(host, context)
        except host.ir.MLIRError as error:
            raise ValueError(
                f"the IR cannot be loaded in a new context: {error}\n"
                "If it needs dialects registered, run in another process and pass setup=, "
                "a function of the context."
            ) from None
