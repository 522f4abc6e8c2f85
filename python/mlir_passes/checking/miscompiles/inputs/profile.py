"""What a look at a program says about the arguments that are worth trying on it."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ....host import host_of
from ....ir.attributes import as_elements, attributes_of
from ....ir.queries import constant, producer
from ....ir.structure import listed
from ....ir.walk import find, matches
from ....model.ir import IR, Operation
from ...numbers import is_float

ROUNDING = (
    *(f"arith.{name}f" for name in ("add", "sub", "mul", "div", "trunc")),
    *(f"complex.{name}" for name in ("add", "sub", "mul", "div", "abs", "exp", "log", "pow")),
    *(f"math.{name}*" for name in ("ac", "as", "at", "cb", "cos", "erf", "exp", "fma", "fpow")),
    *(f"math.{name}*" for name in ("log", "pow", "rsqrt", "sin", "sqrt", "tan")),
    "vector.fma",
    "vector.outerproduct",
)
"""The operations on floats that round each element by itself."""

REDUCING = (
    *(f"vector.{name}" for name in ("contract", "reduction", "multi_reduction", "scan")),
    *(f"linalg.{name}*" for name in ("batch_", "con", "depthwise", "dot", "mat", "mmt", "pooling")),
    *(f"linalg.{name}" for name in ("reduce", "softmax", "vecmat")),
    "stablehlo.*",
    "torch.*",
    "tosa.*",
)
"""Those that may add up many elements, in an order that is left open."""

_ACCUMULATING = "arith.addf", "arith.subf", "arith.mulf", "math.fma", "vector.fma"
_CARRYING = "scf.yield", "scf.condition", "scf.reduce.return", "affine.yield", "cf.br", "cf.cond_br"
_LOADS = "memref.load", "affine.load", "vector.load", "tensor.extract"
_STORES = "memref.store", "affine.store", "vector.store", "tensor.insert"
_GLOBALS = "memref.global", "ml_program.global", "llvm.mlir.global"
_BY_PARTS = "add", "conj", "constant", "create", "eq", "im", "neg", "neq", "re", "sub"
_NUMBERS_IN_TEXT = "cases", "map", "condition"
_MOST_CONSTANTS = 12


class Profile(NamedTuple):
    """A program, in figures."""

    integers: tuple[int, ...]
    floats: tuple[float, ...]
    """Its most frequent constants."""
    cost: int
    """Of one call, in scalar operations, if it has no loops."""
    largest: int
    """The elements of its largest value."""
    has_floats: bool
    roundings: int
    reduces: bool
    has_complex_functions: bool
    """MLIR's documentation does not say what those make of infinities and NaNs."""
    has_state: bool
    asserts: bool

    @classmethod
    def of(cls, module: IR) -> Profile:
        """Takes one walk."""
        ops, shaped = find(module, "*"), host_of(module).ir.ShapedType
        names = Counter(op.name for op in ops)
        types = [value.type for op in ops for value in (*op.results, *op.operands)]
        sizes = [_size(type) for type in types if isinstance(type, shaped)]
        numbers = Counter((type(n), n) for op in ops for n in _numbers_in(op) if math.isfinite(n))
        integers, floats = (
            tuple([n for (type, n), _ in numbers.most_common() if type is kind][:_MOST_CONSTANTS])
            for kind in (int, float)
        )
        return cls(
            integers,
            floats,
            cost=len(ops) + sum(10 + size // 200 for size in sizes),
            largest=max(sizes, default=1),
            has_floats=any(re.search(r"\bb?f\d|xb?f\d|float", str(type)) for type in set(types)),
            roundings=sum(count for name, count in names.items() if matches(name, ROUNDING)),
            reduces=any(map(is_reducing, ops)),
            has_complex_functions=any(
                name.startswith("complex.") and name.partition(".")[2] not in _BY_PARTS
                for name in names
            ),
            has_state=any(op.name in _GLOBALS and not _is_constant(op) for op in ops),
            asserts="cf.assert" in names,
        )

    @property
    def has_one_order(self) -> bool:
        """Whether no other order of its float arithmetic exists, to overflow where it does not."""
        return self.roundings < 2 and not self.reduces and not self.has_complex_functions


def is_reducing(op: Operation) -> bool:
    """Whether it may add up many elements, in an order that is left open."""
    if op.name == "linalg.generic":
        return "reduction" in str(op.attributes["iterator_types"])
    if op.name == "affine.parallel":
        return bool(len(op.results))
    if op.name in _ACCUMULATING:
        return _accumulates(op)
    return matches(op.name, REDUCING)


def _accumulates(op: Operation) -> bool:
    """Whether it joins a term to a total that a loop carries, or keeps in memory."""
    if any(constant(value) is not None for value in op.operands) and len(op.operands) == 2:
        return False
    users = [use.owner for use in op.results[0].uses]
    for value in op.operands:
        if (source := producer(value)) is None:
            if any(user.operation.name in _CARRYING for user in users):
                return True
        elif source.operation.name in _LOADS:
            place = listed(source.operands)
            stores = (user for user in users if user.operation.name in _STORES)
            if any(
                listed(store.operands)[1:] == place[: len(store.operands) - 1] for store in stores
            ):
                return True
    return False


def _size(type: Any) -> int:
    return math.prod(size if size >= 0 else 8 for size in type.shape) if type.has_rank else 64


def _is_constant(symbol: Operation) -> bool:
    if symbol.name == "ml_program.global":
        return "is_mutable" not in symbol.attributes
    return "constant" in symbol.attributes


def _numbers_in(op: Operation) -> Iterator[Any]:
    for name, attribute in attributes_of(op).items():
        if name in _NUMBERS_IN_TEXT:
            yield from map(int, re.findall(r"(?<![\w#])-?\d+", str(attribute)))
        elif name in ("value", "values", "case_values", "min_val", "max_val"):
            if (elements := as_elements(attribute)) is not None:
                is_splat = getattr(elements, "is_splat", False)
                if not is_splat and _size(elements.type) > _MOST_CONSTANTS:
                    continue
            try:
                value = constant(attribute)
            except TypeError:  # NumPy has no such elements.
                continue
            if isinstance(value, np.ndarray) and value.dtype.kind != "c":
                kind = float if is_float(value.dtype) else int
                yield from map(kind, value.flat[:_MOST_CONSTANTS])
            elif type(value) in (int, float):
                yield value
