"""Reading the classes of a host's own `dialects.ext` as definitions.

The host verifies their operations and knows their traits. We add syntax, patterns and a meaning.
"""

from __future__ import annotations

import inspect
from typing import Any

from ...host import Host
from ..syntax.format import read_format
from . import traits
from .annotations import read_field
from .records import DialectDefinition, OperationDefinition, Specifier


def adapted(host: Host, view: Any) -> DialectDefinition:
    """The definition of a subclass of `ext.Dialect`, with the operations that it has by now."""
    if "_definition" not in vars(view):
        view._definition = DialectDefinition(view.name, host.package, view, is_registered=True)
    dialect: DialectDefinition = view._definition
    for each in view.operations:
        if each.OPERATION_NAME not in dialect.operations:
            dialect.operations[each.OPERATION_NAME] = _operation(host, each)
    return dialect


def _operation(host: Host, view: Any) -> OperationDefinition:
    hints: dict[str, Any] = {}
    # Only a format needs the fields, so no other class can be refused for one that we cannot read.
    for base in reversed(view.__mro__) if hasattr(view, "assembly_format") else ():
        hints |= inspect.get_annotations(base) if hasattr(base, "_fields") else {}
    fields = tuple(read_field(host, name, hint, Specifier()) for name, hint in hints.items())
    has: set[type[traits.Trait]] = set()
    if any(getattr(each, "__name__", "") == "Pure" for each in view._traits):
        has.add(traits.Pure)
    if any(getattr(each, "__name__", "") == "IsTerminatorTrait" for each in view._traits):
        has.add(traits.IsTerminator)
    kinds = [type(each).__name__ for each in view._fields if type(each).__name__ != "AttributeDef"]
    if has == {traits.Pure} and kinds == ["ResultDef"]:
        has.add(traits.ConstantLike)
    definition = OperationDefinition(view.OPERATION_NAME, view, fields, frozenset(has), True)
    if hasattr(view, "assembly_format"):
        definition.syntax = read_format(definition, view.assembly_format)
    return definition
