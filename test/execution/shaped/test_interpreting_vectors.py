"""The meaning of `vector`."""

import ml_dtypes
import numpy as np
import pytest
from snippets import (
    assert_same,
    bf16,
    check,
    check_undefined,
    f32,
    i8,
    i32,
    needs,
    numbers,
    outcome,
    poisoned,
)

from support import needs_mlir_22

pytestmark = needs("vector.broadcast", "ub.poison")

A, B = numbers(3, 4), numbers(3, 4, seed=1)
V, W = f32([1, 2, 3, 4]), f32([5, 6, 7, 8])
MASK = np.array([True, False, True, True])
M = np.arange(20, dtype=f32).reshape(4, 5)
IN_MEMORY = {"m": "memref<?x?xf32>"}


def gives(snippet, expected, types=(), **arguments):
    check(snippet, expected, "vector", types, **arguments)


def stores(snippet, expected, **arguments):
    assert_same(outcome(snippet, "vector", IN_MEMORY, m=M, **arguments).buffers[0], expected)


def changed(index, new):
    copy = M.copy()
    copy[index] = new
    return copy


def test_elements_move_with_their_poison():
    a = poisoned(A, (1, 2))
    rows, place = "offsets = [1], sizes = [2], strides = [1]", "offsets = [2, 1], strides = [1]"
    inserted = a.copy()
    inserted[2, 1:3] = V[:2]
    for text, expected in {
        "vector.broadcast %a : $a to $r": np.ma.stack([a, a]),
        "vector.transpose %a, [1, 0] : $a to $r": a.T,
        "vector.shape_cast %a : $a to $r": a.reshape(12),
        "vector.extract %a[1] : $r from $a": a[1],
        "vector.extract %a[%c2, 1] : $r from $a": A[2, 1],
        "vector.insert %v, %a[%c1] : $v into $a": np.stack([A[0], V, A[2]]),
        "vector.shuffle %a, %b [4, 1] : $a, $b": np.ma.stack([B[1], a[1]]),
        "vector.interleave %a, %b : $a -> $r": np.ma.stack([a, B], -1).reshape(3, 8),
        f'"vector.extract_strided_slice"(%a) <{{{rows}}}> : ($a) -> $r': a[1:],
        f'"vector.insert_strided_slice"(%s, %a) <{{{place}}}> : ($s, $a) -> $r': inserted,
        "vector.from_elements %c3, %c1 : $r": np.array([3, 1]),
        "vector.step : $r": np.arange(5),
        "vector.constant_mask [2] : $r": np.arange(4) < 2,
        "vector.create_mask %c9, %c1 : $r": np.array([[True, False]] * 3),
    }.items():
        gives(f"%r = {text}", expected, a=a, b=B, v=V, s=V[:2])
    gives("%even, %r = vector.deinterleave %a : $a -> $r", A[:, 1::2], a=a)
    gives("%r = vector.create_mask %n : $r", np.zeros(4, bool), n=np.int64(-1))


def test_a_position_out_of_bounds_gives_poison():
    gives("%r = vector.extract %a[%c3] : $r from $a", poisoned(V, ...), a=A)
    gives("%r = vector.insert %v, %a[%c3] : $v into $a", poisoned(A, ...), a=A, v=V)


@needs_mlir_22
def test_newer_spellings():
    gives("%r = vector.shuffle %v, %w [5, -1] : $v, $w", poisoned(f32([6, 0]), 1), v=V, w=W)
    gives("%r = vector.extract %a[-1] : $r from $a", poisoned(V, ...), a=A)
    gives("%0, %1, %r, %3 = vector.to_elements %v : $v", f32(3), v=V)


@needs("vector.extractelement")
def test_older_spellings():
    gives("%r = vector.splat %x : $r", np.full(3, 2, f32), x=f32(2))
    gives("%r = vector.extractelement %v[%i : i32] : $v", f32(3), v=V, i=i32(2))
    gives("%r = vector.insertelement %x, %v[%c0 : index] : $v", f32([9, 2, 3, 4]), v=V, x=f32(9))
    flat, sizes = A.ravel("F"), "lhs_rows = 3 : i32, lhs_columns = 4 : i32, rhs_columns = 3 : i32"
    gives(
        "%r = vector.flat_transpose %a {rows = 3 : i32, columns = 4 : i32} : $a -> $a",
        A.ravel(),
        a=flat,
    )
    gives(
        f"%r = vector.matrix_multiply %a, %b {{{sizes}}} : ($a, $b) -> $r",
        (A @ B.T).ravel("F"),
        a=flat,
        b=B.ravel(),
    )
    rows = poisoned(np.pad(A[:, :2].reshape(2, 1, 3), [(0, 0), (0, 0), (0, 1)]), np.s_[..., 3])
    gives("%r = vector.reshape %a, [%c3, %c2], [%c2, %c3], [4] : $a to $r", rows, a=A[:, None])


