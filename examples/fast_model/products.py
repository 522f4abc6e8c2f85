"""Rewrites each product and convolution, whatever its layout, as one kind of product.

That is `c[z, m, j, n] += a[z, m, k] * b[z, j, k, n]`: a batch of matrix products, whose columns
are cut into strips `j` as wide as a tile. The columns that are left over get narrower strips.
"""

import math
import re
from collections.abc import Iterator

import mlir_passes as mp

from .building import Function, call, constant, ir
from .schedule import TILE_COLUMNS

PRODUCT = """linalg.generic {{
    in_strips,
    indexing_maps = [affine_map<(z, j, m, k, n) -> ({layout})>,
                     affine_map<(z, j, m, k, n) -> (z, j, k, n)>,
                     affine_map<(z, j, m, k, n) -> (z, m, j, n)>],
    iterator_types = ["parallel", "parallel", "parallel", "reduction", "parallel"]
  }} ins({a}, {b} : {types}) outs({c} : !result) {{
  ^bb0(%x: !element, %y: !element, %sum: !element):
    %term = arith.mulf %x, %y fastmath<contract> : !element
    %next = arith.addf %sum, %term fastmath<contract> : !element
    linalg.yield %next : !element
  }} -> !result"""


def is_supported(value: ir.Value) -> bool:
    """Whether it is a dense tensor of `f32` or `f64`, whose sizes are static and not zero."""
    return re.fullmatch(r"tensor<([1-9]\d*x)*f(32|64)>", str(value.type)) is not None


def is_multiply_add(op: ir.OpView) -> bool:
    """Whether the body of a `linalg.generic` is `c += a * b`."""
    body = op.regions[0].blocks[0]
    names = [each.operation.name for each in body]
    if len(body.arguments) != 3 or names != ["arith.mulf", "arith.addf", "linalg.yield"]:
        return False
    (a, b, c), (times, plus, end) = body.arguments, body
    return (
        list(times.operands) in ([a, b], [b, a])
        and list(plus.operands) in ([c, times.result], [times.result, c])
        and list(end.operands) == [plus.result]
    )


def loops_in(indices: list[str]) -> list[str]:
    """An index is a loop, such as `d1`, or in a convolution something like `d2 * 2 + d5`."""
    return re.findall(r"d\d+", " ".join(indices))


def cut_columns(columns: int, width: int) -> Iterator[tuple[int, int, int]]:
    """Gives `(start, count, width)` of the strips. LLVM is slow unless a width is a power of 2."""
    start = 0
    while start < columns:
        if count := (columns - start) // width:
            yield start, count, width
        start += count * width
        width //= 2


@mp.pattern("linalg.transpose", operands=["arith.constant"])
def transpose_weights(op: ir.OpView) -> ir.Value | None:
    weights = mp.constant(op.operands[0])
    if weights is None or not is_supported(op.operands[0]):
        return None
    return constant(weights.transpose(list(op.attributes["permutation"])))


@mp.pattern("linalg.generic")
def product_in_strips(op: ir.OpView) -> ir.Value | None:
    if "in_strips" in op.attributes or not is_multiply_add(op):
        return None
    if not all(is_supported(operand) for operand in op.operands):
        return None
    a, b, c = op.operands
    indices = [list(map(str, each.value.results)) for each in op.attributes["indexing_maps"]]
    a_indices, b_indices, c_indices = indices
    in_a, in_b, in_c = map(loops_in, indices)
    sizes = {
        index: size
        for operand, each in zip(op.operands, indices, strict=True)
        for index, size in zip(each, operand.type.shape, strict=True)
    }

    # Each loop has one role. A convolution's rows are its pixels, and its columns its filters.
    batch = {loop: sizes[loop] for loop in in_c if loop in in_a and loop in in_b}
    rows = {loop: sizes[loop] for loop in in_c if loop not in in_b}
    columns = {loop: sizes[loop] for loop in in_c if loop in in_b and loop not in in_a}
    depth = {loop: sizes[loop] for loop in in_a + in_b if loop not in in_c}
    c_loops = batch | rows | columns
    if not depth or sorted(c_loops) != sorted(c_indices):
        return None
    z, m, n, k = (math.prod(role.values()) for role in (batch, rows, columns, depth))
    has_windows = any("+" in index for index in a_indices)
    if n == 1 and (m == 1 or has_windows):
        return None  # A dot product or a depthwise convolution uses no copied element twice.

    def pack(start: int, count: int, width: int) -> ir.Value:
        """Copies strips of `b`, so that each is contiguous. For weights, that is done now."""
        f = Function({"%b": b})
        matrix = f.reshape(f.copy("%b", b_indices, batch | depth | columns), [z, k, n])
        strips = f.extract_strips(matrix, start, count, width)
        text = f.returning(f.copy(strips, "zkjn", {"z": z, "j": count, "k": k, "n": width}))
        if (weights := mp.constant(b)) is None:
            return call(op, text, b)
        return constant(mp.interpret(ir.Module.parse(text)).part(weights))

    widest = TILE_COLUMNS[str(c.type.element_type)]
    parts = {f"%b{part[0]}": part for part in cut_columns(n, widest)}
    arguments = {"%a": a, "%c": c} | {name: pack(*part) for name, part in parts.items()}

    f = Function(arguments)
    # The copy of `a` is quickest, or not needed, if its innermost dimension stays innermost.
    if rows.keys() & loops_in(a_indices[-1:]):
        layout, a_loops, shape = "z, k, m", batch | depth | rows, [z, k, m]
    else:
        layout, a_loops, shape = "z, m, k", batch | rows | depth, [z, m, k]
    left = f.reshape(f.copy("%a", a_indices, a_loops), shape)
    result = f.reshape(f.copy("%c", c_indices, c_loops), [z, m, n])
    for right, (start, count, width) in parts.items():
        strips = f.extract_strips(result, start, count, width)
        types = f"{f.type(left)}, {f.type(right)}"
        text = PRODUCT.format(layout=layout, a=left, b=right, c=strips, types=types)
        result = f.insert_strips(f.add(f.shapes[strips], text), result, start)
    result = f.reshape(result, list(c_loops.values()))
    result = f.copy(result, c_loops, {loop: sizes[loop] for loop in c_indices})
    return call(op, f.returning(result), *arguments.values())
