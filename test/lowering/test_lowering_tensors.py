"""Programs on tensors, against NumPy."""

import itertools

import numpy as np
import pytest
from lowered import check, floats, main, programs

import mlir_passes as mp
from mlir_passes import passes
from support import host, ir, needs_execution_engine, needs_host, needs_mlir_22, sample

pytestmark = [needs_execution_engine, pytest.mark.usefixtures("context")]
PACKING = "tensor" if host.is_before_22 else "linalg"


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def test_softmax_of_dynamic_shape():
    x, kind = floats(2, 3, 4), "tensor<?x3x?xf32>"
    body = f"""
        %0 = linalg.softmax dimension(1) ins(%x : {kind}) outs(%x : {kind}) -> {kind}
        return %0 : {kind}"""
    check(main(f"(%x: {kind}) -> {kind}", body), [x + 200], softmax(x, 1), rtol=1e-4)


def test_softmax_on_buffers():
    x, kind = floats(5), "memref<?xf32>"
    body = f"linalg.softmax dimension(0) ins(%x : {kind}) outs(%x : {kind}) return %x : {kind}"
    check(main(f"(%x: {kind}) -> {kind}", body), [x], softmax(x, 0))


def test_packing_with_dynamic_tiles():
    x, packed = floats(5, 7), "tensor<?x?x?x2xf32>"
    tiling = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [%n, 2]"
    module = main(
        f"(%x: tensor<?x?xf32>, %n: index, %to: {packed}) -> ({packed}, tensor<?x?xf32>)",
        f"""
        %pad = arith.constant 9.0 : f32
        %0 = {PACKING}.pack %x padding_value(%pad : f32) {tiling}
          into %to : tensor<?x?xf32> -> {packed}
        %twice = arith.addf %0, %0 : {packed}
        %1 = {PACKING}.unpack %twice {tiling} into %x : {packed} -> tensor<?x?xf32>
        return %0, %1 : {packed}, tensor<?x?xf32>""",
    )
    tiles = np.pad(x, ((0, 1), (0, 1)), constant_values=9).reshape(3, 2, 2, 4).transpose(2, 0, 3, 1)
    check(module, [x, 4, np.zeros_like(tiles)], tiles, 2 * x)


@pytest.mark.parametrize("kept", ["3x1x5x1", "3x5"])
def test_gather_and_scatter(kept):
    x, at = floats(4, 5, 6), np.array([[3, 0], [0, 5], [1, 1]], np.int32)
    whole, parts = "tensor<4x5x6xf32>", f"tensor<{kept}xf32>"
    module = main(
        f"(%x: {whole}, %at: tensor<3x2xi32>) -> ({parts}, {whole})",
        f"""
        %0 = tensor.gather %x[%at] gather_dims([0, 2]) : ({whole}, tensor<3x2xi32>) -> {parts}
        %1 = arith.negf %0 : {parts}
        %2 = tensor.scatter %1 into %x[%at] scatter_dims([0, 2]) unique
          : ({parts}, {whole}, tensor<3x2xi32>) -> {whole}
        return %0, %2 : {parts}, {whole}""",
    )
    scattered = x.copy()
    scattered[at[:, 0], :, at[:, 1]] *= -1
    gathered = x[at[:, 0], :, at[:, 1]].reshape(list(map(int, kept.split("x"))))
    check(module, [x, at], gathered, scattered)


def test_bitcast():
    x = floats(3)
    module = main(
        "(%x: tensor<?xf32>) -> (tensor<?xi32>, tensor<?xui32>)",
        """
        %0 = tensor.bitcast %x : tensor<?xf32> to tensor<?xi32>
        %1 = tensor.bitcast %x : tensor<?xf32> to tensor<?xui32>
        return %0, %1 : tensor<?xi32>, tensor<?xui32>""",
    )
    check(module, [x], x.view(np.int32), x.view(np.uint32), rtol=0)