def test_scalable_vectors_have_their_least_size():
    gives("%r = vector.vscale", np.int64(1))
    insert = "%r = vector.scalable.insert %s, %v[2] : $s into $v"
    scalable = dict.fromkeys("vr", "vector<[4]xf32>")
    gives(insert, f32([1, 2, 5, 6]), scalable, v=V, s=W[:2])
    gives("%r = vector.scalable.extract %v[2] : $r from $v", V[2:], {"v": scalable["v"]}, v=V)


def test_bitcast():
    cast = "%r = vector.bitcast %a : $a to $r"
    gives(cast, poisoned(A.view(i8), np.s_[0, 4:8]), a=poisoned(A, (0, 1)))
    gives(cast, poisoned(A.view(np.float64), (2, 1)), a=poisoned(A, (2, 3)))
    bits = numbers(16) > 0
    gives(cast, np.packbits(bits, bitorder="little").view(i8), a=bits)


@pytest.mark.parametrize(
    ("kind", "expected", "masked"),
    [
        ("add", i8(-8), i8(-1)),
        ("mul", i8(-4), i8(-36)),
        ("minsi", i8(-7), i8(-6)),
        ("maxsi", i8(3), i8(3)),
        ("minui", i8(2), i8(2)),
        ("maxui", i8(-6), i8(-6)),
        ("and", i8(0), i8(2)),
        ("or", i8(-5), i8(-5)),
        ("xor", i8(2), i8(-5)),
        ("minimumf", f32(-7), f32(-6)),
        ("maxnumf", f32(3), f32(3)),
    ],
)
def test_reductions(kind, expected, masked):
    v, reduction = (
        np.array([2, -7, 3, -6], expected.dtype),
        f"vector.reduction <{kind}>, %v : $v into $r",
    )
    gives(f"%r = {reduction}", expected, v=v)
    gives(f"%r = vector.mask %k {{ {reduction} }} : $k -> $r", masked, v=poisoned(v, 1), k=MASK)


def test_reductions_start_from_their_accumulator_and_round_each_step():
    gives(
        "%r = vector.reduction <add>, %v, %x : $v into $r",
        bf16(256),
        v=np.ones(300, bf16),
        x=bf16(1),
    )
    a = numbers(2, 3, 4)
    gives(
        "%r = vector.multi_reduction <add>, %a, %s [0, 2] : $a to $r",
        a.sum((0, 2)) + V[:3],
        a=a,
        s=V[:3],
    )


def test_the_maximum_of_floats_that_have_no_infinity():
    v = np.array([-3, -2], ml_dtypes.float8_e4m3fn)
    types = {"v": "vector<2xf8E4M3FN>", "r": "f8E4M3FN"}
    gives("%r = vector.reduction <maximumf>, %v : $v into $r", v[1], types, v=v)


def test_scan():
    scan = """%r, %last = "vector.scan"(%a, %v)
      <{kind = #vector.kind<add>, inclusive = true, reduction_dim = 0}> : ($a, $v) -> ($a, $v)"""
    gives(scan, A.cumsum(0), a=A, v=V)
    gives(scan.replace("true", "false"), A.cumsum(0) - A + V, a=A, v=V)


def contract(maps, kinds, kind="add"):
    texts = ", ".join(
        f"affine_map<({', '.join('ijk'[: len(kinds)])}) -> ({each})>" for each in maps
    )
    iterators = ", ".join('"parallel"' if each == "p" else '"reduction"' for each in kinds)
    return (
        f"vector.contract {{indexing_maps = [{texts}], iterator_types = [{iterators}], "
        f"kind = #vector.kind<{kind}>}} %a, %b, %o : $a, $b into $o"
    )


