"""`exp`, `tanh` and `erf` of `f32` as polynomials. LLVM vectorises those, and not calls of libm."""

import math
from collections.abc import Callable, Sequence

import numpy as np

import mlir_passes as mp

from .building import call, ir


def number(name: str, value: float) -> str:
    return f"%{name} = arith.constant {value:.9e} : f32"


def polynomial(coefficients: Sequence[float]) -> str:
    """Computes `%p0` from `%t` by Horner's rule. The lowest power comes first."""
    *others, last = coefficients
    lines = [number(f"p{len(others)}", last)]
    for power in reversed(range(len(others))):
        lines.append(number(f"c{power}", others[power]))
        lines.append(f"%p{power} = math.fma %p{power + 1}, %t, %c{power} : f32")
    return "\n".join(lines)


# exp(x / 2) is exp(t) * 2 ** n for a small t. Squaring it overflows and underflows as exp does.
# Adding `magic` rounds to an integer, and leaves the exponent of 2 ** n in the lowest bits.
EXP = f"""func.func @exp(%x: f32) -> f32 {{
  {number("least", -105)} {number("most", 89)} {number("half", 0.5)}
  {number("log2e", 1 / math.log(2))} {number("magic", 1.5 * 2**23 + 127)}
  {number("ln2_high", -0.6875)} {number("ln2_low", 0.6875 - math.log(2))}
  %above = arith.maximumf %x, %least : f32
  %clamped = arith.minimumf %above, %most : f32
  %halved = arith.mulf %clamped, %half : f32
  %rounded = math.fma %halved, %log2e, %magic : f32
  %n = arith.subf %rounded, %magic : f32
  %rough = math.fma %n, %ln2_high, %halved : f32
  %t = math.fma %n, %ln2_low, %rough : f32
  {polynomial([1 / math.factorial(power) for power in range(8)])}
  %places = arith.constant 23 : i32
  %bits = arith.bitcast %rounded : f32 to i32
  %shifted = arith.shli %bits, %places : i32
  %scale = arith.bitcast %shifted : i32 to f32
  %root = arith.mulf %p0, %scale : f32
  %result = arith.mulf %root, %root : f32
  return %result : f32
}}"""


def sigmoid_curve(function: Callable[[float], float], limit: float) -> str:
    """Writes an odd function, which is 1 from `limit` on, as `x / (|x| + p(|x|))`."""
    gap = np.vectorize(lambda x: x / function(x) - x)
    fit = np.polynomial.Chebyshev.interpolate(gap, 18, [0, limit])
    return f"""func.func @curve(%x: f32) -> f32 {{
      {number("limit", limit)} {number("scale", 2 / limit)} {number("start", -1)}
      {number("zero", 0)} {number("one", 1)}
      %size = math.absf %x : f32
      %t = math.fma %size, %scale, %start : f32
      {polynomial(np.polynomial.chebyshev.cheb2poly(fit.coef).tolist())}
      %gap = arith.maximumf %p0, %zero : f32
      %divisor = arith.addf %size, %gap : f32
      %near = arith.divf %x, %divisor : f32
      %far = math.copysign %one, %x : f32
      %is_far = arith.cmpf oge, %size, %limit : f32
      %result = arith.select %is_far, %far, %near : f32
      return %result : f32
    }}"""


FUNCTIONS = {
    "math.exp": EXP,
    "math.tanh": sigmoid_curve(math.tanh, 9),
    "math.erf": sigmoid_curve(math.erf, 4),
}


@mp.pattern(*FUNCTIONS)
def curve_as_polynomial(op: ir.OpView) -> ir.Value | None:
    if str(op.result.type) != "f32":
        return None
    return call(op, FUNCTIONS[op.operation.name], op.operands[0])
