"""The vector dialect, against NumPy."""

import numpy as np
import pytest
from lowered import check, floats, main, programs

from support import host, needs_execution_engine, needs_mlir_22

pytestmark = [needs_execution_engine, pytest.mark.usefixtures("context")]

X = floats(2, 3, 4)
V = "vector<2x3x4xf32>"
PRODUCT = """{
    indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                     affine_map<(i, j, k) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction"]}"""


def check_vector(body, expected):
    """`body` makes `%y` of `%x`, which is `X` and is in `%memory`, and of `%one` and `%two`."""
    shape = "".join(f"{size}x" for size in expected.shape)
    origin = ", ".join(["%zero"] * expected.ndim)
    module = main(
        f"(%memory: memref<2x3x4xf32>, %one: index, %two: index) -> memref<{shape}f32>",
        f"""
        %zero = arith.constant 0 : index
        %pad = arith.constant -7.0 : f32
        %x = vector.load %memory[%zero, %zero, %zero] : memref<2x3x4xf32>, {V}
        %m = vector.extract %x[0] : vector<3x4xf32> from {V}
        {body}
        %out = memref.alloc() : memref<{shape}f32>
        vector.store %y, %out[{origin}] : memref<{shape}f32>, vector<{shape}f32>
        return %out : memref<{shape}f32>""",
    )
    check(module, [X, 1, 2], expected)


def replaced(index, value):
    copy = X.copy()
    copy[index] = value
    return copy


