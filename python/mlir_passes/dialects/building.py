"""The builder of an operation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ..host import Host
from ..host.discovery import host_named
from ..ir.defined.annotations import as_attribute
from ..ir.defined.constraints import Exactly
from ..ir.defined.records import Field, OperationDefinition
from ..model.errors import quoted
from .members import bind, load


def builder_fields(definition: OperationDefinition) -> list[Field]:
    """The fields in the order in which the builder takes them: those with a default come last."""
    fields = [each for each in definition.fields if each.kind != "region"]
    return sorted(
        fields, key=lambda f: f.specifier.is_inferred or bool(f.specifier.default_factory)
    )


def build(view: Any, arguments: Sequence[Any], keywords: dict[str, Any], loc: Any, ip: Any) -> Any:
    """A new `ir.Operation` of this class. Its constraints are left to the verifier."""
    if "_definition" not in vars(view) and not hasattr(view, "OPERATION_NAME"):
        raise TypeError(f"{view.__name__} has no name=, so only its subclasses can be built")
    definition, host = view._definition, host_named(view._dialect.host)
    context = host.current_context() if loc is None else loc.context
    if context is None:
        raise RuntimeError(f"{view.__name__} needs a location: use `with ir.Location...:` or loc=")
    load(view._dialect, context)
    fields = builder_fields(definition)
    given = bind(view.__name__, fields, arguments, keywords)
    parts = {each.name: _items(host, view, each, given[each.name], context) for each in fields}
    operands, results = definition.operands, definition.results
    inputs = parts | {f.name: [value.type for value in parts[f.name]] for f in operands.fields}
    for each in results.fields:
        if each.specifier.is_inferred and given[each.name] is None:
            try:
                parts[each.name] = definition.infer(each, inputs, context)
            except ValueError as error:
                raise ValueError(f"'{definition.name}' op {error}") from error
    attributes = {f.name: parts[f.name][0] for f in definition.attributes if parts[f.name]}
    for segments in (operands, results):
        if segments.sizes_name:
            sizes = [len(parts[each.name]) for each in segments.fields]
            attributes[segments.sizes_name] = host.ir.DenseI32ArrayAttr.get(sizes, context)
    return host.ir.Operation.create(
        definition.name,
        [type for each in results.fields for type in parts[each.name]],
        [value for each in operands.fields for value in parts[each.name]],
        attributes,
        regions=definition.region_count,
        loc=loc,
        ip=ip,
    ).operation


def _items(host: Host, view: type, field: Field, given: Any, context: Any) -> list[Any]:
    """The values, the types or the one attribute that an argument stands for."""
    ir = host.ir
    if given is None or (given is False and field.constraint == Exactly("unit")):
        return []
    if field.kind == "attribute":
        items = [as_attribute(host, given, context, field)]
    elif field.count != "variadic":
        items = [given]
    elif isinstance(given, ir.OpView | ir.Operation):
        items = list(given.operation.results)
    elif isinstance(given, Iterable) or hasattr(given, "__getitem__"):
        items = list(given)
    else:
        raise TypeError(f"{field.name!r} of {view.__name__} takes a sequence, got {quoted(given)}")
    wanted = {"operand": ir.Value, "result": ir.Type}.get(field.kind, ir.Attribute)
    for position, item in enumerate(items):
        is_operation = wanted is ir.Value and isinstance(item, ir.OpView | ir.Operation)
        if is_operation and len(item.operation.results) == 1:
            item = items[position] = item.operation.results[0]
        if not isinstance(item, wanted):
            what = "a value" if wanted is ir.Value else "a type"
            raise TypeError(f"{field.name!r} of {view.__name__} takes {what}, got {quoted(item)}")
        if (item.type if wanted is ir.Value else item).context is not context:
            raise ValueError(f"{field.name!r} of {view.__name__} belongs to another context")
    return items
