"""The fields of a class: what may stand after their `=`, and reading them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from types import FrameType
from typing import Any, ClassVar, Literal, get_origin

from ..host import Host
from ..ir.defined.annotations import read_field
from ..ir.defined.records import Field, Specifier
from ..model.errors import quoted

_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_SETTINGS = ("assembly_format", "storage")
"""The members that are no fields, even with an annotation."""


def infer_result(
    function: Callable[..., Any] | None = None, *, init: Literal[False] = False
) -> Any:
    """A result whose type the builder and the parser work out.

    It follows from the result's `TypeVar`, or from `function`. That gets the operands' types and
    the attributes by the names of its parameters, and raises `ValueError` if they do not fit.
    `init` only tells a type checker that the builder does not need this field.
    """
    if not (function is None or callable(function)):
        raise TypeError(f"infer_result takes a function, got {quoted(function)}")
    return Specifier("result", is_inferred=True, infer=function)


def operand(*, kw_only: bool = False) -> Any:
    """An operand that the builder may take by keyword only."""
    return Specifier("operand", kw_only)


def result(*, default_factory: Callable[[], Any] | None = None, kw_only: bool = False) -> Any:
    """A result for which the builder has a default type, or which it takes by keyword only."""
    return Specifier("result", kw_only, default_factory)


def attribute(*, default_factory: Callable[[], Any] | None = None, kw_only: bool = False) -> Any:
    """An attribute for which the builder has a default, or which it takes by keyword only."""
    return Specifier("attribute", kw_only, default_factory)


def checked_name(cls: type, name: object) -> str:
    """The `name=` of a class."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise TypeError(
            f"the name of {cls.__name__} takes letters, digits, '_' and '.'; got {quoted(name)}"
        )
    return name


def fields_of(
    host: Host, cls: type, scope: FrameType, reserved: Collection[str]
) -> tuple[Field, ...]:
    """Those that it inherits, and then its own. `scope` is where the class statement stands."""
    fields = {each.name: each for each in getattr(cls, "_fields", ())}
    try:
        names = dict(scope.f_locals)
        hints = inspect.get_annotations(cls, globals=scope.f_globals, locals=names, eval_str=True)
    except NameError as error:
        raise TypeError(f"a field of {cls.__name__} names what is not defined: {error}") from None
    for name, value in vars(cls).items():
        if isinstance(value, Specifier) and name not in hints:
            raise TypeError(f"field {name!r} of {cls.__name__} needs an annotation")
    for name, hint in hints.items():
        if (name in _SETTINGS and name in vars(cls)) or ClassVar in (hint, get_origin(hint)):
            continue
        try:
            if name in reserved or name.startswith("_"):
                raise TypeError("that name is taken; choose another")
            fields[name] = _field(host, cls, name, hint)
        except TypeError as error:
            raise TypeError(f"field {name!r} of {cls.__name__}: {error}") from None
    return tuple(fields.values())


def _field(host: Host, cls: type, name: str, hint: Any) -> Field:
    value = vars(cls).get(name, Specifier())
    if isinstance(value, Specifier):
        return read_field(host, name, hint, value)
    field = read_field(host, name, hint, Specifier(default_factory=lambda: value))
    if value is None and field.kind == "region":  # A type checker cannot take `Region | None`.
        return replace(field, count="optional")
    if value is None and field.count != "optional":
        raise TypeError("only what is optional can be None; add `| None` to its annotation")
    is_empty = value == () and field.count == "variadic"
    if not (value is None or is_empty or isinstance(value, field.python_type or ())):
        raise TypeError(f"{quoted(value)} cannot be its default; use default_factory")
    return field
