"""What a dialect's file works with: an operation to translate, and the table of meanings."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ....engine.guard.wording import located
from ....host import host_of
from ....ir.arrays import to_array
from ....ir.attributes import as_elements, attribute, flags_of, words_of
from ....ir.queries import constant
from ....ir.structure import listed, segment_slices, terminator
from ....ir.walk import find
from ...signatures import type_text, types_of
from ..errors import Unsupported
from .affine_maps import affine_map
from .runtime import Runtime
from .types import DYNAMIC, Type, element_named, type_of
from .values import Value

Run = Callable[..., Any]
"""Takes the operands' values. Returns the one result, or else a sequence of all, or `None`.

An operation with successors returns the position of one, and the values for its arguments.
"""

Call = Callable[[Sequence[Value]], Sequence[Value]]


class Constant(NamedTuple):
    """In place of a `Run`, the one result of an operation that always gives the same."""

    value: Value


@dataclass
class Region:
    """A translated region. Values are told apart by numbers, as in `Op.operands`."""

    run: Call
    """Takes the entry block's arguments, and returns what the terminator yields."""
    arguments: list[int] = field(default_factory=list)
    argument_types: list[Type] = field(default_factory=list)
    operations: list[Op] = field(default_factory=list)
    """Those of all its blocks, with their terminators."""
    is_elementwise: bool = False
    """Whether its scalars may be arrays that broadcast together, for many runs in one."""
    slots: list[Value] = field(default_factory=list)
    """The values of the function that it lies in, by their numbers."""


class Op:
    """An operation while it is translated. Its text is its name and its source line."""

    def __init__(
        self, ir: Any, runtime: Runtime, parent: Op | None, callee: Callable[[Op, Any], Call]
    ) -> None:
        self.ir, self.runtime, self.parent, self._callee = ir, runtime, parent, callee
        self.name: str = ir.name
        self.operands: list[int] = []
        self.results: list[int] = []
        self.operand_types: list[Type] = []
        self.result_types: list[Type] = []
        self.regions: list[Region] = []
        self.run: Run | None = None
        self.shared: dict[str, Any] = {}
        """For an operation and those inside it to talk, as `linalg.index` needs."""

    def __str__(self) -> str:
        return located(self.ir)

    @property
    def type(self) -> Type:
        """That of the first result."""
        return self.result_types[0]

    @property
    def header(self) -> str:
        """Its first line in custom syntax, which names the enumerants that attributes number."""
        # Alone, it prints without numbering all the values around it.
        text: str = self.ir.clone(ip=False).operation.get_asm(assume_verified=True)
        return text.partition("\n")[0]

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute, as `read_attribute` gives it."""
        found = attribute(self.ir, name)
        return default if found is None else read_attribute(found)

    def words(self, name: str) -> list[str]:
        """Those of an attribute such as `#vector.kind<add>`."""
        return words_of(self.ir, name)

    @functools.cached_property
    def flags(self) -> frozenset[str]:
        """Such as `nsw` and `nnan`."""
        return flags_of(self.ir)

    @functools.cached_property
    def segments(self) -> list[slice]:
        """Where each group of operands lies, by `operandSegmentSizes`."""
        return segment_slices(self.get("operandSegmentSizes"))

    def mixed(self, name: str, segment: slice) -> Callable[[Sequence[Value]], list[int]]:
        """From all operands to a list such as `static_sizes`, with its dynamic entries put in."""
        static: list[int] = self.get(name)
        if DYNAMIC not in static:
            return lambda operands: static

        def fill(operands: Sequence[Value]) -> list[int]:
            dynamic = iter(operands[segment])
            return [int(next(dynamic)) if each == DYNAMIC else each for each in static]

        return fill

    def origin(self, reason: str) -> int:
        """The origin of poison that this operation makes. `reason` goes on from "which"."""
        return self.runtime.origin(self, reason)

    def symbol(self, name: str) -> Any:
        """The `ir.Operation` that the symbol reference in this attribute names."""
        ir, reference = host_of(self.ir).ir, self.ir.attributes[name]
        path = reference.value
        found = self.ir.parent
        while found.operation.name != "builtin.module":
            found = found.parent
        for part in [path] if isinstance(path, str) else path:
            try:
                found = ir.SymbolTable(found)[part].operation
            except KeyError:
                raise Unsupported(f"{reference} is not defined") from None
        return found

    def callee(self, name: str) -> Call:
        """Calls the function that the symbol reference in this attribute names."""
        return self._callee(self, self.symbol(name))


def function_types(function: Any) -> tuple[list[Type], list[Type]]:
    """The types of a function's arguments and results."""
    arguments, results = ir_types_of(function)
    return [*map(type_of, arguments)], [*map(type_of, results)]


