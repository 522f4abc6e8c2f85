"""The definitions of dialects, operations, types and attributes, as plain data."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from ...host import host_of
from ...model.errors import quoted
from .constraints import Bound, Constraint, InstanceOf, unwrapped
from .traits import ConstantLike, IsTerminator, Pure, Trait

_T = TypeVar("_T")
Kind = Literal["operand", "result", "attribute", "region"]
Count = Literal["single", "optional", "variadic"]


@dataclass(frozen=True)
class Specifier:
    """What stands after the `=` of a field."""

    kind: Kind | None = None
    kw_only: bool = False
    default_factory: Callable[[], Any] | None = None
    is_inferred: bool = False
    infer: Callable[..., Any] | None = None


@dataclass(frozen=True)
class Field:
    """An operand, a result, an attribute or a region. A parameter counts as an attribute."""

    name: str
    kind: Kind
    count: Count = "single"
    constraint: Constraint = field(default_factory=Constraint)
    python_type: type | None = None
    """`int`, `float`, `str` or `bool`, if that is what the attribute is read as."""
    specifier: Specifier = Specifier()

    def read(self, attribute: Any) -> Any:
        """What the accessor of an attribute gives."""
        if self.python_type is int and (digits := str(attribute).partition(" ")[0])[-1].isdigit():
            return int(digits)  # The host's `value` may wrap, or abort.
        if self.python_type is not None:
            return attribute.maybe_downcast().value
        ir = host_of(attribute).ir
        kind = self.constraint.kind if isinstance(self.constraint, InstanceOf) else None
        if kind is None or not issubclass(kind, ir.Attribute):
            return unwrapped(attribute)
        attribute = attribute.maybe_downcast()
        return attribute if isinstance(attribute, kind) else kind(attribute)

    @cached_property
    def inference_parameters(self) -> Mapping[str, inspect.Parameter]:
        """Those of the function that `infer_result` was given."""
        infer = self.specifier.infer
        return {} if infer is None else inspect.signature(infer).parameters


@dataclass(frozen=True)
class Segments:
    """The operands of an operation, or its results: several fields that share one list."""

    kind: Kind
    fields: tuple[Field, ...]
    sizes_name: str | None
    """The attribute that holds each field's length, where the list alone does not tell."""

    @cached_property
    def single_count(self) -> int:
        """How many fields have exactly one value."""
        return sum(each.count == "single" for each in self.fields)

    def split(self, items: Sequence[_T], sizes: Sequence[int] | None) -> dict[str, Sequence[_T]]:
        """Each field's part of `items`. Raises `ValueError` if their number is wrong."""
        if self.sizes_name is None:
            spare = len(items) - self.single_count
            sizes = [1 if each.count == "single" else spare for each in self.fields]
        elif sizes is None or len(sizes) != len(self.fields):
            raise ValueError(f"requires {self.sizes_name!r}, an array of {len(self.fields)} i32")
        parts, start = {}, 0
        for each, size in zip(self.fields, sizes, strict=True):
            if size < (each.count == "single") or (size > 1 and each.count != "variadic"):
                break
            parts[each.name] = items[start : start + size]
            start += size
        if len(parts) != len(self.fields) or start != len(items):
            raise ValueError(self._mismatch(len(items)))
        return parts

    def _mismatch(self, count: int) -> str:
        marks = {"single": "", "optional": "?", "variadic": "..."}
        names = ", ".join(each.name + marks[each.count] for each in self.fields)
        if self.sizes_name is not None:
            return (
                f"has {count} {self.kind}s, which its {self.sizes_name!r} do not split as ({names})"
            )
        counts = {each.count for each in self.fields}
        more = " or more" if "variadic" in counts else ""
        more += f" or {self.single_count + 1}" if "optional" in counts else ""
        noun = self.kind + "s" * (self.single_count != 1 or bool(more))
        listed = f" ({names})" if names else ""
        return f"expected {self.single_count}{more} {noun}{listed}, but found {count}"


