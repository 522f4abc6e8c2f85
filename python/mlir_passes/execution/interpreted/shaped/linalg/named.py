"""Which operations are loop nests around a body, and what their indexing maps are.

A named operation has its body in the IR, as `linalg.generic` does, though it is not printed.
"""

from __future__ import annotations

from collections.abc import Iterable

from ...core.affine_maps import AffineMap, affine_map
from ...core.operation import Op
from ...errors import Unsupported

_ELEMENTWISE = """
    abs add ceil copy div div_unsigned elemwise_binary elemwise_unary erf exp fill floor log map max
    min mul negf powf reciprocal round rsqrt select sqrt square sub tanh
"""
_OTHERS = """
    generic broadcast elementwise fill_rng_2d reduce transpose

    batch_matmul batch_matmul_transpose_a batch_matmul_transpose_b batch_matvec batch_mmt4d
    batch_reduce_matmul batch_vecmat contract dot matmul matmul_transpose_a matmul_transpose_b
    matvec mmt4d quantized_batch_matmul quantized_matmul scaled_contract vecmat

    conv_1d conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw conv_2d_nchw_fchw_q
    conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc
    conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc
    conv_2d_nhwgc_gfhwc_q conv_3d conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q

    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm

    pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max
    pooling_ndhwc_min pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min
    pooling_nhwc_min_unsigned pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned
    pooling_nwc_min pooling_nwc_min_unsigned pooling_nwc_sum
"""
STRUCTURED = [f"linalg.{name}" for name in (_ELEMENTWISE + _OTHERS).split()]

_MEMOIZED = "linalg.memoized_indexing_maps"


def output_count(op: Op) -> int:
    """How many of the last operands are `outs`."""
    if op.name == "linalg.reduce":
        return len(op.operands) // 2
    return int(op.get("operandSegmentSizes", [1])[-1])


def indexing_maps(op: Op) -> list[AffineMap]:
    """One for each operand."""
    name = op.name.removeprefix("linalg.")
    ranks = [len(t.shape or ()) if t.kind in ("tensor", "memref") else 0 for t in op.operand_types]
    rank = max(ranks)

    def projection(axes: Iterable[int]) -> AffineMap:
        dimensions = ", ".join(f"d{axis}" for axis in range(rank))
        return affine_map(f"({dimensions}) -> ({', '.join(f'd{axis}' for axis in axes)})")

    if name in _ELEMENTWISE.split():
        return [projection(range(each)) for each in ranks]
    if name == "transpose":
        return [projection(range(rank)), projection(op.get("permutation"))]
    if name in ("broadcast", "reduce"):
        kept = [axis for axis in range(rank) if axis not in op.get("dimensions")]
        return [projection(range(rank) if each == rank else kept) for each in ranks]
    maps: list[AffineMap] | None = op.get("indexing_maps")
    if maps is None and _MEMOIZED not in op.ir.attributes:
        op.ir.verify()  # The verifier works the maps out, and leaves them in that attribute.
    if (maps := op.get(_MEMOIZED) if maps is None else maps) is None:
        raise Unsupported("its indexing maps are not known")
    return maps
