"""What StableHLO's own conversion leaves, against NumPy."""

import numpy as np
import pytest
from lowered import floats

import mlir_passes as mp
from support import ir, needs_host, new_context

pytestmark = needs_host("torch_mlir")

F, M, Z = "tensor<f32>", "tensor<2x3x3xcomplex<f32>>", "tensor<3x5xcomplex<f32>>"
SOLVES = [
    (side, lower, how)
    for side in ("true", "false")
    for lower in ("true", "false")
    for how in ("NO_TRANSPOSE", "ADJOINT")
]


def function(name, signature, body):
    """It returns `%r`, or each of `%r#0` and so on."""
    results = signature.rpartition(" -> ")[2].strip("()")
    values = ", ".join(f"%r#{number}" for number in range(results.count("tensor")))
    return f"func.func @{name}{signature} {{ {body}\nreturn {values} : {results} }}\n"


def one(name, operation, types, result, attributes):
    arguments = ", ".join(f"%x{number}: {kind}" for number, kind in enumerate(types))
    operands = ", ".join(f"%x{number}" for number in range(len(types)))
    body = f"""%r = "stablehlo.{operation}"({operands}) {{{attributes}}}
        : ({", ".join(types)}) -> {result}"""
    return function(name, f"({arguments}) -> {result}", body)


def fft(kind, source, result, lengths):
    attributes = f"fft_type = #stablehlo<fft_type {kind}>, fft_length = array<i64: {lengths}>"
    return one(kind.lower(), "fft", [source], result, attributes)