@dataclass(eq=False)
class OperationDefinition:
    """All that is known of an operation's name."""

    name: str
    view: Any
    """The user's class."""
    fields: tuple[Field, ...]
    traits: frozenset[type[Trait]]
    is_registered: bool = False
    """Whether the host itself knows it, as it does one that was made with its `dialects.ext`."""
    syntax: Any = None
    """The `Format` of its `assembly_format`."""

    def __post_init__(self) -> None:
        self.operands, self.results = self._segments("operand"), self._segments("result")
        self.attributes = tuple(each for each in self.fields if each.kind == "attribute")
        sizes = filter(None, (self.operands.sizes_name, self.results.sizes_name))
        self.attribute_names = (*(each.name for each in self.attributes), *sizes)
        typed = (*self.operands.fields, *self.results.fields)
        self.varying = tuple(each for each in typed if each.count != "single")
        """The operands and results that are optional or variadic."""
        self.regions = tuple(each for each in self.fields if each.kind == "region")
        self.is_pure = bool(self.traits & {Pure, ConstantLike}) and IsTerminator not in self.traits
        """Whether it may be removed, merged and moved. A terminator never may."""
        is_nullary = self.is_pure and not (self.operands.fields or self.regions or self.varying)
        has_meaning = (
            is_nullary and len(self.results.fields) == 1 and hasattr(self.view, "evaluate")
        )
        self.is_constant = ConstantLike in self.traits or (has_meaning and not self.is_registered)
        """Whether folding can know its result."""
        # MLIR takes an unregistered operation with just one region for a possible symbol table,
        # inside which it can resolve no call.
        self.region_count = len(self.regions) + (len(self.regions) == 1 and not self.is_registered)
        """How many regions it has underneath."""

    def _segments(self, kind: Kind) -> Segments:
        fields = tuple(each for each in self.fields if each.kind == kind)
        varying = sum(each.count != "single" for each in fields)
        has_sizes = varying > (0 if self.is_registered else 1)
        return Segments(kind, fields, f"{kind}SegmentSizes" if has_sizes else None)

    @property
    def input_variables(self) -> set[str]:
        """The variables that the operands and attributes of every such operation bind."""
        inputs = (*self.operands.fields, *self.attributes)
        return {name for e in inputs if e.count == "single" for name in e.constraint.variables()}

    def inference_inputs(self, result: Field) -> list[Field]:
        """The fields that the type of a result may follow from."""
        wanted = result.inference_parameters
        takes_all = any(p.kind is p.VAR_KEYWORD for p in wanted.values())
        attributes = [
            each
            for each in self.attributes
            if takes_all or each.name in wanted or each.constraint.variables()
        ]
        return [*self.operands.fields, *attributes]

    def infer(self, result: Field, given: Mapping[str, Sequence[Any]], context: Any) -> list[Any]:
        """The types of a result. `given` has the operands' types and the attributes."""
        bound: Bound = {}
        for each in self.inference_inputs(result):
            for value in given.get(each.name, ()):
                if not each.constraint.accepts(value, bound):
                    raise ValueError(mismatch(each, value, bound))
        if result.specifier.infer is None:
            return [result.constraint.build(bound, context)]
        ir, arguments = host_of(context).ir, self.inference_arguments(result, given)
        with ir.Location.unknown(context):
            inferred = result.specifier.infer(*arguments.args, **arguments.kwargs)
        types = [inferred]
        if result.count == "variadic" and isinstance(inferred, Sequence):
            types = list(inferred)
        elif result.count == "optional" and inferred is None:
            types = []
        if not all(isinstance(each, ir.Type) for each in types):
            raise TypeError(
                f"the function that infers {result.name!r} of {self.name!r} must return a type, "
                f"got {quoted(inferred)}"
            )
        return types

    def inference_arguments(
        self, result: Field, given: Mapping[str, Sequence[Any]]
    ) -> inspect.BoundArguments:
        """What a result's function is called with. Raises `TypeError` if it takes other things."""
        inputs, parameters = self.inference_inputs(result), result.inference_parameters
        # Parameters that are not named after fields take the operands' types in order.
        names = {each.name for each in inputs}
        by_name = not any(
            p.kind in (p.VAR_POSITIONAL, p.POSITIONAL_ONLY)
            or (p.kind is p.POSITIONAL_OR_KEYWORD and p.default is p.empty and name not in names)
            for name, p in parameters.items()
        )
        takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        positional, named = [], {}
        for each in inputs:
            values = list(given.get(each.name, ()))
            values = list(map(each.read, values)) if each.kind == "attribute" else values
            value = values if each.count == "variadic" else next(iter(values), None)
            if each.kind == "operand" and not by_name:
                positional.append(value)
            elif takes_all or each.name in parameters:
                named[each.name] = value
        return inspect.Signature(list(parameters.values())).bind(*positional, **named)


def mismatch(of: Field, value: Any, bound: Bound) -> str:
    """Says why a field does not accept a type or an attribute."""
    variable = getattr(of.constraint, "name", None)
    wanted = f"'{bound[variable]}', like the other uses of {variable}" if variable in bound else ""
    return f"{of.kind} {of.name!r} must be {wanted or of.constraint}, but got {quoted(str(value))}"


@dataclass(eq=False)
class DialectDefinition:
    """A dialect of one host. Its members are by their full names, such as `toy.add`."""

    name: str
    host: str
    view: Any
    """The user's class."""
    is_registered: bool = False
    operations: dict[str, OperationDefinition] = field(default_factory=dict)
    types: dict[str, Any] = field(default_factory=dict)
    """The user's classes, each of which has its parameters in `_fields`."""
    attributes: dict[str, Any] = field(default_factory=dict)
