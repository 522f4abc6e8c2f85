"""CIRCT's `comb` and `hw`. The expected values follow from Python's integers."""

import itertools

import pytest
from interpreting import interpreted

import mlir_passes as mp
from support import needs_host

pytestmark = needs_host("circt")


def signed(bits):
    return bits - (bits >> 3 << 4)


OPERATIONS = {
    "add %a, %b, %a : i4": lambda a, b: a + b + a,
    "sub %a, %b : i4": lambda a, b: a - b,
    "mul %a, %b, %b : i4": lambda a, b: a * b * b,
    "and %a, %b : i4": lambda a, b: a & b,
    "or %a, %b : i4": lambda a, b: a | b,
    "xor %a, %b : i4": lambda a, b: a ^ b,
    "shl %a, %b : i4": lambda a, b: a << b,
    "shru %a, %b : i4": lambda a, b: a >> b,
    "shrs %a, %b : i4": lambda a, b: signed(a) >> b,
    "divu %a, %b : i4": lambda a, b: a // b,
    "modu %a, %b : i4": lambda a, b: a % b,
    "divs %a, %b : i4": lambda a, b: int(signed(a) / signed(b)),
    "mods %a, %b : i4": lambda a, b: signed(a) - int(signed(a) / signed(b)) * signed(b),
    "reverse %a : i4": lambda a, b: int(f"{a:04b}"[::-1], 2),
    "extract %both from 2 : (i8) -> i4": lambda a, b: (a << 4 | b) >> 2,
    "replicate %odd : (i1) -> i4": lambda a, b: -(a.bit_count() % 2),
    "mux %less, %a, %b : i4": lambda a, b: min(a, b, key=signed),
    "mux %row, %a, %b : i4": lambda a, b: a if a.bit_count() % 2 and signed(a) >= signed(b) else b,
}


def test_comb_exhaustively(context):
    executable = interpreted(
        "".join(
            f"""hw.module @m{n}(in %a: i4, in %b: i4, out r: i4) {{
              %r = comb.{text}
              %row = comb.truth_table %odd, %less -> [false, false, true, false]
              %both = comb.concat %a, %b : i4, i4
              %odd = comb.parity %a : i4
              %less = comb.icmp slt %a, %b : i4
              hw.output %r : i4 }}"""
            for n, text in enumerate(OPERATIONS)
        )
    )
    for n, (text, expected) in enumerate(OPERATIONS.items()):
        for a, b in itertools.product(range(16), repeat=2):
            if b == 0 and text.startswith(("div", "mod")):
                with pytest.raises(mp.UndefinedBehavior, match="which divided by zero"):
                    executable[f"m{n}"](a, b)
            else:
                assert executable[f"m{n}"](a, b) % 16 == expected(a, b) % 16, (text, a, b)


def test_instances_and_aggregates(context):
    executable = interpreted("""
    hw.module private @pick(in %all: !hw.array<3xi8>, in %at: i2, out r: i8) {
      %r = hw.array_get %all[%at] : !hw.array<3xi8>, i2
      hw.output %r : i8 }
    hw.module @top(in %word: i24, out byte: i8, in %at: i2, out swapped: i16) {
      %all = hw.bitcast %word : (i24) -> !hw.array<3xi8>
      %byte = hw.instance "p" @pick(all: %all: !hw.array<3xi8>, at: %at: i2) -> (r: i8)
      %pair = hw.aggregate_constant [1 : i8, 2 : i8] : !hw.struct<x: i8, y: i8>
      %new = hw.struct_inject %pair["x"], %byte : !hw.struct<x: i8, y: i8>
      %bits = hw.bitcast %new : (!hw.struct<x: i8, y: i8>) -> i16
      hw.output %byte, %bits : i8, i16 }""")
    assert list(executable) == ["top"]
    assert [executable.top(0x112233, at) for at in (0, 2)] == [(0x33, 0x3302), (0x11, 0x1102)]
    with pytest.raises(mp.UndefinedBehavior, match="which had an index out of bounds"):
        executable.top(0, 3)


def test_a_register_is_refused(context):
    with pytest.raises(mp.Error, match=r"cannot interpret 'seq\.compreg'"):
        interpreted("""hw.module @m(in %clock: !seq.clock, in %a: i8, out r: i8) {
          %r = seq.compreg %a, %clock : i8
          hw.output %r : i8 }""")


def test_a_combinational_cycle_is_refused(context):
    with pytest.raises(mp.Error, match="depends on its own result"):
        interpreted("""hw.module @m(in %a: i1, out r: i1) {
          %r = comb.xor %a, %r : i1
          hw.output %r : i1 }""")
