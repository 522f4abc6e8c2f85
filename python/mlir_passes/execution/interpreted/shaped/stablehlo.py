"""StableHLO, by its own interpreter: one operation at a time, and with our control flow.

That interpreter takes about a microsecond an element, and ends the process on what it does not
know. So it gets only small programs of the operations below, and all others are lowered.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from ....host import host_of
from ....ir.arrays import from_array
from ....ir.structure import listed
from ....ir.walk import find
from ..core.operation import Constant, Op, Run, operation, read_constant, returning, yields
from ..core.values import Value, defined
from ..errors import Unsupported

_EVALUATED = [
    "abs",
    "add",
    "and",
    "atan2",
    "bitcast_convert",
    "broadcast_in_dim",
    "cbrt",
    "ceil",
    "clamp",
    "compare",
    "complex",
    "concatenate",
    "convert",
    "convolution",
    "cosine",
    "count_leading_zeros",
    "divide",
    "dot_general",
    "dynamic_slice",
    "dynamic_update_slice",
    "exponential",
    "exponential_minus_one",
    "floor",
    "gather",
    "imag",
    "iota",
    "is_finite",
    "log",
    "log_plus_one",
    "logistic",
    "map",
    "maximum",
    "minimum",
    "multiply",
    "negate",
    "not",
    "or",
    "pad",
    "popcnt",
    "power",
    "real",
    "reduce",
    "reduce_precision",
    "reduce_window",
    "remainder",
    "reshape",
    "reverse",
    "round_nearest_afz",
    "round_nearest_even",
    "rsqrt",
    "scatter",
    "select",
    "select_and_scatter",
    "shift_left",
    "shift_right_arithmetic",
    "shift_right_logical",
    "sign",
    "sine",
    "slice",
    "sort",
    "sqrt",
    "subtract",
    "tan",
    "tanh",
    "transpose",
    "xor",
]
_ELEMENTS = {
    *("i1", "f16", "bf16", "f32", "f64", "complex<f32>", "complex<f64>"),
    *(f"{sign}i{width}" for sign in ("", "u") for width in (8, 16, 32, 64)),
}
_MOST_WORK = 200_000
"""In elements and products. Beyond it, lowering a program is quicker than running it once."""
_TYPICAL_ITERATIONS = 20

yields("stablehlo.return")


@operation("stablehlo.constant")
def constant(op: Op) -> Constant:
    _check(op)
    return Constant(read_constant(op.ir.attributes["value"], op.type))


@operation("stablehlo.optimization_barrier")
def optimization_barrier(op: Op) -> Run:
    return returning(op, lambda *operands: operands)


@operation("stablehlo.composite")
def composite(op: Op) -> Run:
    callee = op.callee("decomposition")
    return returning(op, lambda *operands: callee(operands))


@operation("stablehlo.if")
def if_(op: Op) -> Run:
    return returning(op, lambda condition: op.regions[0 if defined(condition) else 1].run(()))


@operation("stablehlo.case")
def case(op: Op) -> Run:
    def run(index: Value) -> Sequence[Value]:
        chosen = int(defined(index))
        return op.regions[chosen if 0 <= chosen < len(op.regions) else -1].run(())

    return returning(op, run)


@operation("stablehlo.while")
def while_(op: Op) -> Run:
    condition, body = (region.run for region in op.regions)

    def run(*initial: Value) -> Sequence[Value]:
        carried: Sequence[Value] = initial
        while defined(condition(carried)[0]):
            carried = body(carried)
        return carried

    return returning(op, run)


@operation(*(f"stablehlo.{name}" for name in _EVALUATED))
def evaluated(op: Op) -> Run:
    evaluate = _check(op)
    inside = list(_nested(op))
    known = {n for each in (op, *inside) for region in each.regions for n in region.arguments}
    known.update(number for each in inside for number in each.results)
    for each in inside:
        if not each.name.startswith("stablehlo.") or not known.issuperset(each.operands):
            raise Unsupported("its region uses what lies outside it")
    _spend(op)
    alone = functools.cache(lambda: _as_function(op.ir))
    types = [value.type for value in op.ir.operands]

    def run(*operands: Value) -> Sequence[Value]:
        given = [from_array(defined(v), type) for v, type in zip(operands, types, strict=True)]
        results = zip(evaluate(alone(), given), op.result_types, strict=True)
        return [read_constant(result, type) for result, type in results]

    return returning(op, run)


def _check(op: Op) -> Any:
    """The host's `eval_module`, if that is known to compute the operation as specified."""
    evaluate = getattr(host_of(op.ir).module("dialects.stablehlo"), "eval_module", None)
    if evaluate is None:
        raise Unsupported("this host lacks StableHLO's interpreter")
    for type in (*op.operand_types, *op.result_types):
        if not (type.is_static and all(type.sizes) and type.element.text in _ELEMENTS):
            raise Unsupported(f"StableHLO's interpreter does not take {type.text}")
    if op.name.endswith((".divide", ".remainder")) and op.type.element.is_integer:
        raise Unsupported("StableHLO's interpreter would crash on a division by zero")
    if "TOTALORDER" in op.words("compare_type"):
        raise Unsupported("StableHLO's interpreter ignores the total order")
    return evaluate


def _nested(op: Op) -> Iterator[Op]:
    for region in op.regions:
        for each in region.operations:
            yield each
            yield from _nested(each)


def _spend(op: Op) -> None:
    """Refuses the operation that takes the program beyond `_MOST_WORK`."""
    shared = op.runtime.shared
    if "work left" not in shared:
        has_loops = find(op.runtime.module, "stablehlo.while")
        shared["work left"] = _MOST_WORK // (_TYPICAL_ITERATIONS if has_loops else 1)
    shared["work left"] -= _work(op)
    if shared["work left"] < 0:
        raise Unsupported("the program is too large for StableHLO's interpreter")


def _work(op: Op) -> int:
    """A rough count of the elements that it touches."""
    sizes = [math.prod(type.sizes) for type in (*op.operand_types, *op.result_types)]
    if op.name == "stablehlo.dot_general":
        return math.isqrt(math.prod(sizes))
    if op.name == "stablehlo.convolution":
        return sizes[1] * sizes[2]
    return max(sizes) * math.prod(op.get("window_dimensions", ())) * (20 if op.regions else 1)


def _as_function(op: Any) -> Any:
    """A module whose `@main` is a copy of one operation."""
    ir = host_of(op).ir
    arguments = ", ".join(f"%a{n}: {value.type}" for n, value in enumerate(op.operands))
    results = ", ".join(str(value.type) for value in op.results)
    module = ir.Module.parse(
        f"func.func @main({arguments}) -> ({results}) {{\n"
        f"  %r:{len(op.results)} = builtin.unrealized_conversion_cast to {results}\n"
        f"  return {', '.join(f'%r#{n}' for n in range(len(op.results)))} : {results}\n}}",
        op.context,
    )
    body = module.body.operations[0].regions[0].blocks[0]
    placeholder = body.operations[0].operation
    copy = op.clone(ip=ir.InsertionPoint(placeholder)).operation
    for n, argument in enumerate(listed(body.arguments)):
        copy.operands[n] = argument
    for old, new in zip(placeholder.results, copy.results, strict=True):
        old.replace_all_uses_with(new)
    placeholder.erase()
    return module