SOURCE = [
    function(
        "sort",
        "(%k: tensor<?x2xui8>, %v: tensor<?x2xf32>) -> (tensor<?x2xui8>, tensor<?x2xf32>)",
        f"""%r:2 = "stablehlo.sort"(%k, %v) ({{
        ^bb0(%a: tensor<ui8>, %b: tensor<ui8>, %c: {F}, %d: {F}):
          %less = stablehlo.compare LT, %a, %b : (tensor<ui8>, tensor<ui8>) -> tensor<i1>
          stablehlo.return %less : tensor<i1>
        }}) {{dimension = 0}}
          : (tensor<?x2xui8>, tensor<?x2xf32>) -> (tensor<?x2xui8>, tensor<?x2xf32>)""",
    ),
    function(
        "scatter",
        "(%x: tensor<2x4x3xf32>, %at: tensor<2x3xi32>, %u: tensor<2x3x3xf32>) -> tensor<2x4x3xf32>",
        f"""%r = "stablehlo.scatter"(%x, %at, %u) ({{
        ^bb0(%a: {F}, %b: {F}):
          %less = stablehlo.subtract %a, %b : {F}
          stablehlo.return %less : {F}
        }}) {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2],
          inserted_window_dims = [1], input_batching_dims = [0],
          scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1],
          index_vector_dim = 2>
        }} : (tensor<2x4x3xf32>, tensor<2x3xi32>, tensor<2x3x3xf32>) -> tensor<2x4x3xf32>""",
    ),
    function(
        "control",
        f"(%x: {F}, %limit: {F}, %which: tensor<i32>) -> {F}",
        f"""%grown = stablehlo.while(%a = %x) : {F} cond {{
          %more = stablehlo.compare LT, %a, %limit : ({F}, {F}) -> tensor<i1>
          stablehlo.return %more : tensor<i1>
        }} do {{
          %next = stablehlo.multiply %a, %x : {F}
          stablehlo.return %next : {F}
        }}
        %pair = stablehlo.tuple %x, %grown : tuple<{F}, {F}>
        %r = "stablehlo.case"(%which) ({{
          %second = stablehlo.get_tuple_element %pair[1] : (tuple<{F}, {F}>) -> {F}
          stablehlo.return %second : {F}
        }}, {{
          %same = stablehlo.optimization_barrier %x : {F}
          stablehlo.return %same : {F}
        }}, {{
          %equal = stablehlo.compare EQ, %grown, %limit : ({F}, {F}) -> tensor<i1>
          %0 = "stablehlo.if"(%equal) ({{ stablehlo.return %x : {F} }},
            {{ stablehlo.return %limit : {F} }}) : (tensor<i1>) -> {F}
          stablehlo.return %0 : {F}
        }}) : (tensor<i32>) -> {F}""",
    ),
    function(
        "nothing",
        f"(%x: tensor<0x2xf32>, %start: {F}) -> tensor<2xf32>",
        f"""%r = stablehlo.reduce(%x init: %start) applies stablehlo.add across dimensions = [0]
          : (tensor<0x2xf32>, {F}) -> tensor<2xf32>""",
    ),
    function(
        "unpool",
        f"(%x: tensor<5xf32>, %s: tensor<3xf32>, %start: {F}) -> tensor<5xf32>",
        f"""%r = "stablehlo.select_and_scatter"(%x, %s, %start) ({{
        ^bb0(%a: {F}, %b: {F}):
          %larger = stablehlo.compare GE, %a, %b : ({F}, {F}) -> tensor<i1>
          stablehlo.return %larger : tensor<i1>
        }}, {{
        ^bb0(%a: {F}, %b: {F}):
          %sum = stablehlo.add %a, %b : {F}
          stablehlo.return %sum : {F}
        }}) {{window_dimensions = array<i64: 3>, window_strides = array<i64: 2>,
          padding = dense<1> : tensor<1x2xi64>
        }} : (tensor<5xf32>, tensor<3xf32>, {F}) -> tensor<5xf32>""",
    ),
    function(
        "total",
        "(%x: tensor<3xi8>, %start: tensor<i8>) -> tensor<i32>",
        """%r = "stablehlo.reduce"(%x, %start) ({
        ^bb0(%a: tensor<i32>, %b: tensor<i32>):
          %sum = stablehlo.add %a, %b : tensor<i32>
          stablehlo.return %sum : tensor<i32>
        }) {dimensions = array<i64: 0>} : (tensor<3xi8>, tensor<i8>) -> tensor<i32>""",
    ),
    function(
        "pool",
        f"(%x: tensor<?x?x4xf32>, %start: {F}) -> tensor<?x?x2xf32>",
        f"""%r = "stablehlo.reduce_window"(%x, %start) ({{
        ^bb0(%a: {F}, %b: {F}):
          %larger = stablehlo.maximum %a, %b : {F}
          stablehlo.return %larger : {F}
        }}) {{window_dimensions = array<i64: 1, 1, 2>, window_strides = array<i64: 1, 1, 2>
        }} : (tensor<?x?x4xf32>, {F}) -> tensor<?x?x2xf32>""",
    ),
    one(
        "convolve",
        "convolution",
        ["tensor<?x2x5xf32>", "tensor<3x2x2xf32>"],
        "tensor<3x?x4xf32>",
        "dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[f, b, 0]>, "
        "batch_group_count = 1, feature_group_count = 1",
    ),
    one("reshape", "dynamic_reshape", ["tensor<?x2xui8>", "tensor<2xi32>"], "tensor<?x?xui8>", ""),
    one(
        "broadcast",
        "dynamic_broadcast_in_dim",
        ["tensor<?x?xui8>", "tensor<3xindex>"],
        "tensor<?x2x?xui8>",
        "broadcast_dimensions = array<i64: 2, 0>",
    ),
    one(
        "crop",
        "pad",
        ["tensor<?xui8>", "tensor<ui8>"],
        "tensor<?xui8>",
        "edge_padding_low = array<i64: -1>, edge_padding_high = array<i64: 2>, "
        "interior_padding = array<i64: 0>",
    ),
    one("flip", "reverse", ["tensor<?x?xf32>"], "tensor<?x?xf32>", "dimensions = array<i64: 1>"),
    *(
        one(
            f"windows_{index}",
            "dynamic_gather",
            ["tensor<?x?x?xf32>", f"tensor<?x?x{index}>", "tensor<3xi32>"],
            "tensor<?x?x?xf32>",
            "dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [2], "
            "operand_batching_dims = [0], start_indices_batching_dims = [0], "
            "start_index_map = [1], index_vector_dim = 2>",
        )
        for index in ("i32", "ui64")
    ),
    function(
        "checked",
        "(%holds: tensor<i1>) -> tensor<i1>",
        r"""stablehlo.custom_call @shape_assertion(%holds) {has_side_effect = true,
          error_message = "expected \"b\" >= 1"} : (tensor<i1>) -> ()
        %r = stablehlo.not %holds : tensor<i1>""",
    ),
    function(
        "each",
        f"(%x: tensor<?xf32>, %start: {F}) -> tensor<?xf32>",
        f"""%r = stablehlo.reduce(%x init: %start) applies stablehlo.maximum across dimensions = []
          : (tensor<?xf32>, {F}) -> tensor<?xf32>""",
    ),
    fft("FFT", Z, Z, "3, 5"),
    fft("IFFT", Z, Z, "5"),
    fft("RFFT", "tensor<3x8xf32>", Z, "3, 8"),
    fft("IRFFT", Z, "tensor<3x9xf32>", "3, 9"),
    one("dot", "dot", ["tensor<2xui8>"] * 2, "tensor<i32>", ""),
    one("either", "add", ["tensor<2xi1>"] * 2, "tensor<2xi1>", ""),
    one("size", "get_dimension_size", ["tensor<2x?xf32>"], "tensor<i32>", "dimension = 1"),
    one(
        "norm",
        "batch_norm_inference",
        ["tensor<2x3xf32>", *["tensor<3xf32>"] * 4],
        "tensor<2x3xf32>",
        "epsilon = 0.5 : f32, feature_index = 1",
    ),
    *(one(f"cholesky_{on}", "cholesky", [M], M, f"lower = {on}") for on in ("true", "false")),
    *(
        one(
            f"solve_{side}_{lower}_{how}",
            "triangular_solve",
            [M, M],
            M,
            f"left_side = {side}, lower = {lower}, unit_diagonal = false, "
            f"transpose_a = #stablehlo<transpose {how}>",
        )
        for side, lower, how in SOLVES
    ),
]


