"""Compiled code stays in its buffers, and a program that does so is never refused.

Each case has the arguments on which it is right and those on which it is not. They are worked out
by hand from the dialects' documentation, and lie on both sides of each bound.
"""

import re

import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes.execution.errors import CheckFailed, SizeMismatch
from support import ir, needs_execution_engine, needs_passes, new_context

pytestmark = needs_execution_engine

PRELUDE = """
!v = memref<?xf32>
!m = memref<?x?xf32>
!u = memref<*xf32>
!sv = memref<?xf32, strided<[?], offset: ?>>
!sm = memref<?x?xf32, strided<[?, ?], offset: ?>>
!t = tensor<?xf32>
!x4 = vector<4xf32>
!b4 = vector<4xi1>
func.func private @inner(%a: !t, %b: !t) -> !t {
  %r = arith.addf %a, %b : !t // fails
  return %r : !t
}
"""
LOCALS = """
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  %x = arith.constant 7.0 : f32
  %x4 = arith.constant dense<7.0> : !x4
"""
MASK = """%byte = arith.index_cast %bits : index to i4
  %one = vector.broadcast %byte : i4 to vector<4xi4>
  %each = arith.constant dense<[1, 2, 4, 8]> : vector<4xi4>
  %none = arith.constant dense<0> : vector<4xi4>
  %set = arith.andi %one, %each : vector<4xi4>
  %mask = arith.cmpi ne, %set, %none : vector<4xi4>
"""
ANY = "(d0) -> (d0)"


def v(*shape):
    """A part of a larger array, so that a stray access would land in that."""
    whole = np.zeros(int(np.prod(shape)) + 128, np.float32)
    return whole[64:-64].reshape(shape)