def test_concatenating_padding_and_reshaping_dynamic_shapes():
    x, y = floats(2, 3), floats(4, 3)
    module = main(
        "(%x: tensor<?x3xf32>, %y: tensor<?x3xf32>) -> tensor<?xf32>",
        """
        %0 = tensor.concat dim(0) %x, %y : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
        %1 = tensor.pad %0 low[1, 0] high[0, 1] {
        ^bb0(%i: index, %j: index):
          %n = arith.index_cast %i : index to i32
          %f = arith.sitofp %n : i32 to f32
          tensor.yield %f : f32
        } : tensor<?x3xf32> to tensor<?x4xf32>
        %2 = tensor.extract_slice %1[0, 1] [7, 3] [1, 1] : tensor<?x4xf32> to tensor<7x3xf32>
        %size = arith.constant dense<21> : tensor<1xindex>
        %3 = tensor.reshape %2(%size) : (tensor<7x3xf32>, tensor<1xindex>) -> tensor<?xf32>
        return %3 : tensor<?xf32>""",
    )
    padded = np.arange(7.0)[:, None].repeat(4, 1)
    padded[1:, :3] = np.concatenate([x, y])
    check(module, [x, y], padded[:, 1:].ravel())


def test_negative_padding_crops():
    x, kind, result = floats(4, 6), "tensor<4x6xf32>", "tensor<4x5xf32>"
    body = f"""
        %nine = arith.constant 9.0 : f32
        %0 = tensor.pad %x low[-1, 1] high[1, -2] {{
        ^bb0(%i: index, %j: index):
          tensor.yield %nine : f32
        }} : {kind} to {result}
        return %0 : {result}"""
    right = np.pad(x[1:, :-2], ((0, 1), (1, 0)), constant_values=9)
    check(main(f"(%x: {kind}) -> {result}", body), [x], right)


def test_padding_by_any_amounts_that_are_known_at_run_time():
    x, kind = np.int64([-1, -2, -3]), "tensor<?xi64>"
    body = f"""
        %0 = tensor.pad %x low[%low] high[%high] {{
        ^bb0(%i: index):
          %place = arith.index_cast %i : index to i64
          tensor.yield %place : i64
        }} : {kind} to {kind}
        return %0 : {kind}"""
    for program in programs(main(f"(%x: {kind}, %low: index, %high: index) -> {kind}", body)):
        for low, high in itertools.product(range(-5, 6), repeat=2):
            if (size := 3 + low + high) >= 0:
                kept = np.pad(x, 10)[10 - low :][:size]
                right = np.where(kept, kept, np.arange(size))
                assert program.main(x, low, high).tolist() == right.tolist(), (low, high)


def test_tensors_in_an_affine_loop_and_from_a_buffer():
    x, kind, buffer = floats(2), "tensor<2xf32>", "memref<2xf32, 1>"
    module = main(
        f"(%x: memref<2xf32>) -> {kind}",
        f"""
        %far = memref.alloc() : {buffer}
        memref.copy %x, %far : memref<2xf32> to {buffer}
        %t = "bufferization.to_tensor"(%x) : (memref<2xf32>) -> {kind}
        linalg.add ins(%far, %far : {buffer}, {buffer}) outs(%x : memref<2xf32>)
        %0 = affine.for %i = 0 to 3 iter_args(%sum = %t) -> {kind} {{
          %next = arith.addf %sum, %t : {kind}
          affine.yield %next : {kind}
        }}
        return %0 : {kind}""",
    )
    check(module, [x], 4 * x)


def test_an_unranked_tensor_is_printed_twice(capsys):
    for program in programs(sample("up_print_twice.mlir")):
        program.main()
        assert capsys.readouterr().out.count("[1,  2,  3,  4]") == 2


