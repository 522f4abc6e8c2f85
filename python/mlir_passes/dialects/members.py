"""What the classes of operations, types and attributes have in common.

The hosts' classes allow only one base, so ours are templates: each dialect gets a copy of the
members, on top of its host's class.
"""

from __future__ import annotations

import inspect
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any

from ..host.discovery import defined_dialects
from ..host.unregistered import admit_dialects
from ..ir.defined.records import DialectDefinition, Field
from ..ir.defined.table import install
from ..model.errors import did_you_mean


def derive(template: type, base: type, dialect: DialectDefinition) -> Any:
    """A subclass of the host's `base`, with the members of `template`."""
    private = ("__dict__", "__weakref__", "__annotations__", "__annotate_func__")
    members = {name: value for name, value in vars(template).items() if name not in private}
    members |= {
        "__module__": dialect.view.__module__,
        "__qualname__": f"{dialect.view.__qualname__}.{template.__name__}",
        "_dialect": dialect,
        "_dialect_name": dialect.name,
    }
    return type(template.__name__, (base,), members)


def is_being_unpickled() -> bool:
    """For `__init_subclass__`: whether this is an empty class, which gets its members later."""
    return sys._getframe(2).f_code is types.new_class.__code__


def dialect_of(cls: Any) -> DialectDefinition:
    """The dialect that a new class belongs to."""
    if not hasattr(cls, "_dialect"):
        raise TypeError(f"{cls.__name__} must derive from a class of your dialect, not of Dialect")
    dialect: DialectDefinition = cls._dialect
    return dialect


def load(dialect: DialectDefinition, context: Any) -> None:
    """Lets a context hold what is about to be built, on which MLIR would otherwise abort."""
    if (dialect.host, dialect.name) not in defined_dialects:
        install(dialect)
    admit_dialects(context)


def check_new(cls: type, name: str, earlier: type | None) -> None:
    """A class may replace its own earlier self, as in a notebook, and no other."""
    if earlier is not None and earlier.__name__ != cls.__name__:
        raise TypeError(f"{cls.__name__} cannot be {name!r}, which {earlier.__name__} is already")


def takes(function: Callable[..., object], count: int) -> bool:
    """Whether it can be called with this many arguments."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True


def bind(
    name: str, fields: Sequence[Field], arguments: Sequence[Any], keywords: dict[str, Any]
) -> dict[str, Any]:
    """The arguments of a builder, by field. `fields` are in the order in which it takes them."""
    positional = [each.name for each in fields if not each.specifier.kw_only]
    if len(arguments) > len(positional):
        takes = ", ".join(positional)
        raise TypeError(f"{name} takes ({takes}), but got {len(arguments)} positional arguments")
    given = dict(zip(positional, arguments, strict=False))
    for key in keywords:
        if key in given:
            raise TypeError(f"{name} got two values for {key!r}")
        if all(each.name != key for each in fields):
            advice = did_you_mean(key, [each.name for each in fields])
            raise TypeError(f"{name} has no field {key!r}" + f"; {advice}" * bool(advice))
    given |= keywords
    for each in fields:
        if given.get(each.name) is not None:
            continue
        factory = each.specifier.default_factory
        if factory is None and each.count == "single" and not each.specifier.is_inferred:
            raise TypeError(f"{name} needs its {each.kind} {each.name!r}")
        given[each.name] = factory and factory()
    return given
