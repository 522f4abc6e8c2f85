"""`Dialect`."""

from __future__ import annotations

from types import ModuleType
from typing import Any, ClassVar, TypeAlias

from ..host import host_of
from ..host.discovery import chosen_host, host_named
from ..host.unregistered import admit_dialects, allow_subscripts
from ..ir.defined.annotations import scratch_context
from ..ir.defined.records import DialectDefinition
from ..ir.defined.table import install
from ..model.errors import quoted
from . import operation
from .members import derive, is_being_unpickled, takes
from .parametric import Parametric


class Dialect:
    """The base of a dialect: `class Toy(Dialect, name="toy"): ...`.

    `host` is as for `new_context`. A later dialect of the same name replaces this one. To have
    constants folded, give it a static method `materialize_constant(value, type)`, which builds an
    operation that has this NumPy value, or returns `None`.
    """

    __module__ = "mlir_passes.dialects"

    Operation: TypeAlias = operation.Operation
    Type: TypeAlias = Parametric
    Attribute: TypeAlias = Parametric
    name: ClassVar[str]
    DIALECT_NAMESPACE: ClassVar[str]
    _definition: ClassVar[DialectDefinition]

    def __init_subclass__(
        cls, *, name: str | None = None, host: str | ModuleType | None = None
    ) -> None:
        if name is None and is_being_unpickled():
            return
        if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
            raise TypeError(
                f'a dialect needs a name of letters, digits and "_", as in '
                f'class {cls.__name__}(Dialect, name="toy"); got {quoted(name)}'
            )
        if hasattr(cls, "materialize_constant") and not takes(cls.materialize_constant, 2):
            what = f"{cls.__name__}.materialize_constant"
            raise TypeError(f"{what} must be a static method of (value, type)")
        chosen = chosen_host(host, "host={!r}")
        _check_is_free(scratch_context(chosen), name)
        allow_subscripts(chosen)
        cls.name = cls.DIALECT_NAMESPACE = name
        cls._definition = definition = DialectDefinition(name, chosen.package, cls)
        members: dict[str, Any] = {
            "Operation": derive(operation.Operation, chosen.ir.OpView, definition),
            "Type": derive(Parametric, chosen.ir.OpaqueType, definition),
            "Attribute": derive(Parametric, chosen.ir.OpaqueAttr, definition),
        }
        members["Type"]._sigil, members["Attribute"]._sigil = "!", "#"
        for member, value in members.items():
            setattr(cls, member, value)
        install(definition)

    @classmethod
    def load(cls, context: Any = None) -> None:
        """Lets a context, by default the current one, hold this dialect. It may be repeated."""
        host = host_named(cls._definition.host)
        context = host.current_context() if context is None else context
        if context is None:
            raise RuntimeError(f"{cls.__name__}.load() needs a context, or a current one")
        if host_of(context) is not host or not isinstance(context, host.context_class):
            raise TypeError(f"expected a context of {host.package}, got {quoted(context)}")
        _check_is_free(context, cls.name)
        install(cls._definition)
        admit_dialects(context)


def _check_is_free(context: Any, name: str) -> None:
    try:
        context.get_dialect_descriptor(name)
    except ValueError:
        return
    raise ValueError(
        f"{host_of(context).package} has a dialect {name!r} already; choose another name"
    )
