"""`interpret`: from any IR to functions that take NumPy arrays, without a compiler."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...engine.guard.wording import position
from ...ir.structure import as_module
from ...ir.symbols import is_public
from ...model.errors import quoted
from ...model.ir import IR
from ..calling.conversions import as_array, as_number
from ..executable import Executable, Function
from ..signatures import Signature
from .core.exchange import Observed, from_numpy, in_place
from .core.types import Array
from .core.values import Value
from .entries import functions_in, signature_of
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
    return interpret_module(op, symbols=symbols)


def interpret_module(
    op: IR,
    functions: Iterable[str] | None = None,
    *,
    symbols: Mapping[str, Callable[..., Any]] | None = None,
    signatures: Mapping[str, Signature] | None = None,
) -> Executable:
    """`interpret`, for some functions, and for IR whose functions had `signatures` before."""
    symbols = {} if symbols is None else symbols
    if not isinstance(symbols, Mapping) or not all(map(callable, symbols.values())):
        raise TypeError(f"symbols must map names to Python functions, got {quoted(symbols)}")
    module = as_module(op)
    module.operation.verify()
    defined = functions_in(module)
    names = [n for n, f in defined.items() if is_public(f)] if functions is None else functions
    found = {name: signature_of(defined[name]) for name in names}
    machine = Machine(module, functions=found, symbols=symbols)
    offered: dict[str, Function | str] = {}
    for name, first in found.items():
        signature = signature_of(machine.entries[name].function)
        for earlier in (first, (signatures or {}).get(name)):
            if isinstance(earlier, Signature) and isinstance(signature, Signature):
                signature = earlier.lowered_to(signature)
        if isinstance(signature, str):
            advice = "; interpret it before it is lowered to LLVM" * signature.startswith("!llvm.")
            offered[name] = f"cannot call @{name}: NumPy has nothing like {signature}{advice}"
        else:
            offered[name] = InterpretedFunction(machine, name, signature)
    return Executable(offered, machine.pipeline)


class InterpretedFunction(Function):
    """Any thread may call it. The calls of one program take turns."""

    def __init__(self, machine: Machine, name: str, signature: Signature) -> None:
        self.name, self.signature = name, signature
        self._machine, self._entry = machine, machine.entries[name]

    def __repr__(self) -> str:
        return f"<interpreted function @{self.name}{self.signature}>"

    def __call__(self, *values: Any) -> Any:
        machine, kinds = self._machine, self.signature.arguments
        if len(values) != len(kinds):
            raise self.signature.wrong_count(self.name, len(values))
        arrays = [
            as_number(kind, value, self._label(n))
            if kind.kind == "scalar"
            else as_array(kind, value, self._label(n), in_place=kind.kind == "memref")
            for n, (kind, value) in enumerate(zip(kinds, values, strict=True))
        ]
        with machine.lock, np.errstate(all="ignore"):
            machine.runtime.limit(None, None)
            given, copied = self._arguments(arrays)
            results, buffers = machine.run(self._entry, given)
        self._refuse_poison(results, buffers)
        for n in copied & buffers.keys():
            self._write_back(n, buffers[n].data, arrays)
        returned = [
            _as_stated(each.data, kind.dtype).item()
            if kind.kind == "scalar"
            else _as_stated(each.data, kind.dtype).copy()
            for each, kind in zip(results, self.signature.results, strict=True)
        ]
        return None if not returned else returned[0] if len(returned) == 1 else tuple(returned)

    def _label(self, n: int) -> str:
        return f"argument {n + 1} of @{self.name}"

    def _buffers(self, arrays: Sequence[Array]) -> list[Array]:
        pairs = zip(arrays, self.signature.arguments, strict=True)
        return [array for array, kind in pairs if kind.kind == "memref"]

    def _arguments(self, arrays: Sequence[Array]) -> tuple[list[Value], set[int]]:
        """The values, and the positions of the memrefs that could not be used where they are."""
        values, copied, buffers = [], set(), self._buffers(arrays)
        for n, (array, type) in enumerate(zip(arrays, self._entry.arguments, strict=True)):
            value = None
            if self.signature.arguments[n].kind == "memref":
                if (value := in_place(array, type, self._label(n))) is None:
                    copied.add(n)
            elif any(np.may_share_memory(array, buffer) for buffer in buffers):
                array = array.copy()
            if value is None:
                value = from_numpy(
                    _as_stated(array, type.element.dtype), type, self._machine.runtime
                )
            values.append(value)
        return values, copied

    def _refuse_poison(self, results: list[Observed], buffers: dict[int, Observed]) -> None:
        places = [(f"returns, as result {n + 1},", each) for n, each in enumerate(results)]
        places += [(f"leaves, in argument {n + 1},", each) for n, each in buffers.items()]
        for action, each in places:
            if each.poison is not None:
                index = np.unravel_index(np.argmax(each.poison), each.poison.shape)
                at = f"; the first such element is {[*map(int, index)]}" * bool(index)
                function = self._entry.function
                raise UndefinedBehavior(
                    f"@{self.name}{position(function)} {action} {each.cause}{at}"
                )

    def _write_back(self, n: int, contents: Array, arrays: Sequence[Array]) -> None:
        array = arrays[n]
        if contents.tobytes() == array.tobytes():
            return
        if not array.flags.writeable:
            raise ValueError(f"{self._label(n)} is a read-only array, and the function wrote to it")
        if sum(np.shares_memory(array, other) for other in self._buffers(arrays)) > 1:
            raise ValueError(
                f"{self._label(n)} had to be copied, so the function could not see that it "
                "overlaps another argument, and wrote to it; pass writable, contiguous arrays"
            )
        array[...] = contents


def _as_stated(array: Array, dtype: np.dtype[Any]) -> Array:
    """A lowering may have dropped the sign of an integer type, or made a float its bits."""
    if array.dtype == dtype:
        return array
    return (
        array.astype(dtype)
        if "int" in dtype.name and "int" in array.dtype.name
        else array.view(dtype)
    )
