"""What a function takes and returns. The LLVM dialect forgets it, so it is read beforehand."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from ..host import host_of
from ..ir.attributes import attribute
from ..ir.structure import top_level
from ..ir.symbols import is_public, name_of
from ..model.ir import IR, Operation
from .value_types import ValueType, read_type

C_INTERFACE = "_mlir_ciface_"
"""What `llvm.emit_c_interface` puts before a function's name."""

_LLVM_FUNCTION = re.compile(r"!llvm\.func<(?:struct<\(([^<>]*)\)>|(\w+)) \(([^<>]*)\)>")


@dataclass(frozen=True)
class Signature:
    """A function's arguments and results."""

    arguments: tuple[ValueType, ...]
    results: tuple[ValueType, ...]

    def __str__(self) -> str:
        arguments, results = (
            ", ".join(t.text for t in ts) for ts in (self.arguments, self.results)
        )
        results = f"({results})" if len(self.results) > 1 else results
        return f"({arguments}) -> {results}" if results else f"({arguments})"

    @property
    def llvm_parameters(self) -> list[str]:
        """The parameter types of the `llvm.func` that it becomes."""
        return [field for argument in self.arguments for field in argument.llvm_fields]

    @property
    def llvm_result(self) -> str:
        """Its result type."""
        results = [result.llvm_result for result in self.results] or ["void"]
        return results[0] if len(results) == 1 else f"struct<({', '.join(results)})>"

    def wrong_count(self, name: str, given: int) -> TypeError:
        """The error for a call of the function `name` with another number of arguments."""
        count = len(self.arguments)
        return TypeError(f"@{name}{self} takes {count} argument{'s' * (count != 1)}, got {given}")

    def describes(self, function: Operation) -> bool:
        """Whether an `llvm.func` has the type that MLIR's default convention gives this."""
        actual = re.sub(r"ptr<\d+>", "ptr", type_text(function))
        return actual == f"!llvm.func<{self.llvm_result} ({', '.join(self.llvm_parameters)})>"

    def lowered_to(self, later: Signature) -> Signature:
        """`later`, with what a lowering forgets. A pass may append arguments or drop results."""

        def merged(old: tuple[ValueType, ...], new: tuple[ValueType, ...]) -> tuple[ValueType, ...]:
            return (*map(ValueType.lowered_to, old, new), *new[len(old) :])

        added = len(later.arguments) - len(self.arguments)
        if added < 0 or len(later.results) + added != len(self.results):
            return later
        results = later.results if added else merged(self.results, later.results)
        return Signature(merged(self.arguments, later.arguments), results)


def type_text(function: Operation) -> str:
    """A function's type, as MLIR prints it."""
    return str(function.attributes["function_type"])


def _is_writable(function: Operation, position: int, default: bool) -> bool:
    attributes = attribute(function, "arg_attrs")
    if attributes is None or "bufferization.writable" not in attributes[position]:
        return default
    return bool(attributes[position]["bufferization.writable"].value)


def types_of(function: Operation) -> tuple[list[Any], list[Any]]:
    """The types of a function's arguments and of its results."""
    ir, whole = host_of(function).ir, function.attributes["function_type"].value
    if function.name != "llvm.func":
        kind = ir.FunctionType(whole)
        return list(kind.inputs), list(kind.results)
    # The bindings show the parameters of the LLVM dialect's types only as text.
    parts = _LLVM_FUNCTION.fullmatch(str(whole))
    if not parts or "..." in parts[3]:
        return [whole], []
    arguments, results = (
        [
            ir.Type.parse(
                text if re.fullmatch(r"(i|b?f)\d+", text) else f"!llvm.{text}", whole.context
            )
            for text in re.findall(r"\w+", part)
        ]
        for part in (parts[3], (parts[1] or parts[2] or "").replace("void", ""))
    )
    return arguments, results


def read_signature(function: Operation, *, is_protected: bool = False) -> Signature | None:
    """The signature of a `func.func` or an `llvm.func`. `None` if NumPy lacks one of its types.

    If it `is_protected`, bufferization will write only to the tensors that are marked writable.
    """
    types = types_of(function)
    arguments, results = ([t for t in map(read_type, each) if t] for each in types)
    if len(arguments) + len(results) < sum(map(len, types)):
        return None
    for position, argument in enumerate(arguments):
        if argument.kind == "tensor" and not _is_writable(function, position, not is_protected):
            arguments[position] = replace(argument, is_read_only=True)
    return Signature(tuple(arguments), tuple(results))


def public_signatures(module: IR) -> dict[str, Signature]:
    """The signature of each public function whose types NumPy has, in the module's order."""
    return {
        name_of(function): signature
        for function in top_level(module, "func.func", "llvm.func")
        if is_public(function) and (signature := read_signature(function))
    }