def test_a_global_keeps_its_old_value_for_an_earlier_load():
    module = main(
        "(%x: tensor<2xf32>) -> tensor<2xf32>",
        """
        %old = ml_program.global_load @state : tensor<2xf32>
        ml_program.global_store @state = %x : tensor<2xf32>
        %0 = arith.subf %old, %x : tensor<2xf32>
        return %0 : tensor<2xf32>""",
        "ml_program.global private mutable @state(dense<10.0> : tensor<2xf32>) : tensor<2xf32>",
    )
    for program in programs(module):
        assert program.main(np.float32([1, 2])).tolist() == [9, 8]
        assert program.main(np.float32([0, 0])).tolist() == [1, 2]


@needs_mlir_22
def test_tosa_variables():
    module = main(
        "(%x: tensor<2xf32>) -> tensor<2xf32>",
        """
        %old = tosa.variable_read @sum : tensor<2xf32>
        %new = tosa.add %old, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
        tosa.variable_write @sum, %new : tensor<2xf32>
        return %old : tensor<2xf32>""",
        "tosa.variable @sum = dense<1.0> : tensor<2xf32>",
    )
    for program in programs(module):
        assert [program.main(np.float32([1, 2])).tolist() for _ in "ab"] == [[1, 1], [2, 3]]


@needs_mlir_22
def test_tosa_negates_i64_and_crops():
    x, kind, one = np.int64([2**62, -5, 7]), "tensor<3xi64>", "tensor<1xi64>"
    body = f"""
        %zero = "tosa.const"() {{values = dense<0> : {one}}} : () -> {one}
        %by = tosa.const_shape {{values = dense<[1, -1]> : tensor<2xindex>}} : () -> !tosa.shape<2>
        %0 = tosa.negate %x, %zero, %zero : ({kind}, {one}, {one}) -> {kind}
        %1 = tosa.pad %0, %by, %zero : ({kind}, !tosa.shape<2>, {one}) -> {kind}
        return %1 : {kind}"""
    for program in programs(main(f"(%x: {kind}) -> {kind}", body)):
        assert program.main(x).tolist() == np.pad(-x[:-1], (1, 0)).tolist()


@needs_mlir_22
@pytest.mark.parametrize("holds", [True, False])
def test_tosa_conditions_of_rank_one(holds):
    kind = "tensor<1xf32>"
    module = main(
        f"(%c: tensor<1xi1>, %x: {kind}, %limit: {kind}) -> {kind}",
        f"""
        %0 = "tosa.cond_if"(%c, %x) ({{
        ^bb0(%a: {kind}):
          tosa.yield %a : {kind}
        }}, {{
        ^bb0(%a: {kind}):
          %r = tosa.reciprocal %a : ({kind}) -> {kind}
          tosa.yield %r : {kind}
        }}) : (tensor<1xi1>, {kind}) -> {kind}
        %1 = "tosa.while_loop"(%0) ({{
        ^bb0(%a: {kind}):
          %more = tosa.greater %limit, %a : ({kind}, {kind}) -> tensor<1xi1>
          tosa.yield %more : tensor<1xi1>
        }}, {{
        ^bb0(%a: {kind}):
          %r = tosa.add %a, %a : ({kind}, {kind}) -> {kind}
          tosa.yield %r : {kind}
        }}) : ({kind}) -> {kind}
        return %1 : {kind}""",
    )
    arguments = [np.array([holds]), np.float32([5]), np.float32([12])]
    check(module, arguments, [20 if holds else 12.8])


def test_the_shape_dialect():
    module = main(
        "(%x: tensor<?x?xf32>, %y: tensor<?xf32>) -> index",
        """
        %a = shape.shape_of %x : tensor<?x?xf32> -> tensor<2xindex>
        %b = shape.shape_of %y : tensor<?xf32> -> tensor<1xindex>
        %fits = shape.cstr_broadcastable %a, %b : tensor<2xindex>, tensor<1xindex>
        %0 = shape.assuming %fits -> index {
          %both = shape.broadcast %a, %b : tensor<2xindex>, tensor<1xindex> -> tensor<?xindex>
          %n = shape.num_elements %both : tensor<?xindex> -> index
          shape.assuming_yield %n : index
        }
        return %0 : index""",
    )
    check(module, [floats(3, 1), floats(5)], 15)


