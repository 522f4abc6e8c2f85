"""Loops, branches, calls and memrefs. The expected values are Python's and NumPy's."""

import math
import re

import ml_dtypes
import numpy as np
import pytest
from interpreting import function, interpreted, needs_dialects

import mlir_passes as mp
from support import needs_mlir_22

pytestmark = needs_dialects("func.func", "scf.for", "cf.br", "memref.alloc", "affine.for")

INDICES = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(5))


def test_structured_control_flow(context):
    program = interpreted(f"""
    func.func @collatz(%n: index) -> index {{ {INDICES}
      %r:2 = scf.while (%x = %n, %k = %c0) : (index, index) -> (index, index) {{
        %more = arith.cmpi ne, %x, %c1 : index
        scf.condition(%more) %x, %k : index, index
      }} do {{ ^bb0(%x: index, %k: index):
        %parity = arith.remui %x, %c2 : index
        %next = scf.index_switch %parity -> index
        case 0 {{ %h = arith.divui %x, %c2 : index
          scf.yield %h : index }}
        default {{ %t = affine.apply affine_map<()[x] -> (3 * x + 1)>()[%n]
          %u = arith.muli %x, %c3 : index
          %v = arith.addi %u, %c1 : index
          scf.yield %v : index }}
        %j = arith.addi %k, %c1 : index
        scf.yield %next, %j : index, index
      }}
      return %r#1 : index }}
    func.func @grid(%n: index) -> index {{ {INDICES}
      %r = scf.parallel (%i, %j) = (%c1, %c0) to (%n, %n) step (%c1, %c2) init(%c3) -> index {{
        %p = arith.muli %i, %j : index
        scf.reduce(%p : index) {{ ^bb0(%a: index, %b: index):
          %s = arith.addi %a, %b : index
          scf.reduce.return %s : index }}
      }}
      return %r : index }}
    func.func @fill(%m: memref<2x4xindex>, %step: index) {{
      scf.forall (%i, %j) = (0, 1) to (2, 4) step (1, %step) {{
        memref.store %j, %m[%i, %j] : memref<2x4xindex> }}
      return }}""")
    assert program.collatz(27) == 111
    assert program.grid(5) == 3 + sum(i * j for i in range(1, 5) for j in range(0, 5, 2))
    assert program.grid(0) == 3
    program.fill(filled := np.zeros((2, 4), np.int64), 2)
    assert filled.tolist() == [[0, 1, 0, 3]] * 2
    with pytest.raises(mp.UndefinedBehavior, match="has the step 0, which is not positive"):
        program.fill(filled, 0)


@needs_mlir_22
def test_an_unsigned_loop(context):
    body = """%r = scf.for unsigned %i = %a to %b step %s iter_args(%last = %a) -> i8 : i8 {
      scf.yield %i : i8 }"""
    assert interpreted(function("%a: i8, %b: i8, %s: i8", body, "i8")).f(100, 200, 40) == 180 - 256


def test_branches_pass_their_arguments_at_once(context):
    program = interpreted("""
    func.func @f(%n: i8, %a: i32, %b: i32) -> i32 {
      %one = arith.constant 1 : i8
      cf.br ^loop(%n, %a, %b : i8, i32, i32)
    ^end(%r: i32):
      return %r : i32
    ^loop(%k: i8, %x: i32, %y: i32):
      %less = arith.subi %k, %one : i8
      cf.switch %k : i8, [default: ^loop(%less, %y, %x : i8, i32, i32),
                          0: ^end(%x : i32), -2: ^end(%b : i32)]
    }""")
    assert [program.f(n, 10, 20) for n in (0, 1, 2, -2)] == [10, 20, 10, 20]


