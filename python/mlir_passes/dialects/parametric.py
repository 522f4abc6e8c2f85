"""`D.Type` and `D.Attribute`, whose fields are parameters."""

from __future__ import annotations

import sys
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..host import host_of
from ..host.discovery import host_named
from ..ir.defined.annotations import as_attribute, storage_text
from ..ir.defined.constraints import Bound
from ..ir.defined.records import DialectDefinition, Field, mismatch
from ..ir.defined.table import opaque_name
from ..ir.structure import listed
from .fields import checked_name, fields_of
from .members import bind, check_new, dialect_of, is_being_unpickled, load

_RESERVED = ("get", "context", "params", "data", "dialect_namespace", "typeid")


class Parametric:
    """The base of a dialect's types, or of its attributes: `class Q(D.Type, name="q")`.

    A type's `storage` is the builtin type whose values stand for it when a program is run.
    """

    _sigil: ClassVar[str]
    _name: ClassVar[str]
    storage: ClassVar[Any]
    _dialect: ClassVar[DialectDefinition]
    _fields: ClassVar[tuple[Field, ...]] = ()

    if TYPE_CHECKING:

        @property
        def context(self) -> Any: ...

    def __init_subclass__(cls, *, name: str | None = None) -> None:
        if name is None and is_being_unpickled():
            return
        dialect = dialect_of(cls)
        cls._fields = fields_of(host_named(dialect.host), cls, sys._getframe(1), _RESERVED)
        for index, each in enumerate(cls._fields):
            if each.kind != "attribute" or each.count != "single":
                raise TypeError(
                    f"field {each.name!r} of {cls.__name__} is a parameter, so it must be one "
                    "attribute, type, number or str"
                )
            setattr(cls, each.name, property(partial(_parameter, each, index)))
        if "storage" in vars(cls):
            cls.storage = _storage(cls, vars(cls)["storage"])
        if name is not None:
            table = dialect.types if cls._sigil == "!" else dialect.attributes
            full_name = f"{dialect.name}.{checked_name(cls, name)}"
            check_new(cls, full_name, table.get(full_name))
            cls._name, table[full_name] = name, cls

    def __init__(self, value: Any) -> None:
        """Casts a type or an attribute. Raises `ValueError` if it is of another kind."""
        ir = host_named(self._dialect.host).ir
        (ir.OpaqueType if self._sigil == "!" else ir.OpaqueAttr).__init__(self, value)
        if opaque_name(self) != f"{self._dialect.name}.{getattr(self, '_name', '')}":
            raise ValueError(f"cannot cast {value} to {type(self).__name__}")

    @classmethod
    def get(cls, *parameters: Any, context: Any = None, **named: Any) -> Self:
        """The one with these parameters: attributes, types, numbers or strings."""
        if not hasattr(cls, "_name"):
            raise TypeError(f"{cls.__name__} has no name=, so only its subclasses can be built")
        host, name = host_named(cls._dialect.host), f"{cls._sigil}{cls._dialect.name}.{cls._name}"
        if not named and len(parameters) > len(cls._fields):
            raise TypeError(f"{name} has {len(cls._fields)} parameters, got {len(parameters)}")
        given = bind(name, cls._fields, parameters, named)
        contexts = [context, *(getattr(each, "context", None) for each in given.values())]
        context = next(filter(None, contexts), None) or host.current_context()
        if context is None:
            raise RuntimeError(f"{name} needs a context: use `with context:` or context=")
        load(cls._dialect, context)
        attributes = [as_attribute(host, given[each.name], context, each) for each in cls._fields]
        bound: Bound = {}
        for each, value in zip(cls._fields, attributes, strict=True):
            if not each.constraint.accepts(value.maybe_downcast(), bound):
                problem = mismatch(each, value, bound).removeprefix(each.kind)
                raise ValueError(f"{name}: parameter{problem}")
        inside = str(host.ir.ArrayAttr.get(attributes, context))[1:-1]
        parser = host.ir.Type if cls._sigil == "!" else host.ir.Attribute
        made = cls(parser.parse(f"{name}<{inside}>" if inside else name, context))
        verdict = made.verify_invariants() if hasattr(made, "verify_invariants") else None
        if verdict is not None and not verdict:
            raise ValueError(f"{made} fails its verify_invariants")
        return made

    @classmethod
    def isinstance(cls, value: Any) -> bool:
        """Whether a type or an attribute is one of these."""
        return isinstance(value.maybe_downcast(), cls)

    @property
    def params(self) -> list[Any]:
        """The parameters, as attributes."""
        inside = str(self).partition("<")[2].removesuffix(">")
        array = host_of(self).ir.Attribute.parse(f"[{inside}]", self.context)
        return [each.maybe_downcast() for each in listed(array)]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self})"


def _storage(cls: Any, given: Any) -> property:
    """What a class gives as its `storage`, as a property that holds nothing of a context."""
    if isinstance(given, property | FunctionType):
        return given if isinstance(given, property) else property(given)
    try:
        text = storage_text(host_named(cls._dialect.host), given)
    except TypeError as error:
        raise TypeError(f"the storage of {cls.__name__}: {error}") from None
    return property(lambda type: host_of(type).ir.Type.parse(text, type.context))


def _parameter(field: Field, index: int, value: Parametric) -> Any:
    return field.read(value.params[index])
