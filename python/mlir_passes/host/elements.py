"""Where the bindings' handling of dense attributes needs help."""

from __future__ import annotations

from typing import Any


def allow_dense_complex(extension: Any, context: Any) -> None:
    """Has the host hand out dense complex numbers, for which it would raise or abort.

    It casts a dense attribute to the class of its elements, and knows only integers and floats.
    """
    ir = extension.ir
    sample = ir.Attribute.parse("dense<0> : tensor<i8>", context)

    def cast(attribute: Any) -> Any:
        element = attribute.type.element_type
        if isinstance(element, ir.ComplexType):
            return ir.DenseElementsAttr(attribute)
        if isinstance(element, ir.IntegerType | ir.IndexType):
            return ir.DenseIntElementsAttr(attribute)
        return ir.DenseFPElementsAttr(attribute)

    extension.register_type_caster(sample.typeid, replace=True)(cast)


def dense_from_bytes(ir: Any, data: Any, type: Any) -> Any:
    """`data` is a flat `uint8` array, with whole bytes for each element, or for one of a splat."""
    get = ir.DenseElementsAttr.get
    if str(type.element_type) not in ("i1", "si1", "ui1"):
        return get(data, type=type, context=type.context)
    if data.size == 1:
        element = ir.IntegerAttr.get(type.element_type, int(data[0]))
        return ir.DenseElementsAttr.get_splat(type, element)
    try:
        return get(data, type=type, context=type.context)
    except ValueError:  # Up to MLIR 22, they are packed.
        import numpy as np

        return get(np.packbits(data, bitorder="little"), type=type, context=type.context)
