"""From a class's annotations to its fields. Each mistake is a `TypeError` that names the field."""

from __future__ import annotations

import collections.abc
import functools
import types
import typing
from typing import Any, TypeVar, get_args, get_origin

from ...host import Host, known
from ...host.unregistered import admit_dialects
from ...model.errors import quoted
from .constraints import AnyOf, Constraint, Exactly, InstanceOf, Parametric, Variable
from .records import Count, Field, Kind, Specifier

_SCALARS = {int: "IntegerAttr", float: "FloatAttr", str: "StringAttr", bool: "BoolAttr"}


class Operand:
    """`Operand[C]` is an operand whose type fits the constraint `C`."""

    __class_getitem__ = classmethod(types.GenericAlias)  # type: ignore[var-annotated]


class Result:
    """`Result[C]` is a result whose type fits the constraint `C`."""

    __class_getitem__ = classmethod(types.GenericAlias)  # type: ignore[var-annotated]


class Region:
    """A region. `Region[Any]` is the same, for a strict type checker."""

    __class_getitem__ = classmethod(types.GenericAlias)  # type: ignore[var-annotated]


@functools.cache
def scratch_context(host: Host) -> Any:
    """A context for the questions that a definition raises before there is any IR."""
    context = known.new_context(host)
    context.enable_multithreading(False)
    admit_dialects(context)
    return context


def _is_union(hint: Any) -> bool:
    return get_origin(hint) in (typing.Union, types.UnionType)


def read_field(host: Host, name: str, hint: Any, specifier: Specifier) -> Field:
    """The field `name: hint = specifier`."""
    ir = host.ir
    count: Count = "single"
    if _is_union(hint) and type(None) in get_args(hint):
        present = tuple(each for each in get_args(hint) if each is not type(None))
        count, hint = "optional", typing.Union[present]  # noqa: UP007
    if get_origin(hint) in (collections.abc.Sequence, list):
        if count == "optional":
            raise TypeError("a Sequence may be empty, so it cannot be optional too")
        count, (hint,) = "variadic", get_args(hint)
    kinds: dict[Any, Kind] = {Operand: "operand", Result: "result", Region: "region"}
    kinds |= {ir.Value: "operand", ir.OpResult: "result", ir.Region: "region"}
    kind = kinds.get(get_origin(hint) or hint, "attribute")
    if specifier.kind not in (None, kind):
        raise TypeError(f"what stands after its `=` is for {specifier.kind}s, not for {kind}s")
    if count == "variadic" and kind not in ("operand", "result"):
        raise TypeError(
            "only operands and results can be a Sequence; an attribute can be ArrayAttr"
        )
    if kind == "region":
        return Field(name, kind, count, specifier=specifier)
    if kind == "attribute":
        scalar = hint if hint in _SCALARS else None
        return Field(name, kind, count, _constraint(host, hint, of_types=False), scalar, specifier)
    (inner, *others) = get_args(hint) or (Any,)
    if others:
        raise TypeError("it takes one constraint; write a union as A | B")
    return Field(name, kind, count, _constraint(host, inner, of_types=True), None, specifier)


def storage_text(host: Host, storage: Any) -> str:
    """The text of a type that is given as itself, as text, or as a constraint that only it fits."""
    if isinstance(storage, host.ir.Type):
        return str(storage)
    if isinstance(storage, str):
        try:
            return str(host.ir.Type.parse(storage, scratch_context(host)))
        except host.ir.MLIRError:
            raise TypeError(f"{quoted(storage)} is no type") from None
    if (text := _constraint(host, storage, of_types=True).only_text()) is None:
        raise TypeError(f"expected one type, such as ir.IntegerType[32], got {quoted(storage)}")
    return text


