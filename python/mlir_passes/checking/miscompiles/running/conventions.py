"""Calling a function as the input program declares it, after passes have changed its signature."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....execution.compiled.lower import Signatures
from ....execution.interpreted.entries import callable_signatures
from ....execution.signatures import Signature, types_of
from ....execution.value_types import ValueType
from ....ir.queries import producer
from ....ir.structure import as_module, blocks_of, terminator, top_level
from ....ir.symbols import name_of
from ...numbers import is_float, widened
from .invoking import Call, Effects, Invoke, Unrunnable


class Unfit(Exception):
    """An argument's new type lacks its value."""


class Conventions:
    """Follows the public functions of `op` through a pipeline. `note` must see each step's IR."""

    def __init__(self, op: Any) -> None:
        self.declared = callable_signatures(as_module(op))
        self.signatures = Signatures((), {})
        self._returned: dict[str, list[int | None]] = {}
        """For each result, which argument it is. A pass may drop such a result."""
        self.note(op)

    def note(self, op: Any, _: object = None) -> None:
        """Takes in the IR as it is now."""
        self.signatures.note(module := as_module(op))
        for function in top_level(module, "func.func"):
            declared = self.declared.get(name := name_of(function))
            if declared and len(types_of(function)[1]) == len(declared.results):
                for end in map(terminator, blocks_of(function)):
                    if end.name == "func.return":
                        self._returned[name] = [_argument(function, v) for v in end.operands]

    def invoke(self, call: Call, now: Signature, function: Invoke) -> Effects:
        """Calls a function that may have other element types, results in buffers, or fewer."""
        name, arguments = call.function, call.arguments
        declared = self.declared.get(name, now)
        if declared is now or declared == now:
            return function(arguments)
        count, changed = (
            len(declared.arguments),
            Unrunnable(f"@{name}{declared} has become @{name}{now}"),
        )
        if not len(arguments) == count <= len(now.arguments):
            raise changed
        types = zip(arguments, declared.arguments, now.arguments, strict=False)
        given = [_converted(*each, exactly=call.is_edge) for each in types]
        effects = function((*given, *map(_buffer, now.arguments[count:])))
        results = list(effects.results)
        buffers = [effects.buffers[n] for n in range(count, len(now.arguments))]
        returned = self._returned.get(name, [None] * len(declared.results))
        is_dropping = len(results) + len(buffers) < len(declared.results)
        for position, (kind, source) in enumerate(zip(declared.results, returned, strict=True)):
            if kind.kind != "scalar" and is_dropping and source in effects.buffers:
                results.insert(position, effects.buffers[source])
            elif kind.kind != "scalar" and buffers:
                results.insert(position, buffers.pop(0))
        if buffers or len(results) != len(declared.results):
            raise changed
        return effects._replace(results=results)


def _argument(function: Any, value: Any) -> int | None:
    while cast := producer(value, "memref.cast"):
        value = cast.operands[0]
    arguments = list(blocks_of(function)[0].arguments)
    return arguments.index(value) if value in arguments else None


def _buffer(kind: ValueType) -> Any:
    if kind.kind == "scalar" or kind.shape is None or None in kind.shape:
        raise Unrunnable(f"nothing says what to pass for the new argument of type {kind.text}")
    return np.zeros([size or 0 for size in kind.shape], kind.dtype)


def _converted(value: Any, declared: ValueType, now: ValueType, *, exactly: bool) -> Any:
    if declared.kind == "scalar" != now.kind or now.dtype == declared.dtype:
        return value
    with np.errstate(all="ignore"):
        old = np.asarray(value).astype(declared.dtype)
        new = old.astype(now.dtype)
    # Only the sign of an integer is lost in a lowering, and its bits stay.
    is_lowered = declared.integer_bits is not None and declared.integer_bits == now.integer_bits
    must_be_exact = not is_lowered and (exactly or not is_float(now.dtype))
    if must_be_exact and not np.array_equal(widened(old), widened(new), equal_nan=True):
        raise Unfit
    return new.item() if now.kind == "scalar" else new
