"""Running through the host's own `PassManager.run`, with diagnostics that go to our capture."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from ...model.ir import Operation
from ..bindings import Bindings
from .base import Callback


def _forwards_errors(host: Bindings, context: Any) -> bool:
    """The context's `emit_error_diagnostics`, which cannot be read before MLIR 22."""
    try:
        return bool(context.emit_error_diagnostics)
    except AttributeError:
        seen: list[object] = []

    def note(diagnostic: object) -> bool:
        seen.append(diagnostic)
        return True

    with context.attach_diagnostic_handler(note), contextlib.suppress(host.ir.MLIRError):
        host.ir.Type.parse("?", context)
    return bool(seen)


def run_own(
    host: Bindings, op: Operation, callback: Callback, run: Callable[[Callback], object]
) -> bool:
    """Returns whether `run` succeeds. It is given what its Python passes are to call."""
    context: Any = op.context
    raised: list[BaseException] = []

    def guarded(slot: int, target: Any) -> bool:
        try:
            # The pass's own calls must get their errors as exceptions, as everywhere else.
            context.emit_error_diagnostics = forwarding
            return callback(slot, target)
        except BaseException as error:
            raised.append(error)
            return False
        finally:
            context.emit_error_diagnostics = True

    forwarding = _forwards_errors(host, context)
    try:
        # This sends errors past the host's own capture, to ours, in order with the rest.
        context.emit_error_diagnostics = True
        succeeded = run(guarded) is not False
    except host.ir.MLIRError:
        succeeded = False
    finally:
        context.emit_error_diagnostics = forwarding
    if raised:
        raise raised.pop()
    return succeeded
