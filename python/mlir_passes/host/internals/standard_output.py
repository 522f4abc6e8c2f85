"""Keeping what native passes print in step with what Python does.

LLVM buffers its standard output until the process ends, and no host exports a way to flush it. But
it chooses the buffer at its first write, and takes none for a terminal.
"""

from __future__ import annotations

import contextlib
import io
import os
import sys

from ..host import Host
from ..opt_tool.contexts import lazy_context

# Passes that print a few bytes for an empty module. CIRCT has only the second.
_PRINTING = {"snapshot-op-locations": "filename=-", "export-verilog": ""}


def keep_in_order(host: Host) -> None:
    """From now on, LLVM and Python hold back no line. Only for the owner of the process."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    name = next(filter(host.kind_of, _PRINTING), None)
    if name is None:
        return
    context = lazy_context(host)
    manager = host.passmanager.PassManager.parse(f"any({name}{{{_PRINTING[name]}}})", context)
    module = host.ir.Module.parse("module {}", context)
    # There may be no standard output, or no terminal to be had.
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        stack.callback(os.close, saved := os.dup(1))
        for end in os.openpty():
            stack.callback(os.close, end)
        stack.callback(os.dup2, saved, 1)
        os.dup2(end, 1)
        manager.run(module.operation)
