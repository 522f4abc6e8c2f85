"""`interpret`: from any IR to functions that take NumPy arrays, without a compiler."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...engine.guard.wording import located
from ...ir.structure import as_module
from ...model.errors import quoted
from ...model.ir import IR
from ..calling.conversions import as_array, as_scalar
from ..calling.frames import scalar_from
from ..executable import Executable, Function
from ..signatures import Signature
from ..value_types import read_type
from .core.exchange import from_numpy, in_place
from .errors import UndefinedBehavior
from .machine import Machine


def interpret(op: IR, *, symbols: Mapping[str, Callable[..., Any]] | None = None) -> Executable:
    """Makes a copy of a module callable, with the meaning that its dialects' documentation gives.

    The result is used as that of `jit` is. A call raises `UndefinedBehavior` if the program has it.

    Args:
        op: A module, or one function.
        symbols: Python functions for those that it declares, by name.

    Raises:
        Error: An operation has no meaning and cannot be lowered, or a symbol is missing.
    """
    symbols = {} if symbols is None else symbols
    if not isinstance(symbols, Mapping) or not all(map(callable, symbols.values())):
        raise TypeError(f"symbols must map names to Python functions, got {quoted(symbols)}")
    module = as_module(op)
    module.operation.verify()
    machine = Machine(module, symbols=symbols)
    return Executable({name: _function(machine, name) for name in machine.entries})


def _function(machine: Machine, name: str) -> Function | str:
    entry = machine.entries[name]
    for type in (*entry.arguments, *entry.results):
        if read_type(type.text) is None:
            return f"cannot call @{name}: NumPy has nothing like {type.text}"
    arguments, results = (
        tuple(filter(None, (read_type(type.text) for type in types)))
        for types in (entry.arguments, entry.results)
    )
    return InterpretedFunction(machine, name, Signature(arguments, results))


class InterpretedFunction(Function):
    """Any thread may call it. The calls of one program take turns."""

    def __init__(self, machine: Machine, name: str, signature: Signature) -> None:
        self.name, self.signature = name, signature
        self._machine, self._entry = machine, machine.entries[name]

    def __repr__(self) -> str:
        return f"<interpreted function @{self.name}{self.signature}>"

    def __call__(self, *values: Any) -> Any:
        machine, entry, kinds = self._machine, self._entry, self.signature.arguments
        if len(values) != len(kinds):
            raise TypeError(
                f"@{self.name}{self.signature} takes {len(kinds)} "
                f"argument{'s' * (len(kinds) != 1)}, got {len(values)}"
            )
        with machine.lock, np.errstate(all="ignore"):
            given, copied = [], {}
            for n, (value, kind, type) in enumerate(
                zip(values, kinds, entry.arguments, strict=True)
            ):
                label = f"argument {n + 1} of @{self.name}"
                if kind.kind == "scalar":
                    given.append(
                        type.element.wrap(scalar_from(kind, as_scalar(kind, value, label)))
                    )
                    continue
                array = as_array(kind, value, label, in_place=kind.kind == "memref")
                memref = in_place(array, type, label) if kind.kind == "memref" else None
                given.append(memref or from_numpy(array, type, machine.runtime, label))
                if kind.kind == "memref" and memref is None:
                    copied[n] = array
            results, buffers = machine.run(entry, given)
        for each in (*results, *buffers.values()):
            if each.poison is not None:
                raise UndefinedBehavior(f"{located(entry.function)} returns {each.cause}")
        for n, array in copied.items():
            array[...] = buffers[n].data
        returned = [
            each.data.item() if kind.kind == "scalar" else each.data.copy()
            for each, kind in zip(results, self.signature.results, strict=True)
        ]
        return None if not returned else returned[0] if len(returned) == 1 else tuple(returned)