CASES = {
    "a load of a part": (
        "%y = vector.load %memory[%one, %one, %two] : memref<2x3x4xf32>, vector<2x2xf32>",
        X[1, 1:, 2:],
    ),
    "a row that is not constant": (
        f"%y = vector.extract %x[%one, %two] : vector<4xf32> from {V}",
        X[1, 2],
    ),
    "an element in such a row": (
        f"""%e = vector.extract %x[1, %two, %one] : f32 from {V}
        %y = vector.broadcast %e : f32 to vector<1xf32>""",
        X[1, 2, 1:2],
    ),
    "inserting a row": (
        f"%y = vector.insert %m, %x[%one] : vector<3x4xf32> into {V}",
        replaced(1, X[0]),
    ),
    "inserting an element": (
        f"%y = vector.insert %pad, %x[0, %two, %one] : f32 into {V}",
        replaced((0, 2, 1), -7),
    ),
    "a scan": (
        f"""%start = arith.constant dense<0.0> : vector<2x4xf32>
        %y, %last = vector.scan <add>, %x, %start {{inclusive = true, reduction_dim = 1}}
          : {V}, vector<2x4xf32>""",
        X.cumsum(1),
    ),
    "a product of mixed precision": (
        f"""%h = arith.truncf %m : vector<3x4xf32> to vector<3x4xf16>
        %start = arith.constant dense<0.0> : vector<3x3xf32>
        %y = vector.contract {PRODUCT} %h, %h, %start
          : vector<3x4xf16>, vector<3x4xf16> into vector<3x3xf32>""",
        X[0].astype("f2").astype("f4") @ X[0].astype("f2").astype("f4").T,
    ),
    "a product of bytes": (
        f"""%b = arith.constant dense<-100> : vector<3x4xi8>
        %start = arith.constant dense<0> : vector<3x3xi32>
        %p = vector.contract {PRODUCT} %b, %b, %start
          : vector<3x4xi8>, vector<3x4xi8> into vector<3x3xi32>
        %y = arith.sitofp %p : vector<3x3xi32> to vector<3x3xf32>""",
        np.full((3, 3), 40000),
    ),
    "a masked product": (
        f"""%mask = vector.create_mask %two, %two, %two : vector<3x3x4xi1>
        %start = arith.constant dense<0.0> : vector<3x3xf32>
        %p = vector.mask %mask {{ vector.contract {PRODUCT} %m, %m, %start
          : vector<3x4xf32>, vector<3x4xf32> into vector<3x3xf32>
        }} : vector<3x3x4xi1> -> vector<3x3xf32>
        %y = vector.extract_strided_slice %p {{offsets = [0, 0], sizes = [2, 2], strides = [1, 1]}}
          : vector<3x3xf32> to vector<2x2xf32>""",
        X[0, :2, :2] @ X[0, :2, :2].T,
    ),
    "a masked reduction": (
        """%mask = vector.create_mask %two, %two : vector<3x4xi1>
        %start = arith.constant dense<0.0> : vector<4xf32>
        %p = vector.mask %mask {
          vector.multi_reduction <add>, %m, %start [0] : vector<3x4xf32> to vector<4xf32>
        } : vector<3x4xi1> -> vector<4xf32>
        %y = vector.shuffle %p, %p [0, 1] : vector<4xf32>, vector<4xf32>""",
        X[0, :2, :2].sum(0),
    ),
    "a transposed read past the end": (
        """%y = vector.transfer_read %memory[%zero, %one, %two], %pad
          {permutation_map = affine_map<(i, j, k) -> (k, i)>}
          : memref<2x3x4xf32>, vector<3x3xf32>""",
        np.pad(X[:, 1, 2:].T, (0, 1), constant_values=-7),
    ),
    "a masked read that broadcasts": (
        """%mask = vector.create_mask %two : vector<3xi1>
        %y = vector.transfer_read %memory[%one, %zero, %one], %pad, %mask
          {in_bounds = [false, true], permutation_map = affine_map<(i, j, k) -> (j, 0)>}
          : memref<2x3x4xf32>, vector<3x2xf32>""",
        np.array([*X[1, :2, 1], -7])[:, None].repeat(2, 1),
    ),
    "a gather of several dimensions": (
        """%at = arith.constant dense<[[3, 0], [1, 1]]> : vector<2x2xi32>
        %mask = vector.create_mask %two, %one : vector<2x2xi1>
        %other = vector.broadcast %pad : f32 to vector<2x2xf32>
        %y = vector.gather %memory[%one, %one, %zero][%at], %mask, %other
          : memref<2x3x4xf32>, vector<2x2xi32>, vector<2x2xi1>, vector<2x2xf32>
          into vector<2x2xf32>""",
        np.array([[X[1, 1, 3], -7], [X[1, 1, 1], -7]]),
    ),
    "masked accesses of several dimensions": (
        """%mask = vector.create_mask %two, %one : vector<2x2xi1>
        %other = vector.broadcast %pad : f32 to vector<2x2xf32>
        %at = arith.constant dense<[[3, 0], [1, 2]]> : vector<2x2xi32>
        vector.scatter %memory[%one, %one, %zero][%at], %mask, %other
          : memref<2x3x4xf32>, vector<2x2xi32>, vector<2x2xi1>, vector<2x2xf32>
        %l = vector.maskedload %memory[%zero, %one, %one], %mask, %other
          : memref<2x3x4xf32>, vector<2x2xi1>, vector<2x2xf32> into vector<2x2xf32>
        vector.maskedstore %memory[%one, %zero, %two], %mask, %l
          : memref<2x3x4xf32>, vector<2x2xi1>, vector<2x2xf32>
        %y = vector.load %memory[%one, %zero, %zero] : memref<2x3x4xf32>, vector<3x4xf32>""",
        replaced((1, [1, 1, 0, 1], [3, 1, 2, 2]), [-7, -7, *X[0, 1:, 1]])[1],
    ),
    "transposing and reshaping": (
        f"""%t = vector.transpose %x, [2, 0, 1] : {V} to vector<4x2x3xf32>
        %s = vector.shape_cast %t : vector<4x2x3xf32> to vector<8x3xf32>
        %e = math.erf %s : vector<8x3xf32>
        %y = vector.fma %s, %s, %s : vector<8x3xf32>""",
        (X * X + X).transpose(2, 0, 1).reshape(8, 3),
    ),
    "interleaving": (
        """%a, %b = vector.deinterleave %m : vector<3x4xf32> -> vector<3x2xf32>
        %y = vector.interleave %b, %a : vector<3x2xf32> -> vector<3x4xf32>""",
        X[0][:, [1, 0, 3, 2]],
    ),
    "an affine load": (
        "%y = affine.vector_load %memory[1, %one, 0] : memref<2x3x4xf32>, vector<2x4xf32>",
        X[1, 1:],
    ),
    "a power and a maximum": (
        """%n = arith.constant dense<3> : vector<3x4xi32>
        %p = math.fpowi %m, %n : vector<3x4xf32>, vector<3x4xi32>
        %y = arith.maxnumf %p, %m : vector<3x4xf32>""",
        np.maximum(X[0] ** 3, X[0]),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_vector_operation(name):
    if (
        name in ("a masked reduction", "masked accesses of several dimensions")
        and host.is_before_22
    ):
        pytest.skip("this MLIR does not have it, or does not lower it")
    check_vector(*CASES[name])


@needs_mlir_22
def test_elements_and_steps():
    body = """
        %row = vector.extract %m[1] : vector<4xf32> from vector<3x4xf32>
        %e:4 = vector.to_elements %row : vector<4xf32>
        %v = vector.from_elements %e#3, %e#0, %e#0, %e#1 : vector<2x2xf32>
        %step = vector.step : vector<2xindex>
        %n = arith.index_cast %step : vector<2xindex> to vector<2xi32>
        %f = arith.sitofp %n : vector<2xi32> to vector<2xf32>
        %b = vector.broadcast %f : vector<2xf32> to vector<2x2xf32>
        %y = arith.addf %v, %b : vector<2x2xf32>"""
    check_vector(body, X[0, 1][[[3, 0], [0, 1]]] + [0, 1])


def test_flat_matrices():
    if not host.is_before_22:
        pytest.skip("this MLIR no longer has them")
    body = """
        %a = vector.shape_cast %m : vector<3x4xf32> to vector<12xf32>
        %b = vector.flat_transpose %a {rows = 4 : i32, columns = 3 : i32}
          : vector<12xf32> -> vector<12xf32>
        %y = vector.matrix_multiply %a, %b
          {lhs_rows = 4 : i32, lhs_columns = 3 : i32, rhs_columns = 4 : i32}
          : (vector<12xf32>, vector<12xf32>) -> vector<16xf32>"""
    check_vector(body, (X[0].T @ X[0]).ravel())


def test_printing_beside_declarations_of_the_same_functions(capsys):
    module = main(
        "(%x: i64)",
        """
        %v = arith.constant dense<[[true, false], [false, true]]> : vector<2x2xi1>
        vector.print %v : vector<2x2xi1>
        call @printI64(%x) : (i64) -> ()
        call @printNewline() : () -> ()
        return""",
        "func.func private @printI64(i64) func.func private @printNewline()",
    )
    for program in programs(module):
        program.main(5)
        assert capsys.readouterr().out == "( ( 1, 0 ), ( 0, 1 ) )\n5\n"
