"""The dialects that are defined, and looking things up in them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from ...host import Host, host_of, loaded_hosts
from ...host.discovery import defined_dialects, host_named
from ...host.unregistered import (
    admits_dialects,
    own_dialect_classes,
    register_caster,
    register_views,
)
from ...model.ir import Operation
from ...model.registered import registry
from .adapting import adapted
from .records import DialectDefinition, OperationDefinition
from .traits import Trait


def install(dialect: DialectDefinition) -> None:
    """Makes this what its name means, in place of any earlier definition."""
    host = host_named(dialect.host)
    defined_dialects[dialect.host, dialect.name] = dialect
    register_views(host, [each.view for each in dialect.operations.values()])
    _register_casters(host)


def _reinstall() -> None:
    for each in list(defined_dialects.values()):
        install(each)


registry.after_restoring.append(_reinstall)


@functools.cache
def _register_casters(host: Host) -> None:
    def cast(opaque: Any, table: str, value: Any) -> Any:
        value = opaque(value)
        if (dialect := defined_dialects.get((host.package, value.dialect_namespace))) is None:
            return value
        kind = getattr(dialect, table).get(opaque_name(value))
        return kind(value) if kind else value

    for opaque, table in ((host.ir.OpaqueType, "types"), (host.ir.OpaqueAttr, "attributes")):
        register_caster(host, opaque, functools.partial(cast, opaque, table))


def opaque_name(value: Any) -> str:
    """`toy.pair`, for the opaque type `!toy.pair<i8, i8>` or such an attribute."""
    data = value.data
    name = (data if isinstance(data, str) else data.decode(errors="replace")).partition("<")[0]
    return f"{value.dialect_namespace}.{name}"


def dialects_of(host: Host) -> Iterator[DialectDefinition]:
    """All that are defined for a host, with its own `dialects.ext` or with ours."""
    yield from (adapted(host, each) for each in own_dialect_classes(host))
    yield from (each for each in defined_dialects.values() if each.host == host.package)


def dialects_in(context: Any) -> dict[str, DialectDefinition]:
    """Those that a context has loaded, by name. For most contexts there are none."""
    return {each.name: each for each in dialects_of(host_of(context)) if _is_in(each, context)}


def prepare_dialects(context: Any) -> dict[str, DialectDefinition]:
    """`dialects_in`, for a context that MLIR is about to work in.

    The host calls the traits and verifiers of its `dialects.ext` on MLIR's threads, which then
    wait for the GIL for ever. So a context with such a dialect has multithreading turned off.
    """
    host = host_of(context)
    if not (defined_dialects or own_dialect_classes(host)):
        return {}
    dialects = dialects_in(context)
    if any(each.is_registered for each in dialects.values()) and host.backend.is_threaded(context):
        context.enable_multithreading(False)
    return dialects


def _is_in(dialect: DialectDefinition, context: Any) -> bool:
    if dialect.is_registered:
        return any(map(context.is_registered_operation, dialect.operations))
    return admits_dialects(context)


def operations_in(context: Any) -> dict[str, OperationDefinition]:
    """The operations of `dialects_in(context)`, by name."""
    dialects = dialects_in(context).values()
    return {name: each for dialect in dialects for name, each in dialect.operations.items()}


def definition_named(name: str, host: Host | None = None) -> OperationDefinition | None:
    """The definition of an operation's name, if that is in Python. By default, for any host."""
    namespace = name.partition(".")[0]
    for each in [host] if host else loaded_hosts():
        found = [dialect for dialect in dialects_of(each) if dialect.name == namespace]
        if found and name in found[-1].operations:
            return found[-1].operations[name]
    return None


def definition_of(op: Operation) -> OperationDefinition | None:
    """The definition of an operation, if that is in Python."""
    return definition_named(op.name, host_of(op))


def has_trait(op: Operation, trait: type[Trait]) -> bool:
    """Whether an operation is defined in Python, with this trait."""
    definition = definition_of(op)
    return definition is not None and trait in definition.traits


def pure_names(context: Any) -> tuple[str, ...]:
    """The operations that may be removed when unused, though MLIR itself does not know it."""
    operations = operations_in(context).values()
    return tuple(each.name for each in operations if each.is_pure and not each.is_registered)


def storage_of(type: Any) -> Any:
    """The builtin type whose values stand for a type when a program is run.

    That is the type itself, unless it is defined in Python and has a `storage`.
    """
    type = type.maybe_downcast()
    if not (hasattr(type, "_fields") and hasattr(type.__class__, "storage")):
        return type
    with host_of(type).ir.Location.unknown(type.context):
        return storage_of(type.storage)
