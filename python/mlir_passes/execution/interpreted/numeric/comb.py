"""CIRCT's `comb` dialect, with two-valued bits. An undefined result is poison."""

from __future__ import annotations

import functools
import operator

from ..core.elementwise import Formula, PoisonIf, Reading, elementwise, select
from ..core.operation import Op, Run, operation
from ..core.values import Value
from . import integers

_DIVISIONS: dict[str, tuple[Formula, Reading]] = {
    "comb.divs": (integers.truncated_quotient, "signed"),
    "comb.divu": (operator.floordiv, "unsigned"),
    "comb.mods": (integers.truncated_remainder, "signed"),
    "comb.modu": (operator.mod, "unsigned"),
}

operation("comb.mux")(select)


def _folding(op: Op, combine: Formula) -> Run:
    return elementwise(op, lambda *operands: functools.reduce(combine, operands), "stored")


@operation("comb.add", "comb.sub", "comb.mul", "comb.xor")
def arithmetic(op: Op) -> Run:
    return _folding(op, getattr(operator, op.name.removeprefix("comb.")))


@operation("comb.and", "comb.or")
def gate(op: Op) -> Run:
    """An input that decides every bit hides an undefined one, as in hardware."""
    is_and = op.name == "comb.and"
    run = _folding(op, operator.and_ if is_and else operator.or_)
    decisive = 0 if is_and else op.type.element.wrap(-1)
    return lambda *inputs: (
        decisive if any(type(x) is int and x == decisive for x in inputs) else run(*inputs)
    )


@operation(*_DIVISIONS)
def division(op: Op) -> Run:
    return elementwise(op, *_DIVISIONS[op.name], [PoisonIf("divided by zero", lambda a, b: b == 0)])


@operation("comb.shl")
def shl(op: Op) -> Run:
    width = op.type.element.width
    return elementwise(op, lambda a, b: a << min(b, width), "unsigned")


@operation("comb.shru", "comb.shrs")
def shr(op: Op) -> Run:
    width, reading = op.type.element.width, "signed" if op.name == "comb.shrs" else "unsigned"
    return elementwise(op, lambda a, b: a >> min(b % (1 << width), width), reading)  # type: ignore[arg-type]


@operation("comb.icmp")
def icmp(op: Op) -> Run:
    """The predicates `ceq`, `cne`, `weq` and `wne` come last, and are `eq` and `ne` here."""
    predicate = op.get("predicate")
    return integers.comparison(op, predicate if predicate < 10 else predicate % 2)


def concatenated(parts: Value, widths: list[int]) -> int:
    """The bits of unsigned integers, with the first one's as the most significant."""
    bits = 0
    for part, width in zip(parts, widths, strict=True):
        bits = bits << width | part
    return bits


@operation("comb.concat")
def concat(op: Op) -> Run:
    widths = [type.element.width for type in op.operand_types]
    return elementwise(op, lambda *parts: concatenated(parts, widths), "unsigned")


@operation("comb.replicate")
def replicate(op: Op) -> Run:
    width = op.operand_types[0].element.width
    count = op.type.element.width // width
    return elementwise(op, lambda a: concatenated([a] * count, [width] * count), "unsigned")


@operation("comb.extract")
def extract(op: Op) -> Run:
    low = op.get("lowBit")
    return elementwise(op, lambda a: a >> low, "unsigned")


@operation("comb.parity")
def parity(op: Op) -> Run:
    return elementwise(op, int.bit_count, "unsigned")


@operation("comb.reverse")
def reverse(op: Op) -> Run:
    width = op.type.element.width
    return elementwise(op, lambda a: int(f"{a:0{width}b}"[::-1], 2), "unsigned")


@operation("comb.truth_table")
def truth_table(op: Op) -> Run:
    table = op.get("lookupTable")
    return elementwise(op, lambda *bits: table[concatenated(bits, [1] * len(bits))], "unsigned")