# The parameters, the body with the operation at fault marked, right arguments, and wrong ones.
CASES = {
    "load": (
        "%m: !m, %i: index, %j: index",
        "%r = memref.load %m[%i, %j] : !m // fails\n memref.store %r, %m[%0, %0] : !m",
        [(v(2, 3), 1, 2)],
        [(v(2, 3), 2, 0), (v(2, 3), 0, 3), (v(2, 3), 1, -1), (v(0, 3), 0, 0)],
    ),
    "static": (
        "%m: memref<4xf32>, %go: i1",
        """%4 = arith.constant 4 : index
        scf.if %go { memref.store %x, %m[%4] : memref<4xf32> } // fails""",
        [(v(4), False)],
        [(v(4), True)],
    ),
    "atomic": (
        "%m: !v, %i: index",
        "%r = memref.atomic_rmw addf %x, %m[%i] : (f32, !v) -> f32 // fails",
        [(v(2), 1)],
        [(v(2), 2)],
    ),
    "loop": (
        "%m: !v, %from: index, %to: index, %step: index, %scale: index, %shift: index",
        """scf.for %i = %from to %to step %step {
          %scaled = arith.muli %i, %scale : index
          %at = arith.addi %scaled, %shift : index
          memref.store %x, %m[%at] : !v // fails
        }""",
        [
            (v(7), 0, 9, 3, 1, 0), (v(0), 5, 5, 1, 1, 0), (v(4), 9, -9, 1, 1, 0),
            (v(4), 0, 4, 1, -1, 3), (v(1), 0, 99, 1, 0, 0), (v(1), 0, 1, 1, 2**62, 0),
            (v(9), 2**62, 2**62 + 3, 1, 4, 0),  # The product wraps to 0.
        ],
        [
            (v(7), 0, 10, 3, 1, 0), (v(4), -1, 3, 1, 1, 0), (v(4), 0, 5, 1, -1, 3),
            (v(4), 0, 5, 1, 2**62, 0), (v(4), 0, 2**62 + 1, 1, 4, 0),  # The last wraps to 0.
        ],
    ),
    "long_loop": (
        "%m: !v, %from: index, %to: index",
        """scf.for %i = %from to %to step %1 {
          %count = arith.subi %i, %from : index
          %at = arith.muli %count, %2 : index
          memref.store %x, %m[%at] : !v // fails
        }""",
        [(v(5), -(2**63), -(2**63) + 3)],
        [(v(5), -(2**63), 1), (v(5), -(2**63), 2**63 - 1)],
    ),
    "step": (
        "%m: memref<4xf32>, %to: index, %step: index",
        "scf.for %i = %0 to %to step %step { memref.store %x, %m[%i] : memref<4xf32> } // fails",
        [(v(4), 0, 0), (v(4), 4, 2**40)],
        [(v(4), 4, -1), (v(4), 4, 0)],
    ),
    "empty_inner_loop": (
        "%m: !v, %n: index, %k: index",
        """scf.for %i = %0 to %n step %1 { scf.for %j = %0 to %k step %1 {
          memref.store %x, %m[%i] : !v // fails
        } }""",
        [(v(2), 9, 0), (v(2), 2, 5)],
        [(v(2), 3, 1)],
    ),
    "triangle": (
        "%m: !m, %n: index",
        """scf.for %i = %0 to %n step %1 { scf.for %j = %0 to %i step %1 {
          %above = arith.subi %i, %1 : index
          memref.store %x, %m[%above, %j] : !m // fails
        } }""",
        [(v(3, 3), 4), (v(0, 0), 1)],
        [(v(3, 2), 4), (v(2, 3), 4)],
    ),
    "condition": (
        "%m: !v, %n: index, %below: index",
        """scf.for %i = %0 to %n step %1 {
          %go = arith.cmpi slt, %i, %below : index
          scf.if %go { memref.store %x, %m[%i] : !v } // fails
        }""",
        [(v(3), 9, 3)],
        [(v(3), 9, 4)],
    ),
    "affine": (
        "%m: !v, %n: index",
        """affine.for %i = 0 to min affine_map<()[n] -> (n, 12)>()[%n] step 2 {
          affine.store %x, %m[%i floordiv 4 + %i mod 4] : !v // fails
        }""",
        [(v(4), 10), (v(5), 99)],
        [(v(4), 11), (v(2), 3)],
    ),
    "affine_parallel": (
        "%m: !m, %n: index",
        """affine.parallel (%i, %j) = (1, 0) to (symbol(%n), 4) step (1, 2) {
          affine.store %x, %m[%i - 1, %i + %j] : !m // fails
        }""",
        [(v(2, 5), 3), (v(0, 0), 1)],
        [(v(2, 4), 3), (v(1, 5), 3)],
    ),
    "forall": (
        "%m: !m, %n: index",
        "scf.forall (%i, %j) in (2, %n) { memref.store %x, %m[%i, %j] : !m } // fails",
        [(v(2, 3), 3), (v(1, 1), 0)],
        [(v(2, 3), 4), (v(1, 3), 3)],
    ),
    "while": (
        "%m: !v, %n: index",
        """%r = scf.while (%i = %0) : (index) -> index {
          %go = arith.cmpi slt, %i, %n : index
          scf.condition(%go) %i : index
        } do { ^body(%i: index):
          memref.store %x, %m[%i] : !v // fails
          %next = arith.addi %i, %1 : index
          scf.yield %next : index
        }""",
        [(v(3), 3)],
        [(v(3), 4)],
    ),
    "copy": (
        "%a: !m, %b: !m",
        "memref.copy %a, %b : !m to !m // fails",
        [(v(2, 3), v(2, 3))],
        [(v(2, 3), v(2, 1)), (v(2, 3), v(3, 2))],
    ),
    "unranked_copy": (
        "%a: !u, %b: !u",
        "memref.copy %a, %b : !u to !u // fails",
        [(v(2, 3), v(2, 3)), (v(), v())],
        [(v(2, 3), v(6)), (v(2, 3), v(2, 2))],
    ),
    "dim": (
        "%a: !u, %i: index",
        "%r = memref.dim %a, %i : !u // fails\n vector.print %r : index",
        [(v(2, 3), 1)],
        [(v(2, 3), 2), (v(), 0)],
    ),
    "cast": (
        "%a: !u",
        """%r = memref.cast %a : !u to memref<?x3xf32> // fails
        linalg.fill ins(%x : f32) outs(%r : memref<?x3xf32>)""",
        [(v(2, 3),)],
        [(v(2, 2),), (v(6),), (v(1, 2, 3),)],
    ),
    "layout_cast": (
        "%a: !sm",
        "%r = memref.cast %a : !sm to !m // fails\n linalg.fill ins(%x : f32) outs(%r : !m)",
        [(v(2, 3),), (v(4, 3)[::4],), (v(2, 4)[:0, ::2],)],
        [(v(2, 4)[:, ::2],), (v(2, 3)[::-1],), (v(2, 3)[:, :2],)],
    ),
    "subview": (
        "%a: !v, %at: index, %n: index, %by: index",
        """%r = memref.subview %a[%at][%n][%by] : !v to !sv // fails
        linalg.fill ins(%x : f32) outs(%r : !sv)""",
        [(v(5), 0, 3, 2), (v(5), 5, 0, 1), (v(5), 4, 5, -1), (v(5), 4, 1, 99)],
        [(v(5), 1, 3, 2), (v(5), -1, 2, 1), (v(5), 3, 5, -1), (v(5), 0, -1, 1),
         (v(5), 0, 5, 2**62)],
    ),
    "beyond_a_subview": (
        "%a: !v, %i: index",
        """%r = memref.subview %a[0][2][1] : !v to memref<2xf32, strided<[1]>>
        memref.store %x, %r[%i] : memref<2xf32, strided<[1]>> // fails""",
        [(v(5), 1)],
        [(v(5), 2)],
    ),
    "reinterpret": (
        "%a: !m, %at: index, %n: index",
        """%part = memref.subview %a[0, 0][1, 1][1, 1] : !m to memref<1x1xf32, strided<[?, 1]>>
        %r = memref.reinterpret_cast %part to offset: [%at], sizes: [%n], strides: [%2] // fails
          : memref<1x1xf32, strided<[?, 1]>> to !sv
        linalg.fill ins(%x : f32) outs(%r : !sv)""",
        [(v(2, 3), 1, 3)],
        [(v(2, 3), 2, 3), (v(2, 3), -1, 1)],
    ),
    "view": (
        "%a: memref<?xi8>, %at: index, %n: index",
        """%r = memref.view %a[%at][%n] : memref<?xi8> to !v // fails
        linalg.fill ins(%x : f32) outs(%r : !v)""",
        [(v(3).view("i1"), 4, 2)],
        [(v(3).view("i1"), 4, 3), (v(3).view("i1"), 0, 2**62 + 1), (v(3).view("i1"), -4, 1)],
    ),
    "reshape": (
        "%a: !v, %shape: memref<2xindex>",
        """%r = memref.reshape %a(%shape) : (!v, memref<2xindex>) -> !m // fails
        linalg.fill ins(%x : f32) outs(%r : !m)""",
        [(v(6), np.array([2, 3]))],
        [(v(6), np.array(shape)) for shape in ([2, 4], [-2, -3], [2, 2**62 + 3], [6, 2**63 - 1])],
    ),
    "expand": (
        "%a: !v, %n: index",
        """%r = memref.expand_shape %a [[0, 1]] output_shape [%n, 2] // fails
          : !v into memref<?x2xf32>
        linalg.fill ins(%x : f32) outs(%r : memref<?x2xf32>)""",
        [(v(6), 3)],
        [(v(6), 4), (v(7), 3)],
    ),
    "collapse": (
        "%a: !sm",
        """%r = memref.collapse_shape %a [[0, 1]] : !sm into !sv // fails
        linalg.fill ins(%x : f32) outs(%r : !sv)""",
        [(v(2, 3),), (v(2, 4)[:, ::2],)],
        [(v(2, 3)[:, :2],), (v(2, 3)[::-1],)],
    ),
    "alloc": (
        "%n: index, %k: index",
        """%r = memref.alloc(%n, %k) : !m // fails
        %u = memref.cast %r : !m to !u
        %rank = memref.rank %u : !u
        vector.print %rank : index""",
        [(0, 5), (2, 3)],
        [(-1, 1), (-2, -2), (2**32, 2**32), (2**62, 1)],
    ),
    "matmul": (
        "%a: !m, %b: !m, %c: !m, %go: i1",
        "scf.if %go { linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) } // fails",
        [(v(2, 3), v(3, 4), v(2, 4), True), (v(2, 3), v(1, 1), v(1, 1), False)],
        [(v(2, 3), v(2, 4), v(2, 4), True), (v(2, 3), v(3, 4), v(2, 5), True)],
    ),
    "map": (
        "%a: !v, %b: !v",
        "linalg.map { math.absf } ins(%a : !v) outs(%b : !v) // fails",
        [(v(3), v(3))],
        [(v(3), v(2))],
    ),
    "convolution": (
        "%a: !v, %w: !v, %out: !v",
        "linalg.conv_1d ins(%a, %w : !v, !v) outs(%out : !v) // fails",
        [(v(5), v(2), v(4)), (v(9), v(2), v(4)), (v(0), v(0), v(4))],
        [(v(5), v(3), v(4))],
    ),
    "lookup": (
        "%table: !t, %at: tensor<?xindex>, %out: !v",
        f"""linalg.generic {{
          indexing_maps = [affine_map<{ANY}>], iterator_types = ["parallel"]
        }} outs(%out : !v) {{ ^body(%old: f32):
          %i = linalg.index 0 : index
          %j = tensor.extract %at[%i] : tensor<?xindex> // fails
          %r = tensor.extract %table[%j] : !t // fails
          linalg.yield %r : f32
        }}""",
        [(v(3), [2, 0], v(2))],
        [(v(3), [2, 3], v(2)), (v(3), [2], v(2))],
    ),
    "call": (
        "%a: !t, %b: !t",
        """%r = func.call @inner(%a, %b) : (!t, !t) -> !t
        %e = tensor.extract %r[%0] : !t
        vector.print %e : f32""",
        [(v(4), v(4))],
        [(v(4), v(2)), (v(2), v(4))],
    ),
    "concat": (
        "%a: tensor<?x?xf32>, %b: tensor<?x?xf32>",
        """%r = tensor.concat dim(0) %a, %b // fails
          : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
        %e = tensor.extract %r[%0, %0] : tensor<?x?xf32>
        vector.print %e : f32""",
        [(v(1, 2), v(3, 2))],
        [(v(1, 2), v(3, 1)), (v(1, 2), v(3, 3))],
    ),
    "vector_store": (
        "%m: !m, %i: index, %j: index",
        "vector.store %x4, %m[%i, %j] : !m, !x4 // fails",
        [(v(2, 6), 1, 2)],
        [(v(2, 6), 1, 3), (v(2, 6), 2, 0), (v(2, 6), 0, -1)],
    ),
    "transfer": (
        "%m: !m, %i: index, %j: index",
        """vector.transfer_write %x4, %m[%i, %j] // fails
          {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>} : !x4, !m""",
        [(v(5, 2), 1, 1)],
        [(v(5, 2), 2, 1), (v(5, 2), 0, 2)],
    ),
    "padded_transfer": (
        "%m: !m, %i: index, %j: index",
        "vector.transfer_write %x4, %m[%i, %j] : !x4, !m // fails",
        [(v(2, 3), 1, 2), (v(2, 3), 1, 9), (v(2, 3), 9, 3)],
        [(v(2, 3), 2, 0), (v(2, 3), 0, -1)],
    ),
    "counted_mask": (
        "%m: !v, %i: index, %n: index",
        """%mask = vector.create_mask %n : !b4
        vector.mask %mask { // fails
          vector.transfer_write %x4, %m[%i] {in_bounds = [true]} : !x4, !v
        } : !b4""",
        [(v(3), 1, 2), (v(3), 9, 0), (v(3), 9, -1), (v(4), 0, 99)],
        [(v(3), 1, 3)],
    ),
    "any_mask": (
        "%m: !v, %i: index, %bits: index",
        MASK + "vector.maskedstore %m[%i], %mask, %x4 : !v, !b4, !x4 // fails",
        [(v(2), -1, 0b0110), (v(2), 99, 0)],
        [(v(2), -1, 0b0111), (v(2), -1, 0b1000)],
    ),
    "compress": (
        "%m: !v, %i: index, %bits: index",
        MASK + "vector.compressstore %m[%i], %mask, %x4 : !v, !b4, !x4 // fails",
        [(v(3), 1, 0b1001), (v(3), 3, 0)],
        [(v(3), 1, 0b1011)],
    ),
    "gather": (
        "%m: !m, %i: index, %bits: index",
        MASK
        + """%at = arith.constant dense<[-1, 0, 3, 4]> : vector<4xi32>
        %r = vector.gather %m[%i, %0][%at], %mask, %x4 // fails
          : !m, vector<4xi32>, !b4, !x4 into !x4
        vector.print %r : !x4""",
        [(v(2, 4), 0, 0b1110), (v(2, 4), 1, 0b0111)],
        [(v(2, 4), 0, 0b1111), (v(2, 4), 1, 0b1000)],
    ),
}  # fmt: skip

