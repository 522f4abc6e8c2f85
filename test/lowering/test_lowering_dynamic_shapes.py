"""StableHLO on shapes that are known only at run time, as JAX exports it, against NumPy."""

import numpy as np
import pytest
from lowered import floats

import mlir_passes as mp
from support import ir, needs_host, new_context

pytestmark = needs_host("torch_mlir")

SOURCE = """
!one = tensor<f32>
!row = tensor<?xf32>
func.func private @larger(%a: !one, %b: !one) -> !one {
  %0 = stablehlo.maximum %a, %b : !one
  return %0 : !one
}
func.func @update(%x: !row, %part: tensor<2xf32>, %at: tensor<i32>) -> !row {
  %0 = stablehlo.dynamic_update_slice %x, %part, %at : (!row, tensor<2xf32>, tensor<i32>) -> !row
  return %0 : !row
}
func.func @pad(%x: !row, %filler: !one) -> !row {
  %0 = stablehlo.pad %x, %filler, low = [-1], high = [2], interior = [2] : (!row, !one) -> !row
  return %0 : !row
}
func.func @pool(%x: tensor<4xf32>, %start: !one) -> tensor<3xf32> {
  %0 = "stablehlo.reduce_window"(%x, %start) ({
  ^bb0(%a: !one, %b: !one):
    %1 = func.call @larger(%a, %b) : (!one, !one) -> !one
    stablehlo.return %1 : !one
  }) {window_dimensions = array<i64: 2>} : (tensor<4xf32>, !one) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
func.func @running(%x: !row, %start: !one, %window: tensor<1xi32>, %edges: tensor<1x2xi32>)
    -> !row {
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %0 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(
      %x, %start, %window, %one, %one, %one, %edges) {called_computations = [@larger]}
    : (!row, !one, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>)
    -> !row
  return %0 : !row
}
func.func @convolve(%x: tensor<1x1x?xf32>, %k: tensor<1x1x3xf32>, %edges: tensor<1x2xi32>)
    -> tensor<1x1x?xf32> {
  %0 = "stablehlo.dynamic_conv"(%x, %k, %edges) {window_strides = array<i64: 2>,
      dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>,
      batch_group_count = 1, feature_group_count = 1}
    : (tensor<1x1x?xf32>, tensor<1x1x3xf32>, tensor<1x2xi32>) -> tensor<1x1x?xf32>
  return %0 : tensor<1x1x?xf32>
}"""
LOWEST = np.array(-np.inf, np.float32)


@pytest.fixture(scope="module")
def program():
    with new_context():
        yield mp.jit(ir.Module.parse(SOURCE), opt_level=0)


@pytest.mark.parametrize(("at", "right"), [(-5, [8, 9, 2]), (1, [0, 8, 9]), (7, [0, 8, 9])])
def test_an_update_stays_inside(program, at, right):
    assert program.update([0, 1, 2], [8, 9], np.array(at, np.int32)).tolist() == right


@pytest.mark.parametrize(("x", "right"), [([1, 2], [7, 7, 2, 7, 7]), ([1], [7, 7]), ([], [7])])
def test_interior_padding(program, x, right):
    assert program.pad(np.float32(x), np.array(7, np.float32)).tolist() == right


def test_a_window_whose_region_calls_a_function(program):
    assert program.pool([1, 5, 2, 3], LOWEST).tolist() == [5, 5, 3]


def test_a_window_of_a_dynamic_size(program):
    x = floats(6)
    got = program.running(x, LOWEST, [6], [[5, 0]])
    np.testing.assert_array_equal(got, np.maximum.accumulate(x))


def test_a_convolution_of_a_dynamic_length(program):
    x, kernel = floats(7), floats(3)
    got = program.convolve(x[None, None], kernel[None, None], [[1, 2]])
    right = np.correlate(np.pad(x, (1, 2)), kernel)[::2]
    np.testing.assert_allclose(got[0, 0], right, atol=1e-5)