def test_contract():
    o, maps = numbers(3, 3), ["i, k", "j, k", "j, i"]
    gives(f"%r = {contract(maps, 'ppr')}", o + B @ A.T, a=A, b=B, o=o)
    gives(
        f"%r = {contract(maps, 'ppr', 'maxnumf')}",
        np.maximum(o, (B[:, None] * A).max(2)),
        a=A,
        b=B,
        o=o,
    )
    masked = f"%r = vector.mask %k {{ {contract(maps, 'ppr')} }} : $k -> $r"
    gives(
        masked,
        o + B[:, MASK] @ A[:, MASK].T,
        a=poisoned(A, (0, 1)),
        b=B,
        o=o,
        k=np.tile(MASK, (3, 3, 1)),
    )
    gives(
        f"%r = {contract(['i', 'i', ''], 'r')}",
        i32(-19999),
        a=i8([100, 100]),
        b=i8([-100, -100]),
        o=i32(1),
    )


def test_products_that_are_fused_round_once():
    x = f32([1 + 2**-12])
    gives("%r = vector.fma %x, %x, %y : $x", f32([2**-24]), x=x, y=-(x * x))
    outer = "%r = vector.outerproduct %x, %y, %o : $x, $y"
    gives(outer, f32([[2**-24]]), x=x, y=x, o=-(x * x)[None])
    gives(outer, A + np.outer(V[:3], W), x=V[:3], y=W, o=A)
    gives(outer, V * 3 + W, x=V, y=f32(3), o=W)


def test_print():
    text = """vector.print %a : $a
    vector.print %n : index punctuation <comma>
    vector.print %k : $k punctuation <no_punctuation>
    vector.print str "done"
    """
    printed = outcome(text, "vector", a=f32([[1, 2.5], [-3, 1e10]]), n=np.int64(-1), k=MASK).printed
    assert printed == f"( ( 1, 2.5 ), ( -3, 1e+10 ) )\n{2**64 - 1}, ( 1, 0, 1, 1 )done"
    check_undefined("vector.print %v : $v", "prints poison", "vector", v=poisoned(V, 0))


@pytest.mark.parametrize("base", ["memref<?x?xf32>", "tensor<?x?xf32>"])
def test_transfer_read(base):
    def reads(text, expected, **arguments):
        gives(text, expected, {"m": base}, m=M, x=f32(-1), **arguments)

    def read(rest):
        return f"vector.transfer_read %m[%c1, %c2], %x{rest} : $m, $r"

    padded = np.pad(M, (0, 3), constant_values=-1)
    repeated = " {permutation_map = affine_map<(i, j) -> (i, 0)>, in_bounds = [false, true]}"
    transposed = " {permutation_map = affine_map<(i, j) -> (j, i)>}"
    reads(f"%r = {read('')}", M[1:3, 2:])
    reads(f"%r = {read('')}", padded[1:6, 2:6])
    reads(f"%r = {read(transposed)}", padded[1:3, 2:6].T)
    reads(
        f"%r = {read(repeated)}",
        padded[1:5, [2, 2]],
    )
    mask = numbers(2, 3) > 0
    expected = np.where(mask, M[1:3, 2:], f32(-1)).T
    reads(f"%r = {read(', %k' + transposed)}", expected, k=mask)
    reads(f"%r = vector.mask %k {{ {read(transposed)} }} : $k -> $r", expected, k=mask)
    reads(f"%r = {read('')}", M[1, 2, ...])


def test_transfer_write():
    write = "vector.transfer_write %v, %m[%c1, %c2]"
    stores(f"{write} : $v, $m", changed(np.s_[1, 2:], V[:3]), v=V)
    stores(
        f"{write} {{permutation_map = affine_map<(i, j) -> (j, i)>}} : $v, $m",
        changed(np.s_[1:3, 2:], A[:, :2].T),
        v=A[:, :2],
    )
    stores(f"{write}, %k : $v, $m", changed(np.s_[1, 2::2], V[::2]), v=poisoned(V, 1), k=MASK)
    tensors = dict.fromkeys("mr", "tensor<4x5xf32>")
    gives(f"%r = {write} : $v, $m", changed(np.s_[1:, 2:], A[:, :3]), tensors, m=M, v=A)


