"""What each type becomes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ...ir.types import with_element
from ...model.errors import add_note, quoted

Types = tuple[Any, ...]


class Unconvertible(Exception):
    """Why an operation cannot be converted. The text follows "cannot convert 'name': "."""


def shown(types: Iterable[Any]) -> str:
    """One type as it is, and any other number in brackets."""
    names = [str(type) for type in types]
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


class TypeMap(dict[Any, Types | None]):
    """`map[type]` is its new types, or `None` if it stays. The user is asked once for each type."""

    def __init__(self, ir: Any, function: Callable[[Any], Any] | None) -> None:
        self._ir = ir
        self._function = function

    def __missing__(self, type: Any) -> Types | None:
        new = None
        if self._function is not None:
            type = type.maybe_downcast()
            new = self._ask(self._function, type)
            if new is None:
                new = self.with_new_parts(type)
        self[type] = new = None if new == (type,) else new
        return new

    def flatten(self, types: Iterable[Any]) -> list[Any]:
        """The new types of all of these, in order."""
        return [new for type in types for new in self.pieces(type)]

    def pieces(self, type: Any) -> Types:
        """The new types, even if that is `type` itself."""
        new = self[type]
        return (type,) if new is None else new

    def _ask(self, function: Callable[[Any], Any], type: Any) -> Types | None:
        try:
            answer = function(type)
        except Exception as error:
            add_note(error, f"in `types`, on {type}")
            raise
        if answer is None:
            return None
        new = tuple(answer) if isinstance(answer, list | tuple) else (answer,)
        if not all(isinstance(each, self._ir.Type) for each in new):
            raise TypeError(
                f"`types` gave {quoted(answer)} for {type}; expected a type, a list of types, "
                "or None to keep it"
            )
        if any(each.context is not type.context for each in new):
            raise ValueError(f"`types` gave a type of another context for {type}")
        return None if new == (type,) else tuple(each.maybe_downcast() for each in new)

    def with_new_parts(self, type: Any) -> Types | None:
        """A container, with what its parts become. `None` for any other type."""
        ir = self._ir
        if isinstance(type, ir.FunctionType):
            inputs, results = self.flatten(type.inputs), self.flatten(type.results)
            return (ir.FunctionType.get(inputs, results, type.context),)
        if isinstance(type, ir.TupleType):
            members = self.flatten(map(type.get_type, range(type.num_types)))
            return (ir.TupleType.get_tuple(members, type.context),)
        tensors = ir.RankedTensorType | ir.UnrankedTensorType
        memrefs = ir.MemRefType | ir.UnrankedMemRefType
        if not isinstance(type, tensors | memrefs | ir.VectorType | ir.ComplexType):
            return None
        elements = self[type.element_type]
        if elements is None:
            return None
        try:
            return tuple(with_element(type, element) for element in elements)
        except (ir.MLIRError, ValueError):
            raise Unconvertible(
                f"{type} cannot hold {shown(elements)}; have `types` convert it as a whole"
            ) from None