def test_a_tiled_matmul_with_its_schedule_left_in():
    module = passes.pipeline(sample("up_tiled_matmul.mlir"), "transform-interpreter")
    a, b, c = (floats(256, 256) for _ in "abc")
    check(module, [a, b, c], c + a @ b, function="mm", rtol=1e-2)
    assert not mp.find(passes.pipeline(module), "transform.*")


def test_a_schedule_in_a_module_of_its_own():
    schedule = """module attributes {transform.with_named_sequence} {
        transform.named_sequence @__transform_main(%root: !transform.any_op) { transform.yield }
    }"""
    module = main("(%x: i32) -> i32", "return %x : i32", schedule)
    check(module, [7], 7)
    assert not mp.find(passes.pipeline(module), "builtin.module")


SPARSE = """
    #CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
    #COO = #sparse_tensor.encoding<{map = (i, j) -> (i : compressed(nonunique), j : singleton)}>
    #CSC = #sparse_tensor.encoding<{map = (i, j) -> (j : dense, i : compressed)}>"""


@pytest.mark.parametrize("layout", ["#CSR", "#COO", "#CSC"])
def test_a_sparse_matrix_times_a_vector(layout):
    a, x, y = floats(6, 5) * (floats(6, 5) > 0), floats(5), floats(6)
    module = main(
        "(%a: tensor<6x5xf32>, %x: tensor<5xf32>, %y: tensor<6xf32>) -> tensor<6xf32>",
        f"""
        %s = sparse_tensor.convert %a : tensor<6x5xf32> to tensor<6x5xf32, {layout}>
        %0 = linalg.matvec ins(%s, %x : tensor<6x5xf32, {layout}>, tensor<5xf32>)
          outs(%y : tensor<6xf32>) -> tensor<6xf32>
        bufferization.dealloc_tensor %s : tensor<6x5xf32, {layout}>
        return %0 : tensor<6xf32>""",
        SPARSE,
    )
    check(module, [a, x, y], y + a @ x)


def test_a_product_of_sparse_matrices():
    a, sparse = floats(6, 6) * (floats(6, 6) > 0.5), "tensor<6x6xf32, #CSR>"
    square = f"""func.func @square(%s: {sparse}) -> {sparse} {{
        %e = tensor.empty() : {sparse}
        %0 = linalg.matmul ins(%s, %s : {sparse}, {sparse}) outs(%e : {sparse}) -> {sparse}
        return %0 : {sparse}
    }}"""
    module = main(
        "(%a: tensor<6x6xf32>) -> (tensor<6x6xf32>, index)",
        f"""
        %s = sparse_tensor.convert %a : tensor<6x6xf32> to {sparse}
        %0 = call @square(%s) : ({sparse}) -> {sparse}
        %1 = sparse_tensor.convert %0 : {sparse} to tensor<6x6xf32>
        %n = sparse_tensor.number_of_entries %s : {sparse}
        return %1, %n : tensor<6x6xf32>, index""",
        SPARSE + square,
    )
    check(module, [a], a @ a, np.count_nonzero(a))


@pytest.mark.parametrize("layout", ["#CSR", "#CSC"])
def test_a_sparse_argument_that_is_updated_in_place(layout):
    a, sparse = floats(6, 5) * (floats(6, 5) > 0), f"tensor<?x?xf32, {layout}>"
    double = f"""func.func @double(%s: {sparse}) -> {sparse} {{
        %0 = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]}} outs(%s : {sparse}) {{
        ^bb0(%x: f32):
          %y = arith.addf %x, %x : f32
          linalg.yield %y : f32
        }} -> {sparse}
        return %0 : {sparse}
    }}"""
    module = main(
        "(%a: tensor<?x?xf32>) -> tensor<?x?xf32>",
        f"""
        %s = sparse_tensor.convert %a : tensor<?x?xf32> to {sparse}
        %0 = call @double(%s) : ({sparse}) -> {sparse}
        %1 = sparse_tensor.convert %0 : {sparse} to tensor<?x?xf32>
        return %1 : tensor<?x?xf32>""",
        SPARSE + double,
    )
    check(module, [a], 2 * a)


