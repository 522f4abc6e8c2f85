"""Operations and blocks with a value that becomes several, or none."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

from ...ir.attributes import attributes_of
from ...ir.editing import recreate
from ...model.ir import Operation
from .types import Unconvertible, shown
from .values import CAST, Values

# The operations that only pass values on, with the number of first operands that they read instead.
_FORWARDING = {
    **dict.fromkeys(["func.call", "func.return", "cf.br", CAST], 0),
    **dict.fromkeys(["scf.while", "scf.forall", "scf.execute_region", "scf.yield"], 0),
    **dict.fromkeys(["memref.alloca_scope", "memref.alloca_scope.return"], 0),
    **dict.fromkeys(["affine.for", "affine.if", "affine.yield"], 0),
    **dict.fromkeys(["func.call_indirect", "cf.cond_br", "cf.switch"], 1),
    **dict.fromkeys(["scf.if", "scf.condition", "scf.index_switch"], 1),
    "scf.for": 3,
}


def check_can_split(op: Operation, value: Any, values: Values, operand: int | None = None) -> None:
    """Raises unless we know what `op` does with the pieces of a value that it uses or defines."""
    read = _FORWARDING.get(op.name)
    if read is None or (operand is not None and operand < read):
        new = shown(values.types_of(value))
        raise Unconvertible(f"{value.type} becomes {new}, so it needs a pattern")


def split_arguments(block: Any, values: Values) -> range:
    """Appends the new arguments. Returns the positions of the old ones, to erase after `commit`."""
    arguments = list(block.arguments)
    for argument in arguments:
        # MLIR 19's values have no location.
        location = getattr(argument, "location", None) or block.owner.operation.location
        new = [block.add_argument(type, location) for type in values.types_of(argument)]
        values.assign(argument, new)
    return range(len(arguments))


def _repeated(ir: Any, attributes: dict[str, Any], name: str, counts: Sequence[int]) -> None:
    """Gives each piece the dictionary that the whole had."""
    if name in attributes:
        old = ir.ArrayAttr(attributes[name])
        new = [each for each, count in zip(old, counts, strict=False) for _ in range(count)]
        attributes[name] = ir.ArrayAttr.get(new)


def signature_attributes(op: Operation, values: Values) -> dict[str, Any]:
    """The attributes of a function's arguments and results, for its new signature."""
    type = op.attributes["function_type"].value
    attributes = {n: op.attributes[n] for n in ("arg_attrs", "res_attrs") if n in op.attributes}
    for name, types in (("arg_attrs", type.inputs), ("res_attrs", type.results)):
        _repeated(values.ir, attributes, name, [len(values.types.pieces(t)) for t in types])
    return attributes


def _regrouped(ir: Any, sizes: Any, counts: Sequence[int]) -> Any:
    """The sizes of the groups that the last operands form, once each is `count` operands."""
    sizes = list(ir.DenseI32ArrayAttr(sizes))
    rest = iter(counts[len(counts) - sum(sizes) :])
    return ir.DenseI32ArrayAttr.get([sum(islice(rest, size)) for size in sizes])


def rebuild(op: Operation, values: Values) -> None:
    """Replaces `op` by one with the pieces of its operands and results, and with its regions."""
    ir, operands, results = values.ir, list(op.operands), list(op.results)
    counts = [len(values.types_of(operand)) for operand in operands]
    attributes = attributes_of(op)
    for name in attributes.keys() & {"operandSegmentSizes", "case_operand_segments"}:
        attributes[name] = _regrouped(ir, attributes[name], counts)
    _repeated(ir, attributes, "arg_attrs", counts[_FORWARDING[op.name] :])
    _repeated(ir, attributes, "res_attrs", [len(values.types_of(result)) for result in results])
    types = [type for result in results for type in values.types_of(result)]
    new = recreate(op, values.flatten(operands), types, attributes)
    values.keep(new.results)
    values.replace_flat(op, new.results)