def test_affine_expressions(context):
    maps = "x floordiv 3", "x ceildiv 3", "x mod 3", "-(x floordiv 2) * 5 - x ceildiv s"
    lines = [f"%{n} = affine.apply affine_map<(x)[s] -> ({m})>(%x)[%s]" for n, m in enumerate(maps)]
    f = interpreted(f"""func.func @f(%x: index, %s: index) -> (index, index, index, index, index) {{
      {" ".join(lines)}
      %4 = affine.if affine_set<(x)[s] : (x - s >= 0, x mod 2 == 0)>(%x)[%s] -> index {{
        %m = affine.min affine_map<(x) -> (x, 5)>(%x)
        affine.yield %m : index
      }} else {{ affine.yield %s : index }}
      return %0, %1, %2, %3, %4 : index, index, index, index, index }}""").f
    for x in range(-7, 8):
        chosen = min(x, 5) if x >= 4 and x % 2 == 0 else 4
        assert f(x, 4) == (x // 3, math.ceil(x / 3), x % 3, x // 2 * -5 - math.ceil(x / 4), chosen)
    with pytest.raises(mp.UndefinedBehavior, match="an affine divisor must be positive"):
        f(1, 0)
    with pytest.raises(mp.UndefinedBehavior, match=r"'affine.if' .* overflows an index"):
        f(-(2**63), 4)


def test_affine_loops(context):
    f = interpreted("""func.func @f(%m: memref<8xf32>, %n: index) -> (f32, f32, index, index) {
      affine.for %i = max affine_map<()[n] -> (1, n - 9)>()[%n]
          to min affine_map<()[n] -> (n, 8)>()[%n] step 2 {
        %v = affine.load %m[%i - 1] : memref<8xf32>
        affine.store %v, %m[%i] : memref<8xf32> }
      %r:2 = affine.parallel (%i, %j) = (0, 0) to (2, min(symbol(%n), 3))
          reduce ("addf", "maximumf") -> (f32, f32) {
        %v = affine.load %m[4 * %i + %j] : memref<8xf32>
        affine.yield %v, %v : f32, f32 }
      %c4 = arith.constant 4 : index
      %d:2 = affine.delinearize_index %n into (%c4, %c4) : index, index
      return %r#0, %r#1, %d#0, %d#1 : f32, f32, index, index }""").f
    assert f(array := np.arange(8, dtype=np.float32), 6) == (16, 6, 1, 2)
    assert array.tolist() == [0, 0, 2, 2, 4, 4, 6, 7]


@needs_mlir_22
def test_linearizing(context):
    body = """%d:3 = affine.delinearize_index %x into (%b, 5) : index, index, index
      %r = affine.linearize_index [%d#2, %d#1, %d#0] by (9, 10, 100) : index"""
    assert interpreted(function("%x: index, %b: index", body, "index")).f(59, 4) == 4302


def test_views_share_their_memory(context):
    part, turned = "strided<[?], offset: ?>", "memref<4x6xf32, strided<[1, 4]>>"
    body = f"""{INDICES}
      %e = memref.expand_shape %m [[0, 1], [2]] output_shape [2, 3, 4]
        : memref<6x4xf32> into memref<2x3x4xf32>
      %c = memref.collapse_shape %e [[0], [1, 2]] : memref<2x3x4xf32> into memref<2x12xf32>
      %s = memref.subview %c[1, %i] [1, 3] [1, %i] : memref<2x12xf32> to memref<3xf32, {part}>
      %t = memref.transpose %m (i, j) -> (j, i) : memref<6x4xf32> to {turned}
      %v = memref.load %t[%c3, %c1] : {turned}
      memref.store %v, %s[%c0] : memref<3xf32, {part}>
      %r = memref.alloc() : memref<3xf32>
      memref.copy %s, %r : memref<3xf32, {part}> to memref<3xf32>"""
    f = interpreted(function("%m: memref<6x4xf32>, %i: index", body, "memref<3xf32>")).f
    array = np.arange(24, dtype=np.float32).reshape(6, 4)
    assert f(array, 2).tolist() == [7, 16, 18]
    assert array.flat[14] == 7
    with pytest.raises(
        mp.UndefinedBehavior, match=r"'memref.subview' at -:\d+:12 is out of bounds"
    ):
        f(array, 4)


def test_bytes_are_viewed_with_their_poison(context):
    body = f"""{INDICES} %bytes = memref.alloca() : memref<12xi8>
      %floats = memref.view %bytes[%c4][] : memref<12xi8> to memref<2xf32>
      memref.store %x, %floats[%c0] : memref<2xf32>
      %halves = memref.view %bytes[%c2][] : memref<12xi8> to memref<5xbf16>
      %r = memref.load %halves[%i] : memref<5xbf16>"""
    f = interpreted(function("%x: f32, %i: index", body, "bf16")).f
    assert (f(2.5, 1), f(2.5, 2)) == (0, 2.5)
    with pytest.raises(mp.UndefinedBehavior, match="which gave memory that was never written"):
        f(2.5, 3)


def test_realloc_and_atomics(context):
    body = f"""{INDICES} %old = memref.alloc() : memref<1xi8>
      memref.store %x, %old[%c0] : memref<1xi8>
      %m = memref.realloc %old : memref<1xi8> to memref<2xi8>
      %before = memref.atomic_rmw maxu %y, %m[%c0] : (i8, memref<2xi8>) -> i8
      memref.generic_atomic_rmw %m[%c0] : memref<2xi8> {{ ^bb0(%now: i8):
        %new = arith.subi %now, %before : i8
        memref.atomic_yield %new : i8 }}
      %r = memref.load %m[%c0] : memref<2xi8>"""
    assert interpreted(function("%x: i8, %y: i8", body, "i8")).f(5, -1) == -6


@pytest.mark.parametrize(
    "start",
    [
        "memref.dma_start %m[%c1, %c1], %r[%c0], %c4, %tag[%c0], %c4, %c2",
        "affine.dma_start %m[1, 1], %r[0], %tag[0], %c4, %c4, %c2",
    ],
)
def test_a_strided_dma(context, start):
    body = f"""{INDICES} %r = memref.alloc() : memref<4xi64, 1>
      %tag = memref.alloc() : memref<1xi32>
      {start} : memref<4x4xi64>, memref<4xi64, 1>, memref<1xi32>"""
    f = interpreted(function("%m: memref<4x4xi64>", body, "memref<4xi64, 1>")).f
    assert f(np.arange(16).reshape(4, 4)).tolist() == [5, 6, 9, 10]


M = "memref<2xi32>"
GLOBALS = f"""memref.global constant @fixed : {M} = dense<[1, 2]>
func.func private @local() -> {M} {{ %m = memref.alloca() : {M} return %m : {M} }}"""


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"memref.load %m[%c2] : {M}", "is out of bounds: the index is [2], and the shape [2]"),
        (f"memref.dealloc %m : {M} memref.load %m[%c0] : {M}", "freed by 'memref.dealloc' at"),
        (f"memref.dealloc %m : {M} memref.dealloc %m : {M}", "frees memory that was already freed"),
        (f"%s = memref.alloca() : {M} memref.dealloc %s : {M}", "frees stack memory"),
        (f"%s = call @local() : () -> {M} memref.load %s[%c0] : {M}", "freed by the return from"),
        (f"%g = memref.get_global @fixed : {M} memref.copy %m, %g : {M} to {M}", "to a constant"),
        (f"memref.copy %m, %out : {M} to {M}", "leaves, in argument 1, poison from 'memref.alloc'"),
        (
            f"""%d = memref.cast %m : {M} to memref<?xi32>
              memref.cast %d : memref<?xi32> to memref<3xi32>""",
            "makes a memref<3xi32> of the shape [2]",
        ),
        (
            f"""%w = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1]
              : {M} to memref<4xi32> memref.load %w[%c3] : memref<4xi32>""",
            "leaves its buffer of 2 elements",
        ),
    ],
)
def test_misusing_memory(context, body, message):
    text = GLOBALS + function(f"%out: {M}", f"{INDICES} %m = memref.alloc() : {M} {body}", "")
    with pytest.raises(mp.UndefinedBehavior, match=re.escape(message)):
        interpreted(text).f(np.zeros(2, np.int32))