def test_a_product_that_a_sparse_matrix_samples():
    a, mask = floats(6, 6), floats(6, 6) * (floats(6, 6) > 0)
    dense, sparse = "tensor<6x6xf32>", "tensor<6x6xf32, #CSR>"
    module = main(
        f"(%a: {dense}, %mask: {dense}) -> {dense}",
        f"""
        %s = sparse_tensor.convert %mask : {dense} to {sparse}
        %zero = arith.constant dense<0.0> : {dense}
        %0 = linalg.matmul ins(%a, %a : {dense}, {dense}) outs(%zero : {dense}) -> {dense}
        %1 = linalg.mul ins(%0, %s : {dense}, {sparse}) outs(%zero : {dense}) -> {dense}
        return %1 : {dense}""",
        SPARSE,
    )
    check(module, [a, mask], a @ a * mask)


def from_torch(module):
    return passes.pipeline(module, "torch-backend-to-linalg-on-tensors-backend-pipeline")


@needs_host("torch_mlir")
def test_torchs_scans_and_scatters():
    x, row = floats(3, 4), floats(1, 3)
    check(from_torch(sample("torch_cumsum.mlir")), [x], x.cumsum(1), function="running")
    cache = floats(4, 3)
    updated = np.concatenate([cache[:2], row, cache[3:]])
    check(sample("torch_index_put.mlir"), [cache, np.array([2]), row], updated)


@needs_host("torch_mlir")
def test_torchs_sort():
    x, values, indices = floats(3, 6), "!torch.vtensor<[3,6],f32>", "!torch.vtensor<[3,6],si64>"
    module = ir.Module.parse(f"""
        func.func @main(%x: {values}) -> ({values}, {indices}, {values}) {{
          %axis = torch.constant.int 1
          %down = torch.constant.bool true
          %0:2 = torch.aten.sort %x, %axis, %down
            : {values}, !torch.int, !torch.bool -> {values}, {indices}
          %1 = torch.aten.tanh %x : {values} -> {values}
          return %0#0, %0#1, %1 : {values}, {indices}, {values}
        }}""")
    check(from_torch(module), [x], -np.sort(-x), np.argsort(-x), np.tanh(x))


def test_a_block_that_nothing_leads_to():
    x, kind = floats(2), "tensor<2xf32>"
    body = f"""
        %twice = arith.addf %x, %x : {kind}
        cf.br ^end(%twice : {kind})
      ^dead:
        cf.br ^end(%x : {kind})
      ^end(%y: {kind}):
        return %y : {kind}"""
    check(main(f"(%x: {kind}) -> {kind}", body), [x], 2 * x)


def test_a_loop_of_branches_updates_its_tensor_in_place(context):
    module = ir.Module.parse("""
        func.func @f(%x: tensor<4xi64>) -> tensor<4xi64> {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %four = arith.constant 4 : index
          cf.br ^head(%x, %zero : tensor<4xi64>, index)
        ^head(%t: tensor<4xi64>, %i: index):
          %more = arith.cmpi ult, %i, %four : index
          cf.cond_br %more, ^body, ^end
        ^body:
          %old = tensor.extract %t[%i] : tensor<4xi64>
          %new = arith.muli %old, %old : i64
          %u = tensor.insert %new into %t[%i] : tensor<4xi64>
          %next = arith.addi %i, %one : index
          cf.br ^head(%u, %next : tensor<4xi64>, index)
        ^end:
          return %t : tensor<4xi64>
        }""")
    assert mp.jit(module).f(np.arange(4)).tolist() == [0, 1, 4, 9]
    counts = mp.op_counts(mp.passes.pipeline(module, "lower-to-llvm", to="bufferize"))
    assert counts["memref.alloc"] == 1