@pytest.fixture(scope="module")
def program():
    with new_context():
        return mp.jit(ir.Module.parse("".join(SOURCE)), opt_level=0)


def close(got, right):
    np.testing.assert_allclose(got, right, atol=1e-4, rtol=1e-4)


def complexes(*shape):
    return floats(*shape) + 1j * floats(*shape)


@pytest.mark.parametrize("length", [0, 1, 2, 16, 37])
def test_sorting_is_stable(program, length):
    keys, values = (abs(floats(length, 2)) * 3).astype(np.uint8) * 50, floats(length, 2)
    order = np.argsort(keys, axis=0, kind="stable")
    for got, source in zip(program.sort(keys, values), (keys, values), strict=True):
        np.testing.assert_array_equal(got, np.take_along_axis(source, order, 0))


def test_scattering_skips_what_is_out_of_bounds(program):
    x, updates = floats(2, 4, 3), floats(2, 3, 3)
    right = x.copy()
    right[0, 1] -= updates[0, 0] + updates[0, 2]
    right[1, [3, 0]] -= updates[1, 1:]
    close(program.scatter(x, np.int32([[1, 4, 1], [-1, 3, 0]]), updates), right)


def test_selecting_ignores_the_padding(program):
    x, source = np.float32([-5, -1, -1, -4, -3]), np.float32([10, 20, 40])
    assert program.unpool(x, source, np.array(1, np.float32)).tolist() == [1, 31, 1, 1, 41]


def test_control_flow(program):
    x, limit = np.array(3, np.float32), np.array(20, np.float32)
    got = [program.control(x, limit, np.array(which, np.int32)) for which in (0, 1, 2, -5)]
    assert got == [27, 3, 20, 20]


def test_fourier_transforms(program):
    z, x = complexes(3, 5), floats(3, 8)
    close(program.fft(z), np.fft.fft2(z))
    close(program.ifft(z), np.fft.ifft(z))
    close(program.rfft(x), np.fft.rfft2(x))
    close(program.irfft(z), np.fft.irfft2(z, (3, 9)))


def test_cholesky(program):
    a = complexes(2, 3, 3)
    a = a @ a.conj().swapaxes(1, 2) + np.eye(3, dtype=np.float32)
    close(program.cholesky_true(np.tril(a)), np.linalg.cholesky(a))
    close(program.cholesky_false(np.triu(a)), np.linalg.cholesky(a).conj().swapaxes(1, 2))


