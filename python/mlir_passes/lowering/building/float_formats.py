"""Converting to and from narrow floats with integer arithmetic, as text."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from ...ir.types import with_element
from .text import constant


class Format(NamedTuple):
    """The layout of a floating-point type."""

    exponent: int
    mantissa: int
    bias: int
    specials: Literal["ieee", "fn", "fnuz", "finite", "scale"] = "ieee"
    """`fn` has NaN as all ones, and `fnuz` in place of -0. A `scale` is a bare exponent."""

    @property
    def width(self) -> int:
        """In bits."""
        return self.exponent + self.mantissa + (self.specials != "scale")

    @property
    def ones(self) -> int:
        """All bits but the sign."""
        return (1 << self.exponent + self.mantissa) - 1

    @property
    def largest(self) -> int:
        """The bits of the largest finite number."""
        taken = {"ieee": 1 << self.mantissa, "fn": 1, "scale": 1}
        return self.ones - taken.get(self.specials, 0)


FORMATS = {
    "f64": Format(11, 52, 1023),
    "f32": Format(8, 23, 127),
    "f16": Format(5, 10, 15),
    "bf16": Format(8, 7, 127),
    "f8E5M2": Format(5, 2, 15),
    "f8E4M3": Format(4, 3, 7),
    "f8E3M4": Format(3, 4, 3),
    "f8E4M3FN": Format(4, 3, 7, "fn"),
    "f8E5M2FNUZ": Format(5, 2, 16, "fnuz"),
    "f8E4M3FNUZ": Format(4, 3, 8, "fnuz"),
    "f8E4M3B11FNUZ": Format(4, 3, 11, "fnuz"),
    "f8E8M0FNU": Format(8, 0, 127, "scale"),
    "f6E3M2FN": Format(3, 2, 3, "finite"),
    "f6E2M3FN": Format(2, 3, 1, "finite"),
    "f4E2M1FN": Format(2, 1, 1, "finite"),
}
NARROW = frozenset(name for name, form in FORMATS.items() if form.width < 32)


def width_of(element: Any) -> int:
    """The bits of a float type. The bindings have no class for `f80` and `f128`."""
    name = str(element)
    return int(name[1:]) if name in ("f80", "f128") else int(element.width)


class _Text:
    """Lines of arithmetic on the bits of `wide`, a scalar or vector of `f32` or `f64`.

    Each method adds lines, and returns the name of their value. An `int` stands for a constant.
    """

    def __init__(self, wide: Any, form: Format) -> None:
        self.wide, self.bits = wide, with_element(wide, f"i{form.width}")
        self._truth = with_element(wide, "i1")
        self.lines: list[str] = []

    def add(self, right: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {right}")
        return f"%v{len(self.lines) - 1}"

    def _values(self, *values: str | int) -> str:
        names = []
        for value in values:
            if isinstance(value, int):
                names.append(f"%v{len(self.lines)}")
                self.lines.append(constant(names[-1][1:], value, self.bits))
            else:
                names.append(value)
        return ", ".join(names)

    def integer(self, name: str, a: str | int, b: str | int) -> str:
        return self.add(f"arith.{name} {self._values(a, b)} : {self.bits}")

    def floating(self, name: str, a: str | int, b: str | int) -> str:
        x, y = (
            self.add(f"arith.bitcast {self._values(v)} : {self.bits} to {self.wide}")
            for v in (a, b)
        )
        result = self.add(f"arith.{name} {x}, {y} : {self.wide}")
        return self.add(f"arith.bitcast {result} : {self.wide} to {self.bits}")

    def pick(self, a: str, test: str, b: int, then: str | int, otherwise: str | int) -> str:
        holds = self.add(f"arith.cmpi {test}, {self._values(a, b)} : {self.bits}")
        values = self._values(holds, then, otherwise)
        return self.add(f"arith.select {values} : {self._truth}, {self.bits}")


def _spacing(wide: Format, narrow: Format) -> int:
    """The bits of the power of two from which `wide` steps as the subnormals of `narrow` do."""
    return (1 - narrow.bias - narrow.mantissa + wide.mantissa + wide.bias) << wide.mantissa


def rounding(source: Any, wide: Format, target: Any, narrow: Format) -> str:
    """Lines that round `%x` to the nearest `%result`, and a tie to even, as `ml_dtypes` does."""
    text = _Text(source, wide)
    bits = text.add(f"arith.bitcast %x : {source} to {text.bits}")
    size = text.integer("andi", bits, wide.ones)
    dropped, rebias = wide.mantissa - narrow.mantissa, wide.bias - narrow.bias
    half = 1 << dropped - 1
    if narrow.specials == "scale":  # It has no sign, no zero and no even numbers.
        code = text.integer("shrui", text.integer("addi", bits, half), dropped)
        code = text.integer("maxsi", text.integer("subi", code, rebias), 0)
        code = text.pick(size, "eq", 0, narrow.ones, text.integer("minui", code, narrow.ones))
        code = text.pick(bits, "ugt", wide.largest, narrow.ones, code)
    else:
        odd = text.integer("andi", text.integer("shrui", size, dropped), 1)
        raised = text.integer("addi", text.integer("addi", size, half - 1), odd)
        normal = text.integer("shrui", raised, dropped)
        normal = text.integer("subi", normal, rebias << narrow.mantissa)
        # The processor's own addition rounds a subnormal.
        spacing = _spacing(wide, narrow)
        subnormal = text.integer("subi", text.floating("addf", size, spacing), spacing)
        code = text.pick(size, "ult", rebias + 1 << wide.mantissa, subnormal, normal)
        code = text.integer("minui", code, narrow.largest + (narrow.specials != "finite"))
        sign = text.integer("shrui", bits, wide.width - 1)
        sign = text.integer("shli", sign, narrow.width - 1)
        if narrow.specials == "fnuz":
            sign = text.pick(code, "eq", 0, 0, sign)
        nan = {
            "ieee": narrow.largest + 1 + (1 << narrow.mantissa - 1),
            "fn": narrow.ones,
            "fnuz": narrow.ones + 1,
            "finite": 0,
        }
        code = text.pick(size, "ugt", wide.largest + 1, nan[narrow.specials], code)
        code = text.integer("ori", code, sign)
    short = with_element(source, f"i{narrow.width}")
    code = text.add(f"arith.trunci {code} : {text.bits} to {short}")
    return "\n".join([*text.lines, f"%result = arith.bitcast {code} : {short} to {target}"])


def extension(source: Any, narrow: Format, target: Any) -> str:
    """Lines that extend `%x`, of 8 bits or fewer, to a `%result` of `f32`."""
    wide = FORMATS["f32"]
    text, short = _Text(target, wide), with_element(source, f"i{narrow.width}")
    code = text.add(f"arith.bitcast %x : {source} to {short}")
    code = text.add(f"arith.extui {code} : {short} to {text.bits}")
    size = text.integer("andi", code, narrow.ones)
    bits = text.integer("shli", size, wide.mantissa - narrow.mantissa)
    infinity = wide.largest + 1
    nan = infinity | 1 << wide.mantissa - 1
    if narrow.specials == "scale":
        bits = text.pick(size, "eq", 0, 1 << wide.mantissa - 1, bits)
    else:
        normal = text.integer("addi", bits, wide.bias - narrow.bias << wide.mantissa)
        spacing = _spacing(wide, narrow)
        subnormal = text.floating("subf", text.integer("ori", size, spacing), spacing)
        bits = text.pick(size, "ult", 1 << narrow.mantissa, subnormal, normal)
    if narrow.specials == "fnuz":
        bits = text.pick(code, "eq", narrow.ones + 1, nan, bits)
    bits = text.pick(size, "ugt", narrow.largest, nan, bits)
    if narrow.specials == "ieee":
        bits = text.pick(size, "eq", narrow.largest + 1, infinity, bits)
    sign = text.integer("shrui", code, narrow.exponent + narrow.mantissa)
    bits = text.integer("ori", bits, text.integer("shli", sign, wide.width - 1))
    return "\n".join([*text.lines, f"%result = arith.bitcast {bits} : {text.bits} to {target}"])