SOURCE = PRELUDE + "".join(
    f"func.func @{name}({parameters}) {{{LOCALS}{body}\n return\n}}\n"
    for name, (parameters, body, _, _) in CASES.items()
)


def jit(source, *pipeline, **options):
    with new_context():
        return mp.jit(ir.Module.parse(source), *pipeline, **options)


@pytest.fixture(scope="module")
def compiled():
    return jit(SOURCE, opt_level=0)


@pytest.mark.parametrize("name", CASES)
def test_what_stays_in_bounds_runs(compiled, name):
    for arguments in CASES[name][2]:
        assert compiled[name](*arguments) is None


@pytest.mark.parametrize("name", CASES)
def test_what_does_not_is_stopped_at_its_line(compiled, name):
    for arguments in CASES[name][3]:
        with pytest.raises(CheckFailed) as caught:
            compiled[name](*arguments)
        line = int(re.search(r":(\d+):\d+: ", str(caught.value))[1])
        assert SOURCE.splitlines()[line - 1].endswith("// fails"), caught.value
        assert "?" not in str(caught.value).splitlines()[1]
        for whole in (each.base for each in arguments if getattr(each, "base", None) is not None):
            assert not whole[:64].any() and not whole[-64:].any()


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "message"),
    [
        ("load", (v(2, 3), 0, 5), CheckFailed, "index 5 in dimension 1, whose size is 3"),
        ("static", (v(4), True), CheckFailed, "index 4 in dimension 0, whose size is 4"),
        ("forall", (v(1, 3), 3), CheckFailed, "index 1 in dimension 0, whose size is 1"),
        ("call", (v(4), v(2)), ValueError, "dimension 0 of operand 2 is 2, and has to be 4"),
        ("cast", (v(2, 2),), SizeMismatch, "dimension 1 of what is cast is 2, and has to be 3"),
        ("alloc", (3, -2), CheckFailed, "the negative shape (_, -2)"),
    ],
)
def test_the_error_has_the_numbers(compiled, name, arguments, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        compiled[name](*arguments)


def test_a_check_stays_behind_what_may_end_the_loop():
    source = """
    func.func private @visit(index)
    func.func private @through(%i: index) { call @visit(%i) : (index) -> ()  return }
    func.func @f(%m: memref<?xindex>, %n: index) {
      affine.for %i = 0 to %n {
        func.call @through(%i) : (index) -> ()
        memref.store %i, %m[%i] : memref<?xindex>
      }
      return
    }"""
    array, left = np.zeros(3, np.int64), iter(range(3))
    f = jit(source, symbols={"visit": lambda _: next(left)}, opt_level=0).f
    with pytest.raises(StopIteration):
        f(array, 99)
    assert array.tolist() == [0, 1, 2]


def assertions_by_depth(source):
    """For each check that is added, the number of loops around it."""
    module = mp.passes.pipeline(ir.Module.parse(source), "mp-check-accesses")
    loops = [mp.find(loop, "cf.assert") for loop in mp.find(module, "scf.for", "linalg.generic")]
    return [sum(check in inside for inside in loops) for check in mp.find(module, "cf.assert")]


def test_checks_are_left_out_or_moved_out_of_loops(context):
    tiled = """func.func @f(%m: memref<?xf32>, %x: vector<8xf32>) {
      %0 = arith.constant 0 : index
      %8 = arith.constant 8 : index
      %n = memref.dim %m, %0 : memref<?xf32>
      scf.for %i = %0 to %n step %8 {
        %size = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
        %tile = memref.subview %m[%i][%size][1]
          : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
        %mask = vector.create_mask %size : vector<8xi1>
        vector.transfer_write %x, %tile[%0], %mask {in_bounds = [true]}
          : vector<8xf32>, memref<?xf32, strided<[1], offset: ?>>
      }
      return
    }"""
    assert assertions_by_depth(tiled) == []
    for name, depths in {"empty_inner_loop": {0}, "convolution": {0}, "triangle": {1}}.items():
        parameters, body, _, _ = CASES[name]
        source = f"{PRELUDE} func.func @f({parameters}) {{{LOCALS}{body}\n return }}"
        assert set(assertions_by_depth(source)) == depths


def test_a_loop_with_a_conditional_access_gets_a_copy_without_checks(context):
    module = ir.Module.parse("""func.func @f(%at: memref<?xi1>, %m: memref<?xi64>) -> i64 {
      %0 = arith.constant 0 : index
      %1 = arith.constant 1 : index
      %zero = arith.constant 0 : i64
      %n = memref.dim %at, %0 : memref<?xi1>
      %total = scf.for %i = %0 to %n step %1 iter_args(%sum = %zero) -> i64 {
        %go = memref.load %at[%i] : memref<?xi1>
        %x = scf.if %go -> i64 {
          %element = memref.load %m[%i] : memref<?xi64>
          scf.yield %element : i64
        } else { scf.yield %zero : i64 }
        %next = arith.addi %sum, %x : i64
        scf.yield %next : i64
      }
      return %total : i64
    }""")
    f, numbers = mp.jit(module, opt_level=0).f, np.array([1, 2, 4])
    assert [f(np.array(at, bool), numbers) for at in ([1, 0, 1], [0, 1, 1, 0])] == [5, 6]
    with pytest.raises(CheckFailed, match="index 3"):
        f(np.ones(4, bool), numbers)
    loops = mp.find(mp.passes.pipeline(module, "mp-check-accesses"), "scf.for")
    assert [len(mp.find(loop, "cf.assert")) for loop in loops] == [0, 1]


READ = """func.func @f(%m: memref<?xi8>, %i: index) -> i8 {
  %0 = memref.load %m[%i] : memref<?xi8>
  return %0 : i8
}"""


def test_checks_can_be_left_out_and_the_pipeline_tells():
    part = np.arange(4, dtype=np.int8)[:2]
    unchecked, checked = jit(READ, checks=False), jit(READ)
    assert unchecked.f(part, 3) == 3
    assert "mp-check-accesses" not in unchecked.pipeline.labels
    assert isinstance(checked.pipeline, mp.Pipeline)
    for program in (checked, jit(READ, checked.pipeline), jit(READ, ["cse", "lower-to-llvm"])):
        assert program.pipeline.labels.count("mp-check-accesses") == 1
        with pytest.raises(mp.Error, match="out-of-bounds access: index 3"):
            program.f(part, 3)
    own = mp.Pipeline("convert-to-llvm, reconcile-unrealized-casts")
    assert jit(READ, own).pipeline == own


@needs_passes("tosa-to-linalg")
def test_tosa_broadcasts_a_size_of_one_and_no_other():
    add = jit("""func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
      %0 = tosa.add %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }""").f
    assert add([1, 2], [10]).tolist() == [11, 12]
    for sizes in ((4, 2), (2, 4)):
        with pytest.raises(ValueError, match=r":2:\d+: error: mismatched sizes"):
            add(*map(v, sizes))
