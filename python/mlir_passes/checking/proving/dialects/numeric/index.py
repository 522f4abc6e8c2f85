"""`index`, which has 64 bits, as it has for `jit`."""

from __future__ import annotations

import re
from typing import Any

from ...formulas.terms import Term
from ...running.elementwise import Site, elementwise, rules
from ...running.machine import Machine, operation
from ...running.values import Scalar
from .arith import compared

_LIKE_ARITH = "add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu"
for _name in f"{_LIKE_ARITH} shl shrs shru and or xor".split():
    elementwise(f"index.{_name}")(rules[f"arith.{_name}i"][0])
elementwise("index.casts")(rules["arith.index_cast"][0])
elementwise("index.castu")(rules["arith.index_castui"][0])


@elementwise("index.cmp")
def _compare(site: Site, lhs: Term, rhs: Term) -> Term:
    return compared(re.findall(r"\w+", str(site.op.attributes["pred"]))[-1], lhs, rhs)


@operation("index.sizeof")
def _size(machine: Machine, op: Any) -> Scalar:
    return Scalar(machine.terms.constant(64), machine.terms.false)
