"""Elements narrower than their place in memory. Each takes whole bytes there, as in NumPy."""

from __future__ import annotations

from typing import Any

from ....host import host_of
from ....host.conversions import conversions_of
from ....ir.editing import create_like
from ....ir.types import is_memref, with_element
from ....rewriting.pattern import pattern
from ...building.text import cast, emit, rewrite

# The operand that holds elements, as opposed to a mask or indices.
_DATA = {
    "vector.load": None,
    "vector.store": 0,
    "vector.transfer_write": 0,
    "vector.transfer_read": None,  # It follows the indices.
    "vector.maskedload": -1,
    "vector.maskedstore": -1,
    "vector.gather": -1,
    "vector.scatter": -1,
    "vector.expandload": -1,
    "vector.compressstore": -1,
}


@pattern(*_DATA)
def narrow_vector_access(op: Any) -> Any:
    """Accesses the same memory as one of wider integers."""
    ir = host_of(op).ir
    name, operands = op.operation.name, list(op.operands)
    base = next((at for at, each in enumerate(operands) if is_memref(each.type)), None)
    if base is None:
        return None
    memory = operands[base].type
    element = memory.element_type
    width = getattr(element, "width", 8)
    stride = max(8, 1 << (width - 1).bit_length())
    if width == stride or width > 64:
        return None
    bits, wide = f"i{width}", f"i{stride}"

    def as_type(value: Any, kind: object) -> Any:
        # Memrefs of all element types are the same to LLVM, as are integers of all signs.
        is_float = isinstance(element, ir.FloatType) and not is_memref(value.type)
        return cast(
            "arith.bitcast" if is_float else "builtin.unrealized_conversion_cast", value, kind
        )

    operands[base] = as_type(operands[base], wide)
    data = 1 + memory.rank if name == "vector.transfer_read" else _DATA[name]
    if data is not None:
        operands[data] = cast("arith.extui", as_type(operands[data], bits), wide)
    new = create_like(op, operands, [with_element(each.type, wide) for each in op.results])
    return [as_type(cast("arith.trunci", each, bits), element) for each in new.results]


def unpack_narrow_vectors(op: Any) -> None:
    """Loads and stores each vector of `i1`, `i4` and the like with whole bytes for each element.

    LLVM packs the bits of such a vector, but not those of the same elements in a buffer.
    """
    rewrite(op, narrow_vector_access)


@pattern("memref.load", "memref.store")
def narrow_scalar_access(op: Any) -> Any:
    """Makes the same access, of a vector with one element."""
    ir = host_of(op).ir
    element = (op.results or op.operands)[0].type
    if not isinstance(element, ir.IntegerType) or element.width >= 8:
        return None
    vector, operands = ir.VectorType.get([], element), list(op.operands)
    if op.results:
        loaded = ir.Operation.create("vector.load", [vector], operands).result
        return emit(f"%result = vector.extract %x[] : {element} from {vector}", element, x=loaded)
    value = ir.Operation.create("vector.broadcast", [vector], operands[:1]).result
    ir.Operation.create("vector.store", operands=[value, *operands[1:]])
    return ()


def booleans_as_vectors(op: Any) -> None:
    """Loads and stores each integer of under 8 bits as a vector of one element.

    Inria's build of MLIR aborts on a `memref.load` or `store` of those, except of `i4`, which it
    packs although constants are not packed. Comparisons make `i1`s, and so does deallocation.
    """
    if not conversions_of(host_of(op)).loads_narrow_integers:
        rewrite(op, narrow_scalar_access)
