"""Fourier transforms, by their definition: a sum for each element, in `f64`."""

from __future__ import annotations

import math
from typing import Any

from ...host import host_of
from ...rewriting.pattern import pattern
from ..building.elements import converted
from ..building.loops import STEPS, empty, generic, nest, read
from ..building.text import emit

_COMPLEX = "complex<f64>"


def _along(x: Any, axis: int, length: int, count: int, is_inverse: bool) -> Any:
    """The first `count` terms of the transform of `length` points.

    The points that `x` lacks are the conjugates of those at the other end.
    """
    ir = host_of(x).ir
    source = x.type
    shape = [count if each == axis else size for each, size in enumerate(source.shape)]
    kind, table = (ir.RankedTensorType.get(s, source.element_type) for s in (shape, [length]))
    turn = (1 if is_inverse else -1) * math.tau / length
    root = f"""
        %whole = arith.index_cast %i0 : index to i64
        %steps = arith.sitofp %whole : i64 to f64
        %turn = arith.constant {turn:.17e} : f64
        %scale = arith.constant {1 / length if is_inverse else 1:.17e} : f64
        %angle = arith.mulf %steps, %turn : f64
        %cos = math.cos %angle : f64
        %sin = math.sin %angle : f64
        %re = arith.mulf %cos, %scale : f64
        %im = arith.mulf %sin, %scale : f64
        %element = complex.create %re, %im : {_COMPLEX}"""
    term = f"""
        %is_held = arith.cmpi ult, %j0, %held : index
        %mirrored = arith.subi %length, %j0 : index
        %at = arith.select %is_held, %j0, %mirrored : index
        {read("found", "x", source, ("%at" if d == axis else f"%i{d}" for d in range(kind.rank)))}
        %conjugate = complex.conj %found : {_COMPLEX}
        %point = arith.select %is_held, %found, %conjugate : {_COMPLEX}
        %turns = arith.muli %j0, %i{axis} : index
        %power = arith.remui %turns, %length : index
        {read("root", "roots", table, ["%power"])}
        %term = complex.mul %point, %root : {_COMPLEX}
        %sum_new = complex.add %sum_old, %term : {_COMPLEX}"""
    total = nest("j", ["%length"], {"sum": _COMPLEX}, term).replace("%sum_end", "%element")
    text = f"""{STEPS}
        %length = arith.constant {length} : index
        %held = arith.constant {source.shape[axis]} : index
        %sum_start = complex.constant [0.0, 0.0] : {_COMPLEX}
        {empty("blank", table, {})}
        {generic("roots", {}, ("blank", table), root, rank=1)}
        {empty("out", kind, {each: ("x", source, each) for each in range(kind.rank)})}
        {generic("result", {}, ("out", kind), total, rank=kind.rank)}"""
    return emit(text, kind, x=x)


@pattern("stablehlo.fft")
def fft(op: Any) -> Any:
    """One dimension after the other. The halved one comes last in an inverse, and else first."""
    x, kind = op.operands[0], op.results[0].type
    lengths = list(op.attributes["fft_length"])
    axes = range(kind.rank - len(lengths), kind.rank)
    if min(*lengths, *(each.shape[axis] for each in (x.type, kind) for axis in axes)) <= 0:
        return None
    is_inverse = "fft_type I" in str(op.attributes["fft_type"])
    x = converted(x, _COMPLEX)
    for axis, length in sorted(zip(axes, lengths, strict=True), reverse=not is_inverse):
        x = _along(x, axis, length, kind.shape[axis], is_inverse)
    return converted(x, kind.element_type)


PATTERNS = (fft,)
