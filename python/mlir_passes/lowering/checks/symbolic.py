"""Reading a program's indices and sizes as polynomials."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from ...host import host_of
from ...host.changing.links import address
from ...ir.affine import affine_kind
from ...ir.dtypes import integer_width
from ...ir.queries import constant
from ...ir.structure import block_of, parent_of
from .polynomials import ONE, ZERO, Polynomial, Unknown, is_nonnegative
from .scopes import Range, Scope

DYNAMIC = -(2**63)
"""How MLIR marks a size, an offset or a stride that an operand gives."""

_MOST_TERMS = 16
_DEEPEST = 40
_SAME_SIZES = "cast", "memory_space_cast", "assume_alignment"
_ALWAYS = {
    **{f"arith.{name}i": name for name in ("add", "sub", "mul")},
    **{f"index.{name}": name for name in ("add", "sub", "mul")},
    **{f"arith.{name}si": name for name in ("min", "max")},
    **{f"index.{name}s": name for name in ("min", "max")},
}
_IF_POSITIVE = {
    **dict.fromkeys(("arith.divsi", "arith.divui", "arith.floordivsi"), "floordiv"),
    **dict.fromkeys(("arith.ceildivsi", "arith.ceildivui"), "ceildiv"),
    **dict.fromkeys(("arith.remsi", "arith.remui"), "mod"),
}
"""What each is for a dividend that is not negative, and a positive constant."""


class Reader:
    """Equal expressions give equal polynomials. What it cannot see through is an unknown."""

    def __init__(self, module: Any, ranges_of: Callable[[Reader, Scope, Any], list[Range]]) -> None:
        """`ranges_of` reads the variables of the loop whose body a block is."""
        self.ir, self._ranges_of = host_of(module).ir, ranges_of
        self._scopes: dict[int, Scope] = {}
        self._values: dict[int, Polynomial] = {}
        self._unknowns: dict[Hashable, Polynomial] = {}
        self._nesting = 0

    def scope_of(self, block: Any, owner: Any) -> Scope:
        """That of a block of `owner`."""
        if (scope := self._scopes.get(address(block))) is None:
            is_top = owner.name == "func.func" or parent_of(owner) is None
            scope = Scope(owner, None if is_top else self.scope_around(owner))
            self._scopes[address(block)] = scope
            scope.ranges = self._ranges_of(self, scope, block)
            for variable, *_ in scope.ranges:
                if variable.value is not None:
                    self._values[address(variable.value)] = Polynomial.of(variable)
        return scope

    def scope_around(self, op: Any) -> Scope:
        """That of the block which holds `op`."""
        block = block_of(op)
        return self._scopes.get(address(block)) or self.scope_of(block, parent_of(op))

    def definer(self, value: Any) -> Any:
        """The operation whose result it is, or `None`."""
        return None if isinstance(value.owner, self.ir.Block) else value.owner.operation

    def _home(self, value: Any) -> Scope:
        if (op := self.definer(value)) is not None:
            return self.scope_around(op)
        return self.scope_of(value.owner, value.owner.owner.operation)

    def value(self, value: Any) -> Polynomial:
        """An `index`, or an integer read as signed."""
        key = address(value)
        if key in self._values:
            return self._values[key]
        home = self._home(value)
        if key in self._values:  # It is the variable of the loop that was just read.
            return self._values[key]
        self._nesting += 1
        op = self.definer(value) if self._nesting < _DEEPEST else None
        read = None if op is None else self._result(op, home)
        self._nesting -= 1
        if read is None or len(read.terms) > _MOST_TERMS or any(len(t) > 4 for t in read.terms):
            lower, upper = self._limits(op) if op is not None else ((), ())
            read = Polynomial.of(Unknown("value", home.depth, (), value, 0, lower, upper))
        if isinstance(value.type, self.ir.IndexType) and read.number is None and home.is_in_order:
            home.values.setdefault(read, value)
        self._values[key] = read
        return read

    def values(self, values: Iterable[Any]) -> list[Polynomial]:
        """`value` for each."""
        return [self.value(value) for value in values]

    def mixed(self, op: Any, first: int, *names: str) -> list[list[Polynomial]]:
        """Lists that attributes give, and where those are dynamic, the operands from `first` on."""
        dynamic = map(self.value, list(op.operands)[first:])
        return [
            [next(dynamic) if n == DYNAMIC else Polynomial.of(n) for n in op.attributes[name]]
            for name in names
        ]

    def derived(self, kind: str, *parts: Polynomial) -> Polynomial:
        """The result of an operation that is no sum or product."""
        if kind in ("min", "max") and len(parts) == 1:
            return parts[0]
        numbers = [part.number for part in parts if part.number is not None]
        if len(numbers) == len(parts) and kind in ("min", "max"):
            return Polynomial.of(min(numbers) if kind == "min" else max(numbers))
        if (kind, parts) not in self._unknowns:
            unknown = Unknown(kind, max((part.depth for part in parts), default=0), parts)
            unknown.lower = parts if kind == "max" else [ONE] * (kind == "vscale")
            unknown.upper = parts if kind == "min" else ()
            self._unknowns[kind, parts] = Polynomial.of(unknown)
        return self._unknowns[kind, parts]

    def quotient(self, dividend: Polynomial, divisor: Polynomial) -> Polynomial:
        """Rounded down. A divisor below 1 counts as 1, so it is safe to compute anywhere."""
        divisor = self.derived("max", divisor, ONE)
        if divisor == ONE:
            return dividend
        if dividend.number is not None and divisor.number is not None:
            return Polynomial.of(dividend.number // divisor.number)
        return self.derived("floordiv", dividend, divisor)

    def size(self, shaped: Any, axis: int) -> Polynomial:
        """Of one dimension of a ranked memref or tensor."""
        shape = shaped.type.shape
        if shape[axis] != DYNAMIC:
            return Polynomial.of(shape[axis])
        key = address(shaped), axis
        if key not in self._unknowns:
            op = self.definer(shaped)
            size = None if op is None else self._size_given_by(op, shape, axis)
            self._unknowns[key] = size or Polynomial.of(
                Unknown("size", self._home(shaped).depth, (), shaped, axis, [ZERO])
            )
        return self._unknowns[key]

    def sizes(self, shaped: Any) -> list[Polynomial]:
        """Of all dimensions."""
        return [self.size(shaped, axis) for axis in range(shaped.type.rank)]

    def _size_given_by(self, op: Any, shape: list[int], axis: int) -> Polynomial | None:
        dialect, _, name = op.name.partition(".")
        position = shape[:axis].count(DYNAMIC)
        if dialect != "memref":
            return None
        if name in ("alloc", "alloca", "view"):
            return self.value(op.operands[position + 2 * (name == "view")])
        if name == "subview":
            offsets = list(op.attributes["static_offsets"]).count(DYNAMIC)
            if list(op.attributes["static_sizes"]).count(DYNAMIC) == shape.count(DYNAMIC):
                return self.value(op.operands[1 + offsets + position])
        if name == "reinterpret_cast":
            return self.mixed(op, 1, "static_offsets", "static_sizes")[1][axis]
        if name == "collapse_shape":
            group = op.attributes["reassociation"][axis]
            return math.prod((self.size(op.operands[0], n.value) for n in group), start=ONE)
        if name in _SAME_SIZES and op.operands[0].type.has_rank:
            return self.size(op.operands[0], axis)
        return None

    def applied(self, map_attribute: Any, inputs: Sequence[Polynomial]) -> list[Polynomial]:
        """The results of an affine map for its dimensions and then its symbols."""
        affine = map_attribute.value
        return [self._expression(each, inputs, affine.n_dims) for each in affine.results]

    def _expression(self, expression: Any, inputs: Sequence[Polynomial], dims: int) -> Polynomial:
        kind, typed = affine_kind(expression, self.ir)
        if kind == "Constant":
            return Polynomial.of(typed.value)
        if kind in ("Dim", "Symbol"):
            return inputs[typed.position + dims * (kind == "Symbol")]  # type: ignore[no-any-return]
        left, right = (self._expression(side, inputs, dims) for side in (typed.lhs, typed.rhs))
        return self._binary(kind.lower(), left, right)

    def _binary(self, name: str, left: Polynomial, right: Polynomial) -> Polynomial:
        if name in ("add", "sub", "mul"):
            return (
                left + right if name == "add" else left - right if name == "sub" else left * right
            )
        if name in ("min", "max"):
            return self.derived(name, left, right)
        if name == "ceildiv":
            return self.quotient(left * -1, right) * -1
        quotient = self.quotient(left, right)
        return quotient if name == "floordiv" else left - quotient * right

    def _result(self, op: Any, home: Scope) -> Polynomial | None:
        name, operands = op.name, op.operands
        if name.endswith(".constant"):
            number = constant(op.results[0])
            return Polynomial.of(number) if type(number) is int else None
        if name in ("memref.dim", "tensor.dim"):
            axis, kind = self.value(operands[1]).number, operands[0].type
            if axis is not None and kind.has_rank and 0 <= axis < kind.rank:
                return self.size(operands[0], axis)
        elif name in ("affine.apply", "affine.min", "affine.max"):
            results = self.applied(op.attributes["map"], self.values(operands))
            return self.derived("max" if name == "affine.max" else "min", *results)
        elif name == "linalg.index":
            scope: Scope | None = home
            while scope and not scope.owner.name.startswith("linalg."):
                scope = scope.parent
            if scope and scope.ranges:
                return Polynomial.of(scope.ranges[op.attributes["dim"].value].variable)
        elif name == "vector.vscale":
            return self.derived("vscale")
        elif len(op.results) == 1 and integer_width(op.results[0].type) == 64:
            return self._arithmetic(op)
        return None

    def _arithmetic(self, op: Any) -> Polynomial | None:
        if op.name in ("arith.index_cast", "arith.extsi", "index.casts"):
            bits = integer_width(op.operands[0].type) or 0
            return self.value(op.operands[0]) if 1 < bits <= 64 else None
        if op.name in _ALWAYS:
            return self._binary(_ALWAYS[op.name], *self.values(op.operands))
        if op.name in _IF_POSITIVE:
            left, right = self.values(op.operands)
            if (right.number or 0) > 0 and is_nonnegative(left, {}):
                return self._binary(_IF_POSITIVE[op.name], left, right)
        return None

    def _limits(self, op: Any) -> tuple[Sequence[Polynomial], Sequence[Polynomial]]:
        """The lower and the upper bounds of a result that is not seen through."""
        if op.name in ("arith.index_castui", "arith.extui"):
            bits = integer_width(op.operands[0].type) or 64
            if bits < (integer_width(op.results[0].type) or 0):
                return [ZERO], [Polynomial.of(2**bits - 1)]
        if op.name in ("arith.remui", "arith.andi", "arith.minui"):
            most = self.value(op.operands[1]).number
            if most is not None and most > 0:
                return [ZERO], [Polynomial.of(most - (op.name == "arith.remui"))]
        return (), ()