@pytest.mark.parametrize(
    ("kind", "dtype"), [("i32", np.int32), ("bf16", ml_dtypes.bfloat16), ("i128", object)]
)
def test_buffers_of_any_layout_are_written_in_place(context, kind, dtype):
    for layout in ("", ", strided<[?], offset: ?>"):
        memref = f"memref<?x{kind}{layout}>"
        body = f"""{INDICES} %v = memref.load %m[%c0] : {memref}
          memref.store %v, %m[%c1] : {memref}"""
        f = interpreted(function(f"%m: {memref}", body, "")).f
        for part in (slice(None), slice(None, None, 2), slice(None, None, -2)):
            array, expected = np.arange(6).astype(dtype), list(range(6))
            f(array[part])
            expected[expected[part][1]] = expected[part][0]
            assert array.tolist() == expected
            array.flags.writeable = False
            with pytest.raises(ValueError, match="argument 1 of @f is a read-only array"):
                f(array[part][1:])


def test_an_uninitialized_global_holds_poison(context):
    text = f'memref.global "private" @g : {M} = uninitialized\n'
    with pytest.raises(mp.UndefinedBehavior, match="never written"):
        interpreted(text + function("", f"%r = memref.get_global @g : {M}", M)).f()


RECURSIVE = """func.func @sum(%n: i64) -> i64 {
  %one = arith.constant 1 : i64
  %last = arith.cmpi eq, %n, %one : i64
  %r = scf.if %last -> i64 { scf.yield %n : i64 } else {
    %less = arith.subi %n, %one : i64
    %self = func.constant @sum : (i64) -> i64
    %rest = func.call_indirect %self(%less) : (i64) -> i64
    %all = arith.addi %rest, %n : i64
    scf.yield %all : i64 }
  return %r : i64 }"""


def test_recursion_goes_deeper_than_pythons(context):
    program = interpreted(RECURSIVE)
    with pytest.raises(mp.Error, match="calls are nested more than 20000 deep"):
        program.sum(0)
    assert program.sum(5000) == 5000 * 5001 // 2