@pytest.mark.parametrize(("side", "lower", "how"), SOLVES)
def test_a_triangular_system(program, side, lower, how):
    a, b = complexes(2, 3, 3) + 3, complexes(2, 3, 3)
    x = program[f"solve_{side}_{lower}_{how}"](a, b)
    used = np.tril(a) if lower == "true" else np.triu(a)
    used = used.conj().swapaxes(1, 2) if how == "ADJOINT" else used
    close(used @ x if side == "true" else x @ used, b)


def test_small_operations(program):
    assert program.dot(np.uint8([200, 1]), np.uint8([255, 2])) == 200 * 255 + 2
    assert program.either(*[np.array([True, False])] * 2).tolist() == [True, False]
    assert program.total(np.int8([100, 100, 100]), np.array(-1, np.int8)) == 299
    assert program.size(floats(2, 7)) == 7
    assert program.nothing(floats(0, 2), np.array(4, np.float32)).tolist() == [4, 4]
    x, (scale, offset, mean, variance) = floats(2, 3), abs(floats(4, 3))
    right = (x - mean) / np.sqrt(variance + 0.5) * scale + offset
    close(program.norm(x, scale, offset, mean, variance), right)


def test_shapes_that_are_known_at_run_time(program):
    x = np.arange(250, 256, dtype=np.uint8).reshape(3, 2)
    np.testing.assert_array_equal(program.reshape(x, np.int32([2, 3])), x.reshape(2, 3))
    np.testing.assert_array_equal(
        program.crop(x[:, 0], np.array(9, np.uint8)), np.pad(x[1:, 0], (0, 2), constant_values=9)
    )
    for source in x, x[:1], x[:, :1]:
        right = np.broadcast_to(source.T[:, None], (2, 2, 3))
        np.testing.assert_array_equal(program.broadcast(source, [2, 2, 3]), right)


@pytest.mark.parametrize("batch", [0, 1, 3])
def test_windows_over_a_dynamic_batch(program, batch):
    x, filters = floats(batch, 2, 5), floats(3, 2, 2)
    windows = np.lib.stride_tricks.sliding_window_view(x, 2, axis=2)
    close(program.convolve(x, filters), np.einsum("bixk,oik->obx", windows, filters))
    close(program.pool(x[..., :4], np.array(-np.inf, np.float32)), windows[:, :, ::2].max(3))


@pytest.mark.parametrize("index", ["i32", "ui64"])
def test_slices_of_a_dynamic_size_stay_inside_the_source(program, index):
    x, at = floats(2, 5, 3), np.array([[1, 9, 0], [-1, 2, 3]])
    at = at.astype(np.int32 if index == "i32" else np.uint64)
    windows = np.lib.stride_tricks.sliding_window_view(x[..., 0], 3, axis=1)
    right = np.take_along_axis(windows, at.clip(0, 2).astype(int)[..., None], 1)
    np.testing.assert_array_equal(program[f"windows_{index}"](x, at, [1, 3, 1]), right)


def test_reversing_and_reducing_no_dimension(program):
    x = floats(2, 3)
    np.testing.assert_array_equal(program.flip(x), x[:, ::-1])
    np.testing.assert_array_equal(program.each(x[0], np.array(0, np.float32)), np.maximum(x[0], 0))


def test_a_shape_assertion(program):
    assert not program.checked(np.array(True))
    with pytest.raises(mp.Error, match='expected "b" >= 1'):
        program.checked(np.array(False))


def test_padding_by_amounts_that_are_arguments():
    x, amounts, result = "tensor<2x3xf32>", "tensor<2xi32>", "tensor<?x?xf32>"
    types = ", ".join([x, F, amounts, amounts, amounts])
    with new_context():
        module = ir.Module.parse(f"""
            func.func @pad(%x: {x}, %fill: {F}, %low: {amounts}, %high: {amounts}, %in: {amounts})
                -> {result} {{
              %r = stablehlo.dynamic_pad %x, %fill, %low, %high, %in : ({types}) -> {result}
              return %r : {result}
            }}""")
        pad = mp.jit(module).pad
    given, spread = floats(2, 3), np.full((2, 5), 9, np.float32)
    spread[:, ::2] = given
    padded = pad(given, np.float32(9), *np.array([[1, 0], [2, 1], [0, 1]], np.int32))
    np.testing.assert_array_equal(padded, np.pad(spread, ((1, 2), (0, 1)), constant_values=9))