def ir_types_of(function: Any) -> tuple[list[Any], list[Any]]:
    """The same as `ir.Type`s. Some functions, such as a `hw.module`, show them only in the body."""
    if "function_type" not in function.attributes:
        end = terminator(function.regions[0].blocks[0])
    elif function.name == "llvm.func" and "vector<" in type_text(function):
        end = next(iter(find(function, "llvm.return")), None)
    else:
        end = None
    if end is None:
        return types_of(function)
    arguments = function.regions[0].blocks[0].arguments
    return [each.type for each in arguments], [value.type for value in end.operands]


def read_attribute(found: Any) -> Any:
    """A number, string, list, array, `AffineMap` or `Type`; or else the attribute's text."""
    ir = host_of(found).ir
    if isinstance(found, ir.IntegerAttr | ir.FloatAttr | ir.BoolAttr):
        return constant(found)
    if isinstance(found, ir.StringAttr | ir.FlatSymbolRefAttr):
        return found.value
    if isinstance(found, ir.ArrayAttr):
        return [read_attribute(each) for each in listed(found)]
    if type(found).__name__.endswith("ArrayAttr"):
        return listed(found)
    if isinstance(found, ir.TypeAttr):
        return type_of(found.value)
    if as_elements(found) is not None:
        return _elements(found)
    text = str(found)
    return affine_map(text) if text.startswith(("affine_map<", "affine_set<")) else text


def _elements(found: Any) -> Value:
    try:
        array = to_array(found)
    except (TypeError, ValueError) as error:
        raise Unsupported(str(error)) from None
    if array is None:
        raise Unsupported("the data of its resource is not in the module")
    return array


def _sparse_elements(found: Any, type: Type) -> Value:
    """The bindings show a `sparse<indices, values>` only as text."""
    parts = re.fullmatch(r"sparse<(?:(\d+|\[[][\d, ]*\]\]), (.*))?> : .*", str(found))
    if not parts:
        raise Unsupported("its value is not dense, sparse or a resource")
    dense = np.zeros(type.sizes, type.element.dtype)
    if parts[1]:
        indices = np.array(json.loads(parts[1]), ndmin=2)
        indices = np.broadcast_to(indices, (len(indices), dense.ndim))
        text = f"dense<{parts[2]}> : tensor<{len(indices)}x{type.element}>"
        dense[tuple(indices.T)] = _elements(host_of(found).ir.Attribute.parse(text, found.context))
    return dense


def read_constant(found: Any, type: Type) -> Value:
    """The value of this type that an attribute stands for."""
    element = type.element
    if type.kind != "scalar":
        return _sparse_elements(found, type) if as_elements(found) is None else _elements(found)
    if not (element.is_integer or element.is_float):
        raise Unsupported(f"NumPy has no type for {element}")
    number = constant(found)
    if number != number:  # Only the text has the bits of a NaN.
        bits = element_named(f"ui{8 * element.dtype.itemsize}").dtype.type
        return bits(int(str(found).partition(" ")[0], 16)).view(element.dtype)
    return element.wrap(number)


class Meaning(NamedTuple):
    """How operations of one name are translated."""

    translate: Callable[[Op], Run | Constant] | None
    """`None` for a terminator that hands its operands to the operation around it."""
    is_elementwise: bool = False
    has_graph_regions: bool = False


known: dict[str, Meaning] = {}
_T = TypeVar("_T", bound=Callable[[Op], Run | Constant])


def operation(*names: str, elementwise: bool = False, graph: bool = False) -> Callable[[_T], _T]:
    """Registers a function that is called once for each such operation, and returns its `Run`.

    If it is `elementwise`, the `Run` also takes arrays in place of scalars, and broadcasts them.
    With `graph`, the operations in its regions may come in any order.
    """

    def register(translate: _T) -> _T:
        known.update(dict.fromkeys(names, Meaning(translate, elementwise, graph)))
        return translate

    return register


def yields(*names: str) -> None:
    """Registers terminators whose operands are what `Region.run` returns."""
    known.update(dict.fromkeys(names, Meaning(None, is_elementwise=True)))


def returning(op: Op, run: Callable[..., Sequence[Value]]) -> Run:
    """A `Run` from a function that returns a sequence, however many results there are."""
    return (lambda *operands: run(*operands)[0]) if len(op.results) == 1 else run