def test_a_transfer_in_three_dimensions_and_back():
    m, order = numbers(2, 3, 4), "{permutation_map = affine_map<(i, j, k) -> (k, i, j)>}"
    read = f"%r = vector.transfer_read %m[%c0, %c0, %c0], %x {order} : $m, $r"
    gives(read, m.transpose(2, 0, 1), {"m": "tensor<2x3x4xf32>"}, m=m, x=f32(0))
    write = f"%r = vector.transfer_write %v, %m[%c0, %c0, %c0] {order} : $v, $m"
    gives(write, m, dict.fromkeys("mr", "tensor<2x3x4xf32>"), m=m * 0, v=m.transpose(2, 0, 1))


def test_loads():
    def loads(text, expected, **arguments):
        gives(f"%r = {text}", expected, IN_MEMORY, m=M, k=MASK, w=W, **arguments)

    loads("vector.load %m[%c1, %c2] : $m, $r", M[1:3, 2:4])
    loads("vector.load %m[%c3, %c2] : $m, $r", poisoned(f32([17, 18, 19, 0]), 3))
    loads("vector.maskedload %m[%c2, %c1], %k, %w : $m, $k, $w into $r", f32([11, 6, 13, 14]))
    loads("vector.expandload %m[%c2, %c2], %k, %w : $m, $k, $w into $r", f32([12, 6, 13, 14]))
    gather = "vector.gather %m[%c1, %c1] [%i], %k, %w : $m, $i, $k, $w into $r"
    loads(gather, f32([9, 6, 5, 16]), i=poisoned(i32([3, 99, -1, 10]), 1))


def test_stores():
    given = {"k": MASK, "w": W}
    stores("vector.store %a, %m[%c1, %c1] : $m, $a", changed(np.s_[1:, 1:], A), a=A)
    stores(
        "vector.maskedstore %m[%c0, %c1], %k, %w : $m, $k, $w",
        changed((0, [1, 3, 4]), W[MASK]),
        **given,
    )
    stores(
        "vector.compressstore %m[%c0, %c2], %k, %w : $m, $k, $w",
        changed(np.s_[0, 2:], W[MASK]),
        **given,
    )
    scatter = "vector.scatter %m[%c1, %c0] [%i], %k, %w : $m, $i, $k, $w"
    stores(scatter, changed((1, [4, 0, 2]), W[MASK]), i=i32([4, 4, 0, 2]), **given)


def test_a_type_cast_shares_the_memory():
    text = """%whole = vector.type_cast %m : $m to memref<vector<3x4xf32>>
    %rows = vector.type_cast %whole : memref<vector<3x4xf32>> to memref<3xvector<4xf32>>
    memref.store %v, %rows[%c1] : memref<3xvector<4xf32>>
    %r = memref.load %whole[] : memref<vector<3x4xf32>>"""
    expected = poisoned(np.stack([A[0], V, A[2]]), (1, 3))
    done = outcome(
        text, "vector", {"m": "memref<3x4xf32>", "r": "vector<3x4xf32>"}, m=A, v=poisoned(V, 3)
    )
    assert_same(done.results[0], expected)
    assert_same(done.buffers[0], expected)


@pytest.mark.parametrize(
    ("snippet", "message"),
    [
        ("vector.store %v, %m[%c0, %c2] : $m, $v", "the index is [0, 5], and the shape [4, 5]"),
        ("vector.transfer_write %v, %m[%c0, %c2] {in_bounds = [true]} : $v, $m", "out of bounds"),
        ("vector.transfer_write %v, %m[%c4, %c0] : $v, $m", "the index is [4, 0]"),
        ("vector.maskedstore %m[%c0, %c2], %k, %v : $m, $k, $v", "the index is [0, 5]"),
        ("vector.maskedstore %m[%c0, %c0], %p, %v : $m, $k, $v", "has a mask with poison"),
        ("vector.scatter %m[%c0, %c0] [%i], %k, %v : $m, $i, $k, $v", "the same index"),
        ("vector.gather %m[%c3, %c4] [%i], %k, %v : $m, $i, $k, $v into $v", "out of bounds"),
    ],
)
def test_undefined_behaviour(snippet, message):
    given = {"v": V, "k": MASK, "p": poisoned(MASK, 1), "i": i32([0, 1, 2, 2])}
    check_undefined(snippet, message, "vector", IN_MEMORY, m=M, **given)