def _constraint(host: Host, hint: Any, *, of_types: bool) -> Constraint:
    ir, inner = host.ir, functools.partial(_constraint, host, of_types=of_types)
    if hint is Any:
        return Constraint()
    if isinstance(hint, TypeVar):
        choices = tuple(map(inner, hint.__constraints__))
        return Variable(hint.__name__, AnyOf(choices) if choices else inner(hint.__bound__ or Any))
    if _is_union(hint):
        if type(None) in get_args(hint):
            raise TypeError("None goes outside the brackets, as in Operand[T] | None")
        return AnyOf(tuple(map(inner, get_args(hint))))
    if not of_types and isinstance(hint, type) and hint in _SCALARS:
        return InstanceOf(getattr(ir, _SCALARS[hint]))
    kind = get_origin(hint) or hint
    if not (isinstance(kind, type) and issubclass(kind, ir.Type if of_types else _bases(host))):
        wanted = "a type's class" if of_types else "Operand, Result, Region, an attribute's class"
        raise TypeError(
            f"expected {wanted} of {host.package}, a union, a TypeVar or Any; got {quoted(hint)}"
        )
    return _of_class(host, kind, get_args(hint) if get_origin(hint) else None)


def _bases(host: Host) -> tuple[type, ...]:
    return host.ir.Type, host.ir.Attribute


def _of_class(host: Host, kind: Any, arguments: tuple[Any, ...] | None) -> Constraint:
    ir = host.ir
    if hasattr(kind, "_name"):  # It is defined in Python.
        if arguments is None and kind._fields:
            return InstanceOf(kind)
        if len(arguments or ()) != len(kind._fields):
            raise TypeError(f"{kind.__name__} has {len(kind._fields)} parameters")
        return Parametric(kind, tuple(_parameter(host, each) for each in arguments or ()))
    has_one_value = issubclass(kind, ir.FloatType | ir.IndexType | ir.NoneType | ir.UnitAttr)
    if arguments is None and not (has_one_value and hasattr(kind, "get")):
        return InstanceOf(kind)
    return Exactly(str(_instance(host, kind, arguments or ())))


def _parameter(host: Host, hint: Any) -> Constraint:
    if isinstance(hint, int | float | str):
        with scratch_context(host) as context:
            return Exactly(str(as_attribute(host, hint, context)))
    return _constraint(host, hint, of_types=False)


def _instance(host: Host, kind: Any, arguments: tuple[Any, ...]) -> Any:
    """What `kind[arguments]` stands for, which is `kind.get(*arguments)`."""

    def value(each: Any) -> Any:
        is_hint = get_origin(each) or isinstance(each, type)
        return _instance(host, get_origin(each) or each, get_args(each)) if is_hint else each

    with host.ir.Location.unknown(scratch_context(host)):
        is_signless = kind is host.ir.IntegerType and len(arguments) == 1
        try:
            return (kind.get_signless if is_signless else kind.get)(*map(value, arguments))
        except (AttributeError, TypeError, ValueError, host.ir.MLIRError):
            given = ", ".join(map(quoted, arguments))
            raise TypeError(f"{kind.__name__}.get({given}) gives no type or attribute") from None


def as_attribute(host: Host, value: Any, context: Any, of: Field | None = None) -> Any:
    """An attribute for an attribute, a type, or a Python number or string."""
    ir = host.ir
    if isinstance(value, ir.Attribute):
        return value
    if isinstance(value, ir.Type):
        return ir.TypeAttr.get(value, context)
    if hasattr(value, "item") and getattr(value, "ndim", None) == 0:
        value = value.item()  # One of NumPy's scalars.
    if isinstance(value, str):
        return ir.StringAttr.get(value, context)
    if isinstance(value, bool):
        is_unit = value and of is not None and of.constraint == Exactly("unit")
        return ir.UnitAttr.get(context) if is_unit else ir.BoolAttr.get(value, context)
    if isinstance(value, int) and not (of and of.constraint == InstanceOf(ir.FloatAttr)):
        if not -(2**63) <= value < 2**63:
            raise ValueError(f"{value} does not fit in an i64; give an IntegerAttr of a wider type")
        return ir.IntegerAttr.get(ir.IntegerType.get_signless(64, context), value)
    if isinstance(value, int | float):
        return ir.FloatAttr.get_f64(float(value), context)
    where = f" for {of.name!r}" if of else ""
    raise TypeError(f"expected an attribute, a type, a number or a str{where}, got {quoted(value)}")
