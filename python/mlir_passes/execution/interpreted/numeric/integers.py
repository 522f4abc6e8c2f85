"""The integer operations that `arith`, `index`, `comb` and `llvm` have in common."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

import numpy as np

from ..core.elementwise import Formula, PoisonIf, Reading, elementwise, exact, where
from ..core.operation import Op, Run
from ..core.values import PoisonUsed, Value, defined, first_origin, split
from ..errors import Undefined

Translate = Callable[[Op], Run]


def _overflows(op: Op, formula: Formula) -> list[PoisonIf]:
    """What the flags `nsw` and `nuw` say of the exact result."""
    # The LLVM dialect's are properties, which the bindings do not show.
    is_llvm = op.name.startswith("llvm.")
    flags = re.findall(r"\bn[su]w\b", op.header) if is_llvm else op.flags
    half = (1 << op.type.element.width) >> 1

    def outside(low: int, end: int) -> Formula:
        return lambda *operands: ((result := formula(*operands)) < low) | (result >= end)

    rules = {
        "nsw": PoisonIf("overflowed in spite of nsw", outside(-half, half)),
        "nuw": PoisonIf("overflowed in spite of nuw", outside(0, 2 * half), "unsigned"),
    }
    return [rule for flag, rule in rules.items() if flag in flags]


def wrapping(formula: Formula) -> Translate:
    """An operation that is the same for signed and unsigned integers."""
    return lambda op: elementwise(op, formula, "stored", _overflows(op, formula))


def extreme(prefer: Formula, reading: Reading) -> Translate:
    """The first operand if `prefer` holds, or else the second."""
    return lambda op: elementwise(
        op, lambda a, b: where(prefer(a, b), a, b), _cheapest(op, reading)
    )


def _cheapest(op: Op, reading: Reading) -> Reading:
    """For a formula that only compares or copies its operands."""
    return "stored" if (reading == "signed") == op.operand_types[0].element.is_signed else reading


def extension(reading: Reading) -> Translate:
    """A cast between integers, which may also truncate."""

    def translate(op: Op) -> Run:
        rules = _overflows(op, lambda a: a)
        if "nonNeg" in op.flags:
            rules.append(PoisonIf("got a negative number in spite of nneg", lambda a: a < 0))
        return elementwise(op, lambda a: a, _cheapest(op, reading), rules)

    return translate


COMPARISONS: list[tuple[Formula, Reading]] = [
    (operator.eq, "stored"),
    (operator.ne, "stored"),
    *((each, "signed") for each in (operator.lt, operator.le, operator.gt, operator.ge)),
    *((each, "unsigned") for each in (operator.lt, operator.le, operator.gt, operator.ge)),
]
PREDICATES = "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"


def comparison(op: Op, predicate: int) -> Run:
    """`predicate` is a position in `PREDICATES`."""
    test, reading = COMPARISONS[predicate]
    return elementwise(
        op, lambda a, b: test(a, b) + 0, _cheapest(op, reading) if predicate > 1 else reading
    )


def truncated_quotient(a: Value, b: Value) -> Value:
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


def truncated_remainder(a: Value, b: Value) -> Value:
    return a - truncated_quotient(a, b) * b


def ceiling_quotient(a: Value, b: Value) -> Value:
    return -(-a // b)


def division(formula: Formula, reading: Reading, *, may_overflow: bool = False) -> Translate:
    """To divide by zero is undefined. If it `may_overflow`, so is the least integer by -1."""

    def translate(op: Op) -> Run:
        element = op.type.element
        inexact = PoisonIf("left a remainder in spite of exact", lambda a, b: a % b != 0, reading)
        divide = elementwise(op, formula, reading, [inexact] * ("isExact" in op.flags))
        least = -((1 << element.width) >> 1)

        def check(a: Value, b: Value) -> None:
            divisor = exact(np.atleast_1d(split(defined(b, "divides by"), element)[0]), element)
            if (divisor == 0).any():
                raise Undefined("divides by zero")
            if may_overflow and (is_minus_one := divisor == -1).any():
                data, origins = split(a, element)
                if origins is not None and (origin := first_origin(origins * is_minus_one)):
                    raise PoisonUsed(origin, "may overflow, as it divides by -1 the")
                if (is_minus_one & (exact(np.atleast_1d(data), element) == least)).any():
                    raise Undefined(f"overflows: it divides {least} by -1")

        def run(a: Value, b: Value) -> Value:
            if type(b) is not int or b == 0 or b == element.wrap(-1):
                check(a, b)
            return divide(a, b)

        return run

    return translate


def _too_far(op: Op) -> PoisonIf:
    width = op.type.element.width
    return PoisonIf(f"shifted by {width} bits or more", lambda a, b: b >= width, "unsigned")


def _shifted_left(a: Value, amount: Value) -> Value:
    """Exactly, even where `int64` has no room."""
    if isinstance(a, np.ndarray) and amount.max(initial=0) > 31:
        a, amount = a.astype(object), amount.astype(object)
    return a << amount


def shift_left(op: Op) -> Run:
    width = op.type.element.width

    def formula(a: Value, b: Value) -> Value:
        return _shifted_left(a, where((b < 0) | (b >= width), 0, b))

    return elementwise(op, formula, "signed", [_too_far(op), *_overflows(op, formula)])


def shift_right(reading: Reading) -> Translate:
    def translate(op: Op) -> Run:
        width = op.type.element.width

        def formula(a: Value, b: Value) -> Value:
            return a >> where((b < 0) | (b >= width), 0, b)

        def loses_bits(a: Value, b: Value) -> Value:
            return formula(a, b) << where((b < 0) | (b >= width), 0, b) != a

        inexact = PoisonIf("shifted out a one in spite of exact", loses_bits, reading)
        return elementwise(
            op, formula, reading, [_too_far(op), *[inexact] * ("isExact" in op.flags)]
        )

    return translate


COMMON: dict[str, Translate] = {
    "add": wrapping(operator.add),
    "sub": wrapping(operator.sub),
    "mul": wrapping(operator.mul),
    "and": wrapping(operator.and_),
    "or": wrapping(operator.or_),
    "xor": wrapping(operator.xor),
    "divs": division(truncated_quotient, "signed", may_overflow=True),
    "divu": division(operator.floordiv, "unsigned"),
    "ceildivs": division(ceiling_quotient, "signed", may_overflow=True),
    "ceildivu": division(ceiling_quotient, "unsigned"),
    "floordivs": division(operator.floordiv, "signed", may_overflow=True),
    "rems": division(truncated_remainder, "signed"),
    "remu": division(operator.mod, "unsigned"),
    "maxs": extreme(operator.gt, "signed"),
    "maxu": extreme(operator.gt, "unsigned"),
    "mins": extreme(operator.lt, "signed"),
    "minu": extreme(operator.lt, "unsigned"),
    "shl": shift_left,
    "shrs": shift_right("signed"),
    "shru": shift_right("unsigned"),
}
"""By the names of the `index` dialect."""
