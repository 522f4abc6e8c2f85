"""Calling a function as the input program declares it, after passes have changed its signature."""

from __future__ import annotations

import contextlib
import io
from functools import partial
from typing import Any

import numpy as np

from ...execution.compiled.lower import Signatures
from ...execution.executable import Function
from ...execution.signatures import public_signatures, type_texts
from ...execution.value_types import ValueType
from ...ir.queries import producer
from ...ir.structure import as_module, blocks_of, operations_of, top_level
from ...ir.symbols import name_of
from .arguments import Arguments
from .invoking import Effects, Invoke, several


class Conventions:
    """Follows the public functions of `op` through a pipeline. `note` must see each step's IR."""

    def __init__(self, op: Any) -> None:
        self.declared = public_signatures(as_module(op))
        self.signatures = Signatures((), {})
        self._returned: dict[str, list[int | None]] = {}
        """For each result, which argument it is. A pass may drop such a result."""
        self.note(op)

    def note(self, op: Any, _: object = None) -> None:
        """Takes in the IR as it is now."""
        self.signatures.note(module := as_module(op))
        for function in top_level(module, "func.func"):
            declared = self.declared.get(name := name_of(function))
            if declared and len(type_texts(function)[1]) == len(declared.results):
                for block in blocks_of(function):
                    if (end := operations_of(block)[-1]).name == "func.return":
                        self._returned[name] = [_argument(function, v) for v in end.operands]

    def adapted(self, function: Function) -> Invoke:
        """It may have other element types by now, results in buffers, or fewer results."""
        for kind in (*function.signature.arguments, *function.signature.results):
            _ = kind.dtype  # It may import, which must not count as the call's time.
        return partial(self._invoke, function)

    def _invoke(self, function: Function, arguments: Arguments) -> Effects:
        declared, now = self.declared.get(function.name, function.signature), function.signature
        count = len(declared.arguments)
        buffers = [_buffer(kind) for kind in now.arguments[count:]]
        if len(arguments) == count <= len(now.arguments):
            arguments = tuple(map(_converted, arguments, declared.arguments, now.arguments))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            results = list(several(function(*arguments, *buffers)))
        returned = self._returned.get(function.name, [None] * len(declared.results))
        is_dropping = len(results) + len(buffers) < len(declared.results)
        for position, (kind, source) in enumerate(zip(declared.results, returned, strict=True)):
            if kind.kind != "scalar" and is_dropping and source is not None:
                results.insert(position, arguments[source])
            elif kind.kind != "scalar" and buffers:
                results.insert(position, buffers.pop(0))
        if buffers or len(results) != len(declared.results):
            raise TypeError(f"@{function.name}{declared} has become @{function.name}{now}")
        return Effects(tuple(results), arguments, printed.getvalue())


def _argument(function: Any, value: Any) -> int | None:
    while cast := producer(value, "memref.cast"):
        value = cast.operands[0]
    arguments = list(blocks_of(function)[0].arguments)
    return arguments.index(value) if value in arguments else None


def _buffer(kind: ValueType) -> Any:
    if kind.kind == "scalar" or kind.shape is None or None in kind.shape:
        raise TypeError(f"nothing says what to pass for the new argument of type {kind.text}")
    return np.zeros([size or 0 for size in kind.shape], kind.dtype)


def _converted(value: Any, declared: ValueType, now: ValueType) -> Any:
    is_retyped = now.kind != "scalar" and now.dtype != declared.dtype
    return np.asarray(value, declared.dtype).astype(now.dtype) if is_retyped else value
